#include "io/staging.hpp"

#include <algorithm>
#include <cstring>

#include "common/problem.hpp"
#include "formats/group.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

using Bytes = std::vector<std::byte>;

// A range of a flat array of I32 or I64, kept as narrow as it is stored.
class Integers {
 public:
  Integers(const Array& array, const Range& range)
      : width_(array.dtype->bytes()), bytes_(array.source.part(range.first * width_, range.count * width_).all()) {}

  [[nodiscard]] int64_t operator[](int64_t i) const { return width_ == 4 ? load<int32_t>(i) : load<int64_t>(i); }
  // The low bytes come first.
  void set(int64_t i, int64_t value) { std::memcpy(&bytes_[i * width_], &value, width_); }
  [[nodiscard]] lacuna_index_type type() const { return width_ == 4 ? LACUNA_INDEX_I32 : LACUNA_INDEX_I64; }
  Bytes release() { return std::move(bytes_); }

 private:
  template <class T>
  [[nodiscard]] int64_t load(int64_t i) const {
    T value;
    std::memcpy(&value, &bytes_[i * sizeof value], sizeof value);
    return value;
  }

  int64_t width_;
  Bytes bytes_;
};

void check_element(const Array& array, int64_t place, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    bad_file("element ", place, " of ", quote(array.name), " is ", value, ", but must be from ", least, " to ", most);
  }
}

void check_positions(const Bytes& positions, const Window& window) {
  const int64_t bad = first_bad_positions(positions.data(), positions.size());
  if (bad == std::ssize(positions)) return;
  bad_file("the positions in row ", window.rows.first + bad / window.cols.count, ", byte ",
           window.cols.first + bad % window.cols.count, ", do not ascend");
}

class Stager {
 public:
  Stager(lacuna_handle handle, const Tensor& tensor, const Window& window, const Dtype& dtype)
      : handle_(handle), tensor_(tensor), rows_(window.rows), cols_(window.cols), dtype_(dtype) {}

  Staged stage() && {
    if (tensor_.format == LACUNA_FORMAT_2_4) wrap(lacuna_sparse_wrap_2_4, read_2_4());
    if (tensor_.format == LACUNA_FORMAT_CSR) wrap(lacuna_sparse_wrap_csr, read_csr());
    if (tensor_.format == LACUNA_FORMAT_BLOCKED_ELL) wrap(lacuna_sparse_wrap_blocked_ell, read_blocked_ell());
    return std::move(staged_);
  }

 private:
  void* keep(Bytes bytes) { return staged_.arrays.emplace_back(move_to_device(handle_, std::move(bytes))).get(); }

  template <class Wrap, class Arrays>
  void wrap(Wrap call, const Arrays& arrays) {
    lacuna_sparse wrapped = nullptr;
    succeed(call(handle_, &arrays, &wrapped));
    staged_.wrapped.reset(wrapped);
  }

  lacuna_2_4 read_2_4() {
    const Window values{rows_, {values_per_row(cols_.first), values_per_row(cols_.count)}};
    const Window positions{rows_, {position_bytes_per_row(cols_.first), position_bytes_per_row(cols_.count)}};
    Bytes bytes = read_window(tensor_.indices(), tensor_.indices().shape[1], positions, *tensor_.indices().dtype);
    check_positions(bytes, positions);
    lacuna_2_4 arrays = lacuna_2_4_shape(dtype_.type, rows_.count, cols_.count);
    arrays.positions = static_cast<uint8_t*>(keep(std::move(bytes)));
    arrays.positions_row_stride = positions.cols.count;
    arrays.values = keep(read_window(tensor_.values(), tensor_.values().shape[1], values, dtype_));
    arrays.values_row_stride = values.cols.count;
    return arrays;
  }

  [[nodiscard]] Integers read_offsets() const {
    const int64_t entries = tensor_.values().shape[0];
    Integers offsets(tensor_.offsets(), {rows_.first, rows_.count + 1});
    for (int64_t i = 0; i <= rows_.count; ++i) {
      const int64_t row = rows_.first + i;
      const int64_t before = i == 0 ? 0 : offsets[i - 1];
      check_element(tensor_.offsets(), row, offsets[i], row == tensor_.rows() ? entries : before,
                    row == 0 ? 0 : entries);
    }
    return offsets;
  }

  lacuna_csr read_csr() {
    Integers offsets = read_offsets();
    const Range entries{offsets[0], offsets[rows_.count] - offsets[0]};
    Integers indices(tensor_.indices(), entries);
    Bytes values = read_window(tensor_.values(), 1, {entries, {0, 1}}, dtype_);
    const int64_t last_col = tensor_.cols() - 1;
    const int64_t size = dtype_.bytes();
    int64_t kept = 0;
    for (int64_t row = 0, entry = 0; row <= rows_.count; ++row) {
      for (; entries.first + entry < offsets[row]; ++entry) {
        const int64_t col = indices[entry];
        check_element(tensor_.indices(), entries.first + entry, col, 0, last_col);
        if (col < cols_.first || col >= cols_.end()) continue;
        indices.set(kept, col - cols_.first);
        std::memmove(&values[kept++ * size], &values[entry * size], size);
      }
      offsets.set(row, kept);
    }
    lacuna_csr arrays = lacuna_csr_shape(dtype_.type, rows_.count, cols_.count, kept);
    arrays.offset_type = offsets.type();
    arrays.index_type = indices.type();
    arrays.offsets = keep(offsets.release());
    arrays.indices = keep(indices.release());
    arrays.values = keep(std::move(values));
    return arrays;
  }

  lacuna_blocked_ell read_blocked_ell() {
    const int64_t size = tensor_.block_size;
    const int64_t width = tensor_.indices().shape[1];
    const Range slots{ceil_div(rows_.first, size) * width, ceil_div(rows_.count, size) * width};
    const Range blocks{ceil_div(cols_.first, size), ceil_div(cols_.count, size)};
    const int64_t last_block = ceil_div(tensor_.cols(), size) - 1;
    Integers indices(tensor_.indices(), slots);
    for (int64_t slot = 0; slot < slots.count; ++slot) {
      const int64_t block = indices[slot];
      check_element(tensor_.indices(), slots.first + slot, block, -1, last_block);
      indices.set(slot, block >= blocks.first && block < blocks.end() ? block - blocks.first : -1);
    }
    lacuna_blocked_ell arrays = lacuna_blocked_ell_shape(dtype_.type, rows_.count, cols_.count, size, width);
    arrays.index_type = indices.type();
    arrays.indices = keep(indices.release());
    arrays.values = keep(read_window(tensor_.values(), width * size, {rows_, {0, width * size}}, dtype_));
    return arrays;
  }

  lacuna_handle handle_;
  const Tensor& tensor_;
  Range rows_;
  Range cols_;
  const Dtype& dtype_;
  Staged staged_;
};

}  // namespace

int64_t first_bad_positions(const std::byte* positions, int64_t bytes) {
  const auto is_bad = [](std::byte byte) { return !formats::positions_ascend(std::to_integer<uint32_t>(byte)); };
  return std::find_if(positions, positions + bytes, is_bad) - positions;
}

Staged stage(lacuna_handle handle, const Tensor& tensor, const Window& window, const Dtype& dtype) {
  return Stager(handle, tensor, window, dtype).stage();
}

}  // namespace lacuna::io
