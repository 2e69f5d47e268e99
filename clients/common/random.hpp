// Counter-based random data: a value depends on its seed and its place alone, so any thread can make any part.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>

#include "common/case.hpp"
#include "common/matrix.hpp"

namespace lacuna::clients {

// SplitMix64's output for this counter. It also derives the seeds of independent streams.
constexpr uint64_t random_bits(uint64_t seed, uint64_t counter) {
  uint64_t bits = seed + ((counter + 1) * 0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// From 0 up to 1.
constexpr double unit_of(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

// The view is on the host. Its padding gets poison, unless its batch items overlap.
void fill_random(const lacuna_dense& view, Data data, uint64_t seed);

// Each operand of a case draws from its own.
enum class Stream : uint8_t { a, b, c, bias, row_scale, col_scale, scale_d, beta, pattern, residual, codes, left };

inline uint64_t seed_of(const Case& product, Stream stream) {
  return random_bits(product.seed, static_cast<uint64_t>(stream));
}

// On the host, with the case's misalignment.
Matrix random_matrix(Device& device, const Case& product, const lacuna_dense& layout, Data data, Stream stream);
Matrix poisoned_matrix(Device& device, const Case& product, const lacuna_dense& layout);

}  // namespace lacuna::clients
