#include "io/window.hpp"

#include <algorithm>

#include "io/cast.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

Range range_of(int64_t first, int64_t count, int64_t extent, int64_t unit, const char* axis) {
  if (first < 0 || first > extent || count < LACUNA_TO_END || count > extent - first) {
    fail(LACUNA_INVALID_SIZE, "shard asks for ", count == LACUNA_TO_END ? "the" : std::to_string(count), " ", axis,
         " from ", first, " on, but there are ", extent);
  }
  const Range range{first, count == LACUNA_TO_END ? extent - first : count};
  for (const int64_t cut : {range.first, range.end()}) {
    if (cut % unit != 0 && cut != extent) {
      fail(LACUNA_INVALID_SIZE, "shard cuts the ", axis, " at ", cut, ", but the stored format needs a multiple of ",
           unit);
    }
  }
  return range;
}

void read_run(const Array& array, int64_t first, int64_t count, const Dtype& dtype, std::byte* to) {
  const int64_t stored = array.dtype->bytes();
  if (array.dtype == &dtype) return array.source.read(first * stored, count * stored, to);
  require_numbers(*array.dtype);
  const int64_t run = chunk_bytes / stored;
  std::vector<std::byte> chunk(std::min(run, count) * stored);
  for (int64_t done = 0; done < count; done += run) {
    const int64_t length = std::min(run, count - done);
    array.source.read((first + done) * stored, length * stored, chunk.data());
    cast(*array.dtype, chunk.data(), length, dtype, to + done * dtype.bytes());
  }
}

}  // namespace

Shard shard_of(const Tensor& tensor, const lacuna_shard* shard) {
  const lacuna_shard given = shard == nullptr ? lacuna_row_shard(0, LACUNA_TO_END) : read_struct(shard, "shard");
  const int64_t block = std::max<int64_t>(tensor.block_size, 1);
  const bool has_bits = tensor.format == LACUNA_FORMAT_2_4 || tensor.format == LACUNA_FORMAT_BITMAP;
  const int64_t col_unit = has_bits ? std::max<int64_t>(tensor.quantization.group_size, 8) : block;
  const Range items =
      range_of(given.first_item, given.items == 0 ? LACUNA_TO_END : given.items, tensor.batch_count(), 1, "items");
  if (items.count == 0) fail(LACUNA_INVALID_SIZE, "shard asks for item ", items.first, ", which is past the last");
  return {items,
          {range_of(given.first_row, given.rows, tensor.rows(), block, "rows"),
           range_of(given.first_col, given.cols, tensor.cols(), col_unit, "columns")}};
}

void read_window(const Array& array, int64_t width, const Window& window, const Dtype& dtype, std::byte* to) {
  const auto& [rows, cols] = window;
  if (cols.count == width) return read_run(array, rows.first * width, rows.count * width, dtype, to);
  for (int64_t row = rows.first; row < rows.end(); ++row, to += cols.count * dtype.bytes()) {
    read_run(array, row * width + cols.first, cols.count, dtype, to);
  }
}

std::vector<std::byte> read_window(const Array& array, int64_t width, const Window& window, const Dtype& dtype) {
  std::vector<std::byte> elements(window.rows.count * window.cols.count * dtype.bytes());
  read_window(array, width, window, dtype, elements.data());
  return elements;
}

std::vector<std::byte> read_rows(const Tensor& tensor, const Shard& shard, const Array& array, const Range& cols,
                                 const Dtype& dtype) {
  const int64_t item_bytes = shard.window.rows.count * cols.count * dtype.bytes();
  std::vector<std::byte> bytes(shard.items.count * item_bytes);
  for (int64_t item = 0; item < shard.items.count; ++item) {
    const Range rows{(shard.items.first + item) * tensor.rows() + shard.window.rows.first, shard.window.rows.count};
    read_window(array, array.shape.back(), {rows, cols}, dtype, bytes.data() + item * item_bytes);
  }
  return bytes;
}

std::string name_of_row(const Tensor& tensor, const Shard& shard, int64_t line) {
  const Range& rows = shard.window.rows;
  const std::string item = " of item " + std::to_string(shard.items.first + line / rows.count);
  return "row " + std::to_string(rows.first + line % rows.count) + (tensor.batch_rank == 0 ? "" : item);
}

}  // namespace lacuna::io

lacuna_status lacuna_shard_init(lacuna_shard* shard, size_t size, int64_t first_row, int64_t rows, int64_t first_col,
                                int64_t cols) {
  return lacuna::guarded(
      [&] { lacuna::fill_struct(shard, size, {size, first_row, rows, first_col, cols, 0, 0}, "shard"); });
}
