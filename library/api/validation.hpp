#pragma once

#include "formats/matrix.hpp"
#include "runtime/device.hpp"

namespace lacuna {

// Waits for the answer, and refuses the first bad offset or index with a message that says where it is.
void require_valid(Device& device, const Matrix& matrix);

}  // namespace lacuna
