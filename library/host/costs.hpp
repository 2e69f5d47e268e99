#pragma once

#include <cstdint>

#include "formats/census.hpp"
#include "formats/matrix.hpp"
#include "host/team.hpp"

namespace lacuna::host {

// The time of a product with n columns, if the matrix were packed so.
double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n, const Team& team);

}  // namespace lacuna::host
