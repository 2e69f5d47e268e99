#include "convert/pattern.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "convert/failure.hpp"
#include "convert/magnitude.hpp"

namespace lacuna::convert {
namespace {

constexpr int64_t group = 4;

// The share of the elements that are not zero, if the tensor is 2:4 along the axis.
std::optional<double> density_if_2_4(const Handle& host, const Checkpoint& checkpoint, const lacuna_tensor_info& tensor,
                                     int32_t axis) {
  if (tensor.format != LACUNA_FORMAT_DENSE || tensor.type == lacuna_type{} || tensor.type == LACUNA_I32) return {};
  const int64_t inner =
      std::accumulate(tensor.shape + axis + 1, tensor.shape + tensor.rank, int64_t{1}, std::multiplies());
  const int64_t least_rows = axis == 0 ? group : 1;
  const int64_t most_rows = least_rows * (1 + (int64_t{1} << 20) / (least_rows * tensor.cols));
  std::vector<std::byte> band;
  int64_t non_zeros = 0;
  // The bands start small, since the first rows of a weight that is not pruned already tell.
  for (int64_t row = 0, height = least_rows; row < tensor.rows;
       row += height, height = std::min(2 * height, most_rows)) {
    const lacuna_shard shard = lacuna_row_shard(row, std::min(height, tensor.rows - row));
    band.resize(shard.rows * tensor.cols * lacuna_type_size(tensor.type));
    const lacuna_dense rows = lacuna_row_major(band.data(), tensor.type, shard.rows, tensor.cols, tensor.cols);
    checkpoint.file.load_dense(host, tensor.name, rows, &shard);
    const int64_t length = axis == 0 ? shard.rows : tensor.shape[axis];
    const int64_t outer = shard.rows * tensor.cols / (length * inner);
    const lacuna_dense lines =
        inner == 1
            ? lacuna_row_major(band.data(), tensor.type, outer, length, length)
            : lacuna_batched(lacuna_col_major(band.data(), tensor.type, inner, length, inner), outer, length * inner);
    int64_t first_bad = -1;
    at_place(checkpoint.place_of(tensor), [&] { check(lacuna_2_4_check(host.get(), &lines, &first_bad)); });
    if (first_bad >= 0) return {};
    non_zeros += measure(rows).non_zeros;
  }
  return static_cast<double>(non_zeros) / static_cast<double>(tensor.rows * tensor.cols);
}

}  // namespace

bool is_2_4_along(const Handle& host, const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, int32_t axis) {
  return density_if_2_4(host, checkpoint, tensor, axis).has_value();
}

std::optional<int32_t> axis_of_pattern(const Handle& host, const Checkpoint& checkpoint,
                                       const lacuna_tensor_info& tensor, int32_t first, int32_t second) {
  constexpr double least_density = 1.0 / 3;
  if (checkpoint.headers_only) return std::nullopt;
  for (const auto& [axis, other] : {std::pair(first, second), std::pair(second, first)}) {
    if (tensor.shape[axis] < group) continue;
    const std::optional<double> density = density_if_2_4(host, checkpoint, tensor, axis);
    if (!density) continue;
    const bool fits_other = tensor.shape[other] >= group && is_2_4_along(host, checkpoint, tensor, other);
    return *density >= least_density && !fits_other ? std::optional(axis) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace lacuna::convert
