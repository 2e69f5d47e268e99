#include "io/bitmap.hpp"

#include <algorithm>
#include <bit>

#include "formats/formats.hpp"

namespace lacuna::io {
namespace {

using Bits = std::span<const std::byte>;

Bits segment_of(Bits row, int64_t segment) {
  const Bits rest = row.subspan(segment * segment_bytes);
  return rest.first(std::min<size_t>(rest.size(), segment_bytes));
}

int64_t segments_in(int64_t cols) { return ceil_div<int64_t>(cols, segment_cols); }

// The offsets of one item's rows in the shard, and the one after them. They lie within the values.
Integers read_offsets(const Tensor& tensor, int64_t item, const Range& rows) {
  const int64_t segments = segments_in(tensor.cols());
  const Range places{(item * tensor.rows() + rows.first) * segments, rows.count * segments + 1};
  const int64_t entries = tensor.values().shape[0];
  Integers offsets(tensor.offsets());
  offsets.read(places);
  for (int64_t i = 0; i < places.count; ++i) {
    const int64_t place = places.first + i;
    const bool is_last = place + 1 == tensor.offsets().shape[0];
    if (place == 0 && offsets[i] != 0) bad_file(quote(tensor.offsets().name), " must begin with 0");
    if (offsets[i] < 0 || offsets[i] > entries || (is_last && offsets[i] != entries)) {
      bad_file(quote(tensor.offsets().name), is_last ? " ends with " : " leads to the offset ", offsets[i],
               ", but there are ", entries, " values");
    }
  }
  return offsets;
}

// Its offsets begin at this place among them.
void check_row(Bits row, int64_t cols, const Integers& offsets, int64_t place) {
  if (cols % 8 != 0 && (row.back() >> cols % 8) != std::byte{}) bad_file("its mask sets a bit past the last column");
  for (int64_t segment = 0; segment < segments_in(cols); ++segment) {
    const int64_t bits = count_bits(segment_of(row, segment));
    const int64_t counted = offsets[place + segment + 1] - offsets[place + segment];
    if (bits == counted) continue;
    bad_file("its mask sets ", bits, " bits in columns ", segment * segment_cols, " to ",
             std::min(cols, (segment + 1) * segment_cols) - 1, ", but its offsets count ", counted);
  }
}

// The row's values begin at this offset.
void append_row(Bits row, int64_t offset, const Range& cols, BitmapPattern& pattern) {
  if (cols.count == 0) return;
  const Bits kept = row.subspan(cols.first / 8, position_bytes_per_row(cols.count));
  pattern.mask.insert(pattern.mask.end(), kept.begin(), kept.end());
  const int64_t before = pattern.offsets.back();
  for (int64_t segment = 0; segment < segments_in(cols.count); ++segment) {
    pattern.offsets.push_back(pattern.offsets.back() + count_bits(segment_of(kept, segment)));
  }
  const int64_t first = offset + count_bits(row.first(cols.first / 8));
  if (pattern.runs.empty() || pattern.runs.back().end() != first) pattern.runs.push_back({first, 0});
  pattern.runs.back().count += pattern.offsets.back() - before;
}

}  // namespace

int64_t count_bits(Bits bytes) {
  int64_t count = 0;
  for (; bytes.size() >= sizeof(uint64_t); bytes = bytes.subspan(sizeof(uint64_t))) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    count += std::popcount(word);
  }
  for (const std::byte byte : bytes) count += std::popcount(std::to_integer<unsigned>(byte));
  return count;
}

void check_bitmap(const Tensor& tensor) {
  // The mask is in the file, so its shape bounds the product below.
  require_shape(tensor.indices(), tensor.batched({tensor.rows(), position_bytes_per_row(tensor.cols())}));
  require_dtype(tensor.indices(), "U8");
  require_indices(tensor.offsets(), {tensor.batch_count() * tensor.rows() * segments_in(tensor.cols()) + 1});
  require_shape(tensor.values(), {element_count(tensor.values().shape)});
}

BitmapPattern read_bitmap(const Tensor& tensor, const Shard& shard) {
  const Range& rows = shard.window.rows;
  const int64_t row_bytes = position_bytes_per_row(tensor.cols());
  const int64_t segments = segments_in(tensor.cols());
  BitmapPattern pattern;
  for (int64_t item = shard.items.first; item < shard.items.end(); ++item) {
    const Shard of_item{{item, 1}, shard.window};
    const Integers offsets = read_offsets(tensor, item, rows);
    const Bytes mask = read_rows(tensor, of_item, tensor.indices(), {0, row_bytes}, *tensor.indices().dtype);
    for (int64_t i = 0; i < rows.count && row_bytes > 0; ++i) {
      const Bits row = Bits(mask).subspan(i * row_bytes, row_bytes);
      within(name_of_row(tensor, of_item, i), [&] { check_row(row, tensor.cols(), offsets, i * segments); });
      append_row(row, offsets[i * segments], shard.window.cols, pattern);
    }
  }
  return pattern;
}

}  // namespace lacuna::io
