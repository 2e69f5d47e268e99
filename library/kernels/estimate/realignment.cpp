#include "kernels/estimate/realignment.hpp"

#include <algorithm>

#include "common/layout.hpp"

namespace lacuna {

int64_t split_bytes(const Shape& shape, const KernelSpec& spec, int splits) {
  const Extents& tile = spec.tiling.tile;
  if (splits == 1 || spec.counters_per_tile == 0) return counter_bytes;
  return counter_bytes + round_up<int64_t>(shape.m, tile.m) * round_up<int64_t>(shape.n, tile.n) * shape.batch *
                             splits * accumulator_bytes(spec.operands);
}

std::optional<Realignment> realignment_of(const Shape& shape, const KernelSpec& spec, int splits) {
  constexpr int64_t most_bytes = int64_t{1} << 31;  // the copy counts its chunks in 31 bits
  constexpr int64_t pass_step = 256;
  const int bytes = size_of(shape.b_type);
  const int a_bytes = size_of(shape.a_type);
  const auto copy_bytes = [&](bool is_aligned, int64_t lines, int64_t line_bytes) -> int64_t {
    if (is_aligned) return 0;
    const double all = static_cast<double>(shape.batch) * static_cast<double>(lines) *
                       static_cast<double>(padded_line_bytes(line_bytes));
    return round_up(static_cast<int64_t>(std::min<double>(all, 2.0 * most_bytes)), int64_t{128});
  };
  const auto b_copy_bytes = [&](int64_t cols) {
    return spec.b_along_k ? copy_bytes(shape.b_aligned, cols, shape.k * bytes)
                          : copy_bytes(shape.b_aligned, shape.k, cols * bytes);
  };

  const int64_t values_bytes = spec.a_along_k
                                   ? copy_bytes(shape.values_aligned, shape.m, spec.row().values(shape.k) * a_bytes)
                                   : copy_bytes(shape.values_aligned, shape.k, shape.m * a_bytes);

  Realignment plan{split_bytes(shape, spec, splits), values_bytes,
                   copy_bytes(shape.positions_aligned, shape.m, spec.row().position_bytes(shape.k)),
                   b_copy_bytes(shape.n), shape.n};
  const int64_t room =
      std::min(shape.workspace_bytes, most_bytes) - plan.offset - plan.values_bytes - plan.positions_bytes;
  if (plan.b_bytes <= room) return plan;
  if (shape.b_aligned || room < b_copy_bytes(pass_step)) return std::nullopt;
  const int64_t passes = ceil_div(shape.n, room / b_copy_bytes(pass_step) * pass_step);
  plan.pass_cols = round_up(ceil_div(shape.n, passes), pass_step);
  plan.b_bytes = b_copy_bytes(plan.pass_cols);
  return plan;
}

}  // namespace lacuna
