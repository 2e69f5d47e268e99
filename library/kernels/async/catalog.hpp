// The instances of the main loop that NVIDIA's asynchronous copies feed. It needs aligned rows.
#pragma once

#include "kernels/catalog_rows.hpp"
#include "kernels/family.hpp"

namespace lacuna::async {

using namespace catalog_rows;

// clang-format off
inline constexpr Row two_four_rows[] = {
    //                      tile M, N, K    waves M, N, K  stages, blocks
    {{sm80},    usual,    {{128, 128,  64}, {2, 2, 1}, 3, 2}},
    {{sm80},    usual,    {{ 64,  64, 128}, {2, 2, 2}, 3, 2}},
    {{sm80},    usual,    {{ 64,  16, 512}, {2, 1, 4}, 2, 2}},
    {{sm80},    usual,    {{ 32,  16, 512}, {1, 1, 8}, 3, 2}},
    {{sm80},    usual,    {{ 16,  64, 128}, {1, 2, 4}, 5, 2}},
    {{sm80},    usual,    {{ 16,  32, 256}, {1, 1, 8}, 4, 2}},
    {{sm80},    usual,    {{ 16,  16, 512}, {1, 1, 8}, 4, 2}},
    {{sm80},    usual,    {{ 16,  16, 128}, {1, 1, 4}, 4, 4}},
    {{sm80},    usual,    {{ 16,   8, 512}, {1, 1, 8}, 6, 2}},
};

inline constexpr Row dense_rows[] = {
    {{sm80}, {f16, bf16},        {{ 64,  16, 256}, {2, 1, 4}, 2, 2}},
    {{sm80}, {f16, bf16},        {{ 32,  32, 128}, {1, 2, 4}, 4, 2}},
    {{sm80}, {f16, bf16},        {{ 16,   8, 512}, {1, 1, 8}, 4, 2}},
};
// clang-format on

struct Loop {
  static constexpr int shards = async::shards;
  static constexpr bool stages_through_registers = false;

  template <class Add>
  static constexpr void for_each_kernel(Add add) {
    // Shared memory is read transposed in units of 16 bits only.
    const auto if_it_exists = [&](const KernelSpec& spec) {
      if (spec.b_along_k || b_bytes(spec.operands) == 2) add(spec);
    };
    add_rows(two_four_rows, LACUNA_ROUTE_2_4, true, if_it_exists);
    add_rows(dense_rows, LACUNA_ROUTE_DENSE, true, if_it_exists);
  }

  static constexpr KernelSpec complete(const KernelSpec& spec) { return with_stages(spec); }
};

}  // namespace lacuna::async
