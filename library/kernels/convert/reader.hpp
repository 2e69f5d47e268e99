// A matrix of any layout as numbered places, in the order of its arrays, each of which may hold an entry.
#pragma once

#include "common/layout.hpp"
#include "formats/elements.hpp"
#include "kernels/convert/queue.hpp"

namespace lacuna::gpu {

struct Spot {
  int64_t item = 0;
  int64_t row = 0;
  int64_t col = 0;
};

// The entries of CSR, of CSC, or the blocks of BSR. Its offsets are valid.
class Lines {
 public:
  struct Entry {
    int64_t item;
    int64_t line;  // -1 if the entry is in none of that item's
    int64_t index;
  };

  Lines() = default;
  Lines(const Csr& csr, int64_t lines, int64_t batch)
      : offsets_(csr.offsets), entries_(csr.entries), lines_(lines), batch_(batch) {}

  [[nodiscard]] int64_t places() const {
    return lines_ == 0 || batch_ == 0 ? 0 : entries_ * (is_stacked() ? 1 : batch_);
  }

  [[nodiscard]] LACUNA_HOST_DEVICE Entry operator[](int64_t place) const {
    const int64_t item = is_stacked() ? 0 : place / entries_;
    const int64_t index = place - item * entries_;
    const int64_t lines = is_stacked() ? lines_ * batch_ : lines_;
    const int64_t line = partition_point(lines + 1, [&](int64_t i) { return offsets_.at(item, i) <= index; }) - 1;
    if (line < 0 || line == lines) return {item, -1, index};
    return {item + line / lines_, line % lines_, index};
  }

 private:
  // Then the items' entries follow each other.
  [[nodiscard]] LACUNA_HOST_DEVICE bool is_stacked() const { return offsets_.batch_stride == lines_; }

  Indices offsets_;
  int64_t entries_ = 0;
  int64_t lines_ = 0;
  int64_t batch_ = 0;
};

class Reader {
 public:
  struct Stored {
    Spot spot;
    int64_t index = 0;  // of its value
    bool exists = false;
  };

  explicit Reader(const Matrix& matrix) : elements(matrix.type), extents_(matrix.extents) {
    std::visit([&](const auto& arrays) { take(arrays); }, matrix.arrays);
    is_recoded_ = layout_ == Layout::structured && values_.type != matrix.type;
  }

  [[nodiscard]] int64_t places() const {
    if (extents_.empty()) return 0;
    return layout_ >= Layout::by_rows ? lines_.places() * shape_.height * shape_.width : item_places_ * extents_.batch;
  }

  [[nodiscard]] bool has_values() const { return values_.data != nullptr; }

  [[nodiscard]] LACUNA_HOST_DEVICE Stored operator[](int64_t place) const {
    Stored stored = layout_ >= Layout::by_rows ? in_lines(place) : in_item(place / item_places_, place % item_places_);
    stored.exists = stored.exists && stored.spot.row < extents_.rows && stored.spot.col < extents_.cols;
    return stored;
  }

  [[nodiscard]] LACUNA_HOST_DEVICE formats::Element value(const Stored& stored) const {
    formats::Element value = elements.load(values_, stored.index);
    // With its exponent, an FNUZ code means what the same OCP code does, but for NaN.
    if (is_recoded_ && value.words[0] == minifloat_of(LACUNA_F8_E4M3_FNUZ).nan) {
      value.words[0] = minifloat_of(LACUNA_F8_E4M3).nan;
    }
    return value;
  }

  formats::Elements elements;

 private:
  enum class Layout : uint8_t { dense, structured, blocked_ell, slot_major, coo, by_rows, by_cols };

  void take_rows(Layout layout, const View& values, int64_t length) {
    layout_ = layout;
    values_ = values;
    row_places_ = length;
    item_places_ = extents_.rows * length;
  }

  void take_lines(Layout layout, const CompressedLines& compressed) {
    const Csr& csr = compressed.arrays;
    layout_ = layout;
    values_ = csr.values;
    indices_ = csr.indices;
    lines_ = Lines(csr, compressed.lines, extents_.batch);
  }

  void take(const View& dense) { take_rows(Layout::dense, dense, extents_.cols); }
  static void take(const Compact& /*a*/) { fail(LACUNA_INTERNAL_ERROR, "a compact matrix must be unpacked first"); }
  void take(const Csr& csr) { take_lines(Layout::by_rows, lines_of(csr, extents_)); }
  void take(const Csc& csc) { take_lines(Layout::by_cols, lines_of(csc, extents_)); }

  void take(const Structured& arrays) {
    take_rows(Layout::structured, values_of(arrays), values_per_row(extents_.cols));
    positions_ = positions_of(arrays);
  }

  void take(const BlockedEll& ell) {
    take_rows(Layout::blocked_ell, ell.values, ell.width * ell.block_size);
    indices_ = ell.indices;
    shape_ = {ell.block_size, ell.block_size};
  }

  void take(const Bsr& bsr) {
    take_lines(Layout::by_rows, lines_of(bsr, extents_));
    shape_ = bsr.shape;
  }

  void take(const SlotMajorEll& ell) {
    layout_ = Layout::slot_major;
    values_ = ell.values;
    indices_ = ell.indices;
    shape_ = ell.shape;
    item_places_ = round_up(extents_.rows, shape_.height) * ell.width * shape_.width;
  }

  void take(const Coo& coo) {
    layout_ = Layout::coo;
    values_ = coo.values;
    indices_ = coo.cols;
    row_indices_ = coo.rows;
    item_places_ = coo.entries;
  }

  [[nodiscard]] LACUNA_HOST_DEVICE Stored in_block(const Spot& block, int64_t index, int64_t within) const {
    const int64_t length = shape_.col_major ? shape_.height : shape_.width;
    const int64_t row = shape_.col_major ? within % length : within / length;
    const int64_t col = shape_.col_major ? within / length : within % length;
    return {{block.item, block.row * shape_.height + row, block.col * shape_.width + col},
            block.item * values_.batch_stride + index * shape_.height * shape_.width + within,
            block.col >= 0};
  }

  [[nodiscard]] LACUNA_HOST_DEVICE Stored in_lines(int64_t place) const {
    const int64_t area = shape_.height * shape_.width;
    const auto [item, line, index] = lines_[place / area];
    if (line < 0) return {};
    const int64_t other = indices_.at(item, index);
    const bool by_rows = layout_ == Layout::by_rows;
    return in_block({item, by_rows ? line : other, by_rows ? other : line}, index, place % area);
  }

  [[nodiscard]] LACUNA_HOST_DEVICE Stored in_item(int64_t item, int64_t place) const {
    if (layout_ == Layout::coo) {
      return {{item, row_indices_.at(item, place), indices_.at(item, place)}, values_.index(item, 0, place), true};
    }
    if (layout_ == Layout::slot_major) {
      const int64_t block = place / (shape_.height * shape_.width);
      return in_block({item, block % ceil_div(extents_.rows, shape_.height), indices_.at(item, block)}, block,
                      place - block * shape_.height * shape_.width);
    }
    const int64_t row = place / row_places_;
    const int64_t kept = place % row_places_;
    int64_t col = kept;
    if (layout_ == Layout::structured) {
      const auto byte = static_cast<int>(positions_.data[positions_.index(item, row, kept / 4)]);
      col = kept / 2 * 4 + (byte >> kept % 4 * 2 & 3);
    } else if (layout_ == Layout::blocked_ell) {
      const int64_t size = shape_.width;
      col = indices_.at(item, (row / size * row_places_ + kept) / size) * size + kept % size;
    }
    return {{item, row, col}, values_.index(item, row, kept), col >= 0};
  }

  Dimensions extents_;
  Layout layout_ = Layout::dense;
  bool is_recoded_ = false;
  View values_;
  View positions_;
  Indices indices_;
  Indices row_indices_;
  Lines lines_;
  BlockShape shape_;
  int64_t row_places_ = 0;
  int64_t item_places_ = 0;
};

}  // namespace lacuna::gpu
