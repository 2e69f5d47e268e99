// The instances of the product of a vector and a matrix, and how they share a product out among their blocks.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::vector {

struct Loop {
  using enum Operands;
  static constexpr Operands kinds[] = {f32, f64, c32, c64};

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    catalog_rows::add_for_every_chip(kinds, LACUNA_ROUTE_DENSE, [&](KernelSpec spec) {
      add(spec);
      spec.swapped = true;
      add(spec);
    });
  }

  static constexpr KernelSpec complete(const KernelSpec& spec) { return spec; }
};

inline constexpr int vector_blocks = 4;  // on a compute unit

// The chunks of B that a thread has in flight. Along K, it has as many of A.
constexpr int vector_loads(bool along_k) { return along_k ? 4 : 6; }

// Along K, a team takes a column of B. Across it, each lane takes a chunk of columns.
struct VectorShares {
  bool along_k = false;
  int lanes = 1;
  int teams = 1;
  int64_t tiles = 1;  // across N
  int64_t split_k = 0;
};

VectorShares vector_shares(const Shape& shape, Operands operands, int splits, const DeviceTraits& device);

}  // namespace lacuna::vector
