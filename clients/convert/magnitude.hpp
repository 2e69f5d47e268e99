// The sum of a matrix's finite magnitudes, on the host.
#pragma once

#include <lacuna/lacuna.h>

namespace lacuna::convert {

// Of a row-major matrix.
double magnitude(const lacuna_dense& dense);
// Of a matrix that a conversion has made, whose padding is zero.
double magnitude(lacuna_sparse sparse);

}  // namespace lacuna::convert
