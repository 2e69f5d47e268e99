#pragma once

#include <cstdint>

#include "formats/census.hpp"
#include "formats/matrix.hpp"

namespace lacuna::host {

// The time of a product with n columns, if the matrix were packed so. It is the time on one thread: threads speed all
// routes up alike, and their number must not choose the route, since that would change the bits.
double estimate_us(const Matrix& matrix, const Packing& packing, int64_t n);

}  // namespace lacuna::host
