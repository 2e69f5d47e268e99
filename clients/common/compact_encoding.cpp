#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/compact.hpp"
#include "common/matrix.hpp"
#include "common/parallel.hpp"
#include "common/random.hpp"

namespace lacuna::clients {
namespace {

// Rows are counted over all items.
std::vector<double> row_of(const lacuna_dense& dense, int64_t row) {
  std::vector<double> values(dense.cols);
  load_run(dense.type, address(dense, row / dense.rows, row % dense.rows, 0), dense.col_stride, dense.cols,
           values.data());
  return values;
}

std::vector<int64_t> segment_offsets(const lacuna_dense& dense, int64_t segments) {
  const int64_t rows = dense.batch_count * dense.rows;
  std::vector<int64_t> offsets((rows * segments) + 1);
  parallel_for(rows, rows * dense.cols, [&](int64_t row) {
    int64_t col = 0;
    for (const double value : row_of(dense, row)) {
      offsets[(row * segments) + (col++ / LACUNA_BITMAP_SEGMENT) + 1] += value != 0 ? 1 : 0;
    }
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

// Fills the arrays a row at a time, from any thread.
class Encoder {
 public:
  Encoder(const Case& product, const lacuna_compact& arrays)
      : product_(&product), arrays_(arrays), is_exact_(product.data != Data::random) {
    const auto [values, pattern, offsets, scales, zero_points] = bytes_of(arrays);
    values_ = values.data();
    pattern_ = pattern.data();
    scales_ = scales.data();
    zero_points_ = zero_points.data();
    std::ranges::fill(pattern, std::byte{0});
  }

  void add_row(int64_t row, const std::vector<double>& values) const {
    if (product_->is_quantized()) {
      for (int64_t group = 0; group < scale_groups(arrays_); ++group)
        draw_scaling((row * scale_groups(arrays_)) + group);
    }
    std::byte* const pattern = pattern_ + (row * pieces(arrays_.cols, 8));
    arrays_.format == LACUNA_FORMAT_2_4 ? add_2_4_row(row, values, pattern) : add_bitmap_row(row, values, pattern);
  }

 private:
  // The integer codes go from its negative up to below it.
  [[nodiscard]] int reach() const {
    if (arrays_.codes == LACUNA_CODES_E4M3) return 448;
    return arrays_.codes == LACUNA_CODES_I4 ? 8 : 128;
  }

  void draw_scaling(int64_t group) const {
    const uint64_t bits = random_bits(seed_of(*product_, Stream::codes), group);
    const double magnitude = is_exact_ ? 0.5 * (1 << (bits % 3)) : 0.6 * (1 + unit_of(bits)) / reach();
    const double scale = (bits >> 8) % 8 == 0 ? -magnitude : magnitude;
    store(arrays_.scale_type, scales_ + (group * element_bytes(arrays_.scale_type)),
          product_->reads_factors() ? scale : NAN);
    if (zero_points_ == nullptr) return;
    const int limit = reach() - (is_exact_ ? 3 : 0);  // small integers need room on both sides
    const int zero_point = static_cast<int>((bits >> 16) % static_cast<uint64_t>(2 * limit)) - limit;
    const auto ignored = static_cast<int>(arrays_.codes == LACUNA_CODES_I4 ? bits & 0xf0 : 0);
    zero_points_[group] = static_cast<std::byte>(zero_point ^ ignored);
  }

  [[nodiscard]] double code_of(double value, int zero_point) const {
    if (value == 0 || std::isnan(value)) return zero_point;
    if (is_exact_) return zero_point + value;
    return arrays_.codes == LACUNA_CODES_E4M3 ? value * reach() : std::floor(value * reach());
  }

  // The first of two int4 codes must come first.
  void put(int64_t row, int64_t col, int64_t place, double value) const {
    if (!product_->is_quantized()) {
      store(arrays_.type, values_ + (place * element_bytes(arrays_.type)), value);
      return;
    }
    const int64_t group = (row * scale_groups(arrays_)) + (arrays_.group_size == 0 ? 0 : col / arrays_.group_size);
    const double code = code_of(value, scaling_of(arrays_, group).zero_point);
    if (arrays_.codes != LACUNA_CODES_I4) {
      store(arrays_.codes == LACUNA_CODES_I8 ? LACUNA_I8 : LACUNA_F8_E4M3, values_ + place, code);
      return;
    }
    const auto nibble = static_cast<std::byte>(static_cast<int>(code) & 15);
    values_[place / 2] = place % 2 == 0 ? nibble : values_[place / 2] | (nibble << 4);
  }

  // A group with fewer than two nonzeros stores zeros at its last free positions.
  void add_2_4_row(int64_t row, const std::vector<double>& values, std::byte* pattern) const {
    const int64_t groups = pieces(arrays_.cols, 4);
    for (int64_t group = 0; group < groups; ++group) {
      std::array<double, 4> four{};
      std::copy_n(&values[4 * group], std::min<int64_t>(4, arrays_.cols - (4 * group)), four.begin());
      int64_t zeros_to_skip = 2;
      int64_t i = 2 * group;
      for (int position = 0; position < 4; ++position) {
        if (four[position] == 0 && zeros_to_skip-- > 0) continue;
        pattern[i / 4] |= static_cast<std::byte>(position << (2 * (i % 4)));
        put(row, 4 * group, (2 * row * groups) + i++, four[position]);
      }
    }
    if (groups % 2 == 1) pattern[groups / 2] |= std::byte{0xe0};
  }

  void add_bitmap_row(int64_t row, const std::vector<double>& values, std::byte* pattern) const {
    int64_t place = load_index(arrays_.offset_type, arrays_.offsets, row * segments(arrays_));
    for (int64_t col = 0; col < arrays_.cols; ++col) {
      if (values[col] == 0) continue;
      pattern[col / 8] |= std::byte{1} << (col % 8);
      put(row, col, place++, values[col]);
    }
  }

  const Case* product_;
  lacuna_compact arrays_;
  bool is_exact_;
  std::byte* values_;
  std::byte* pattern_;
  std::byte* scales_;
  std::byte* zero_points_;
};

}  // namespace

CompactArrays encoded(Device& device, const Case& product, const lacuna_dense& pruned) {
  const bool is_bitmap = product.format == Format::bitmap;
  lacuna_compact shape =
      lacuna_compact_shape(is_bitmap ? LACUNA_FORMAT_BITMAP : LACUNA_FORMAT_2_4, pruned.type, pruned.rows, pruned.cols);
  shape.batch_count = pruned.batch_count;
  shape.codes = product.quantization.codes;
  shape.group_size = product.quantization.group_size;
  if (product.quantization.f32_scales) shape.scale_type = LACUNA_F32;
  const std::vector<int64_t> offsets = is_bitmap ? segment_offsets(pruned, segments(shape)) : std::vector<int64_t>{};
  if (is_bitmap) {
    shape.entries = offsets.back();
    shape.offset_type = shape.entries > INT32_MAX ? LACUNA_INDEX_I64 : product.index_type;
  }

  CompactArrays compact = host_arrays(device, shape, product.quantization.zero_points);
  void* const stored_offsets = bytes_of(compact.arrays)[2].data();
  for (int64_t i = 0; i < std::ssize(offsets); ++i) store_index(shape.offset_type, stored_offsets, i, offsets[i]);
  const Encoder encoder(product, compact.arrays);
  const int64_t rows = pruned.batch_count * pruned.rows;
  parallel_for(rows, 8 * rows * pruned.cols, [&](int64_t row) { encoder.add_row(row, row_of(pruned, row)); });
  return compact;
}

}  // namespace lacuna::clients
