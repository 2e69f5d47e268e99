#include "io/positions.hpp"

#include <algorithm>

#include "formats/formats.hpp"
#include "formats/group.hpp"

namespace lacuna::io {

int64_t first_bad_positions(const std::byte* positions, int64_t bytes) {
  const auto is_bad = [](std::byte byte) { return !formats::positions_ascend(std::to_integer<uint32_t>(byte)); };
  return std::find_if(positions, positions + bytes, is_bad) - positions;
}

Bytes read_positions(const Tensor& tensor, const Shard& shard) {
  const Range cols{position_bytes_per_row(shard.window.cols.first), position_bytes_per_row(shard.window.cols.count)};
  Bytes positions = read_rows(tensor, shard, tensor.indices(), cols, *tensor.indices().dtype);
  const int64_t bad = first_bad_positions(positions.data(), positions.size());
  if (bad == std::ssize(positions)) return positions;
  bad_file("the positions in ", name_of_row(tensor, shard, bad / cols.count), ", byte ", cols.first + bad % cols.count,
           ", do not ascend");
}

}  // namespace lacuna::io
