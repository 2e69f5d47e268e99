#include "api/arrays.hpp"

#include <cstdint>

#include "api/structs.hpp"
#include "common/layout.hpp"

namespace lacuna {
namespace {

constexpr int32_t largest_exponent = 64;  // its power of two, times any likely alpha, is a normal float

void check_shape(const lacuna_2_4& arrays) {
  check_input_type(arrays.type, "arrays");
  check_extents(extents_of(arrays), "arrays");
}

// One of the two arrays, as a row-major matrix.
struct Array {
  const char* name;
  void* data;
  lacuna_type type;
  int64_t cols;
  int64_t row_stride;
  int64_t batch_stride;
};

Operand check_array(const lacuna_2_4& arrays, const Array& array, Access access) {
  if (array.row_stride < 0 || (arrays.rows > 1 && array.row_stride < array.cols)) {
    fail(LACUNA_INVALID_SIZE, array.name, "_row_stride is ", array.row_stride, ", but a row of ", arrays.cols,
         " columns needs ", array.cols);
  }
  if (array.batch_stride < 0) {
    fail(LACUNA_INVALID_SIZE, array.name, "_batch_stride is ", array.batch_stride, ", but must not be negative");
  }
  const lacuna_dense matrix = lacuna_row_major(array.data, array.type, arrays.rows, array.cols, array.row_stride);
  const Operand operand =
      check_view(lacuna_batched(matrix, arrays.batch_count, array.batch_stride), array.name, access);
  operand.check_pointer();
  return operand;
}

Operand positions_of(const lacuna_2_4& arrays, Access access) {
  return check_array(arrays,
                     {.name = "arrays.positions",
                      .data = arrays.positions,
                      .type = LACUNA_I8,
                      .cols = position_bytes_per_row(arrays.cols),
                      .row_stride = arrays.positions_row_stride,
                      .batch_stride = arrays.positions_batch_stride},
                     access);
}

struct Layout {
  int64_t values_row_stride;
  int64_t positions_row_stride;
  int64_t values_bytes;
  int64_t bytes;
};

Layout layout_of(const lacuna_2_4& arrays, lacuna_packing packing) {
  check_shape(arrays);
  if (packing != LACUNA_PACKING_ALIGNED && packing != LACUNA_PACKING_TIGHT) {
    fail(LACUNA_INVALID_VALUE, "packing is ", +packing, ", which is no lacuna_packing");
  }
  const int64_t element = size_of(arrays.type);
  const bool aligned = packing == LACUNA_PACKING_ALIGNED;
  const auto stride = [&](int64_t bytes) { return aligned ? padded_line_bytes(bytes) : bytes; };
  const auto refuse = [] { fail(LACUNA_INVALID_SIZE, "arrays is too large: its bytes overflow the address space"); };
  if (arrays.cols > (int64_t{1} << 56)) refuse();
  const int64_t values = stride(values_per_row(arrays.cols) * element) / element;
  const int64_t positions = stride(position_bytes_per_row(arrays.cols));
  // The limit is far enough below 2^63 that the estimate's rounding cannot matter.
  const auto real = [](int64_t count) { return static_cast<double>(count); };
  if (real(arrays.rows) * real(arrays.batch_count) * (real(values) * real(element) + real(positions)) > 0x1p62)
    refuse();
  const int64_t values_bytes = arrays.rows * values * arrays.batch_count * element;
  return {.values_row_stride = values,
          .positions_row_stride = positions,
          .values_bytes = values_bytes,
          .bytes = values_bytes + arrays.rows * positions * arrays.batch_count};
}

void check_range(int64_t first, int64_t count, int64_t extent, const char* first_name, const char* name) {
  if (first < 0 || count < 0 || first > extent || count > extent - first) {
    fail(LACUNA_INVALID_SIZE, first_name, " is ", first, " and ", name, " is ", count, ", but arrays.", name, " is ",
         extent);
  }
}

void slice(lacuna_2_4& arrays, int64_t first_row, int64_t rows, int64_t first_col, int64_t cols) {
  check_arrays(arrays, Access::read);
  check_range(first_row, rows, arrays.rows, "first_row", "rows");
  check_range(first_col, cols, arrays.cols, "first_col", "cols");
  if (first_col % 8 != 0) fail(LACUNA_INVALID_SIZE, "first_col is ", first_col, ", but must be a multiple of 8");
  if (cols % 8 != 0 && first_col + cols != arrays.cols) {
    fail(LACUNA_INVALID_SIZE, "cols is ", cols, ", but must be a multiple of 8 or reach the matrix's end");
  }
  arrays.rows = rows;
  arrays.cols = cols;
  if (extents_of(arrays).empty()) return;
  const int64_t first_value = first_row * arrays.values_row_stride + first_col / 2;
  arrays.values = static_cast<std::byte*>(arrays.values) + first_value * size_of(arrays.type);
  arrays.positions += first_row * arrays.positions_row_stride + first_col / 8;
}

}  // namespace

Operand values_of(const lacuna_2_4& arrays, Access access) {
  return check_array(arrays,
                     {.name = "arrays.values",
                      .data = arrays.values,
                      .type = arrays.type,
                      .cols = values_per_row(arrays.cols),
                      .row_stride = arrays.values_row_stride,
                      .batch_stride = arrays.values_batch_stride},
                     access);
}

Structured check_arrays(const lacuna_2_4& arrays, Access access) {
  check_shape(arrays);
  if (arrays.exponent < -largest_exponent || arrays.exponent > largest_exponent) {
    fail(LACUNA_INVALID_VALUE, "arrays.exponent is ", arrays.exponent, ", but must be from ", -largest_exponent, " to ",
         largest_exponent);
  }
  const View values = values_of(arrays, access).view;
  const View positions = positions_of(arrays, access).view;
  return {.values = values.data,
          .positions = arrays.positions,
          .type = arrays.type,
          .values_row_stride = values.row_stride,
          .values_batch_stride = values.batch_stride,
          .positions_row_stride = positions.row_stride,
          .positions_batch_stride = positions.batch_stride};
}

size_t packed_bytes(const lacuna_2_4& arrays, lacuna_packing packing) { return layout_of(arrays, packing).bytes; }

void place(lacuna_2_4& arrays, lacuna_packing packing, std::byte* buffer) {
  const Layout layout = layout_of(arrays, packing);
  if (buffer == nullptr && layout.bytes > 0) fail(LACUNA_INVALID_POINTER, "buffer is NULL");
  arrays.values = buffer;
  arrays.values_row_stride = layout.values_row_stride;
  arrays.values_batch_stride = arrays.rows * layout.values_row_stride;
  arrays.positions = buffer == nullptr ? nullptr : reinterpret_cast<uint8_t*>(buffer + layout.values_bytes);
  arrays.positions_row_stride = layout.positions_row_stride;
  arrays.positions_batch_stride = arrays.rows * layout.positions_row_stride;
  check_arrays(arrays, Access::write);
}

}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_2_4_bytes(const lacuna_2_4* arrays, lacuna_packing packing, size_t* bytes) {
  return guarded([&] { required(bytes, "bytes") = packed_bytes(read_struct(arrays, "arrays"), packing); });
}

lacuna_status lacuna_2_4_place(lacuna_2_4* arrays, lacuna_packing packing, void* buffer) {
  return guarded([&] {
    lacuna_2_4 placed = read_struct(arrays, "arrays");
    place(placed, packing, static_cast<std::byte*>(buffer));
    write_struct(arrays, placed, "arrays");
  });
}

lacuna_status lacuna_2_4_slice(lacuna_2_4* arrays, int64_t first_row, int64_t rows, int64_t first_col, int64_t cols) {
  return guarded([&] {
    lacuna_2_4 sliced = read_struct(arrays, "arrays");
    slice(sliced, first_row, rows, first_col, cols);
    write_struct(arrays, sliced, "arrays");
  });
}
