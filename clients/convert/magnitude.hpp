// How much a matrix holds, on the host.
#pragma once

#include <cstdint>
#include <lacuna/lacuna.hpp>
#include <limits>

namespace lacuna::convert {

inline constexpr double largest_finite = std::numeric_limits<double>::max();

struct Measure {
  double magnitude = 0;  // the sum of those up to the limit
  int64_t non_zeros = 0;
};

// Of a row-major matrix.
Measure measure(const lacuna_dense& dense, double limit = largest_finite);
// Of a matrix that a conversion has made, whose padding is zero, and which has no codes.
Measure measure(const Sparse& sparse, double limit = largest_finite);

// The sum of the magnitudes of the differences of two matrices of f16, bf16 or f32, which have no gaps.
double distance(const lacuna_dense& one, const lacuna_dense& other);

// Of a type of 8 or 16 bits. A NaN gives an infinity.
float value_of_code(uint32_t code, lacuna_type type);
// The largest magnitude that becomes zero in the type.
double underflow_limit(lacuna_type type);
// What the matrix's arrays take in a safetensors file.
int64_t stored_bytes(const Sparse& sparse);

}  // namespace lacuna::convert
