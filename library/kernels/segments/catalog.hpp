// The kernel that takes every compact matrix, on the vector units. It serves where no faster one can: grouped products
// in f32, with a ragged K or on a chip without matrix cores, and any product without a workspace.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::segments {

inline constexpr int tile_rows = 8;
inline constexpr int tile_cols = 4;

struct Loop {
  static constexpr Operands kinds[] = {Operands::any};

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    for (const lacuna_route route : {LACUNA_ROUTE_2_4, LACUNA_ROUTE_BITMAP})
      catalog_rows::add_for_every_chip(kinds, route, add);
  }

  static constexpr KernelSpec complete(KernelSpec spec) {
    spec.threads = team_threads;
    return spec;
  }
};

}  // namespace lacuna::segments
