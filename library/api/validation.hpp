#pragma once

#include "api/device.hpp"
#include "formats/matrix.hpp"

namespace lacuna {

// Waits for the answer, and refuses the first bad offset or index with a message that says where it is.
void require_valid(Device& device, const Matrix& matrix);

}  // namespace lacuna
