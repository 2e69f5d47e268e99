// The calls on 2:4 arrays in the caller's memory.
#include "runtime/structured.hpp"

#include "api/checks.hpp"
#include "api/handle.hpp"

using namespace lacuna;

namespace {

constexpr int32_t largest_exponent = 64;  // its power of two, times any likely alpha, is a normal float

void check_shape(const lacuna_2_4& arrays) {
  check_input_type(arrays.type, "arrays");
  check_extents({arrays.rows, arrays.cols, arrays.batch_count}, "arrays");
}

// Checks one of the two arrays as a row-major matrix.
void check_array(const lacuna_2_4& arrays, const char* name, const lacuna_dense& array, int64_t batch_stride,
                 Access access) {
  if (array.row_stride < 0 || (arrays.rows > 1 && array.row_stride < array.cols)) {
    fail(LACUNA_INVALID_SIZE, name, "_row_stride is ", array.row_stride, ", but a row of ", arrays.cols,
         " columns needs ", array.cols);
  }
  if (batch_stride < 0)
    fail(LACUNA_INVALID_SIZE, name, "_batch_stride is ", batch_stride, ", but must not be negative");
  check_pointer(check_view(lacuna_batched(array, arrays.batch_count, batch_stride), name, access));
}

lacuna_2_4 read_shape(const lacuna_2_4* given, lacuna_packing packing) {
  const lacuna_2_4 arrays = read_struct(given, "arrays");
  check_shape(arrays);
  if (packing != LACUNA_PACKING_ALIGNED && packing != LACUNA_PACKING_TIGHT)
    refuse_enum("packing", packing, "lacuna_packing");
  return arrays;
}

void check_range(int64_t first, int64_t count, int64_t extent, const char* first_name, const char* name) {
  if (first < 0 || count < 0 || first > extent || count > extent - first) {
    fail(LACUNA_INVALID_SIZE, first_name, " is ", first, " and ", name, " is ", count, ", but arrays.", name, " is ",
         extent);
  }
}

void slice(lacuna_2_4& arrays, int64_t first_row, int64_t rows, int64_t first_col, int64_t cols) {
  check_matrix(arrays);
  check_range(first_row, rows, arrays.rows, "first_row", "rows");
  check_range(first_col, cols, arrays.cols, "first_col", "cols");
  if (first_col % 8 != 0) fail(LACUNA_INVALID_SIZE, "first_col is ", first_col, ", but must be a multiple of 8");
  if (cols % 8 != 0 && first_col + cols != arrays.cols) {
    fail(LACUNA_INVALID_SIZE, "cols is ", cols, ", but must be a multiple of 8 or reach the matrix's end");
  }
  arrays.rows = rows;
  arrays.cols = cols;
  if (Dimensions{rows, cols, arrays.batch_count}.empty()) return;
  const int64_t first_value = first_row * arrays.values_row_stride + first_col / 2;
  arrays.values = static_cast<std::byte*>(arrays.values) + first_value * size_of(arrays.type);
  arrays.positions += first_row * arrays.positions_row_stride + first_col / 8;
}

}  // namespace

Matrix lacuna::check_matrix(const lacuna_2_4& arrays, Access access) {
  check_shape(arrays);
  if (arrays.exponent < -largest_exponent || arrays.exponent > largest_exponent) {
    fail(LACUNA_INVALID_VALUE, "arrays.exponent is ", arrays.exponent, ", but must be from ", -largest_exponent, " to ",
         largest_exponent);
  }
  const int64_t rows = arrays.rows;
  const int64_t cols = arrays.cols;
  check_array(arrays, "arrays.values",
              lacuna_row_major(arrays.values, arrays.type, rows, values_per_row(cols), arrays.values_row_stride),
              arrays.values_batch_stride, access);
  check_array(
      arrays, "arrays.positions",
      lacuna_row_major(arrays.positions, LACUNA_I8, rows, position_bytes_per_row(cols), arrays.positions_row_stride),
      arrays.positions_batch_stride, access);
  return {.extents = {rows, cols, arrays.batch_count}, .type = arrays.type, .arrays = structured_of(arrays)};
}

void lacuna::check_unscaled(const lacuna_2_4& arrays) {
  if (arrays.exponent != 0) {
    fail(LACUNA_NOT_SUPPORTED, "arrays.exponent is ", arrays.exponent,
         ", but a conversion moves values as they are: set it to 0 for the stored values");
  }
}

lacuna_status lacuna_2_4_bytes(const lacuna_2_4* arrays, lacuna_packing packing, size_t* bytes) {
  return guarded([&] { required(bytes, "bytes") = packed_bytes(read_shape(arrays, packing), packing); });
}

lacuna_status lacuna_2_4_place(lacuna_2_4* arrays, lacuna_packing packing, void* buffer) {
  return guarded([&] {
    lacuna_2_4 placed = read_shape(arrays, packing);
    place(placed, packing, static_cast<std::byte*>(buffer));
    check_matrix(placed, Access::write);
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

lacuna_status lacuna_2_4_prune(lacuna_handle handle, const lacuna_dense* dense, lacuna_prune prune,
                               const lacuna_dense* pruned) {
  return in_turn(handle, [&] {
    const Operand weights = read_weights(dense);
    check_prune(prune);
    const Operand output = read_view(pruned, "pruned", Access::write);
    check_same_matrix(output, matrix_of(weights), "dense");
    if (weights.extents.empty()) return;
    check_pointer(output);
    check_same_or_apart(weights, output);
    if (handle->log) handle->log->conversion("prune", weights, prune);
    prune_2_4(*handle->device, weights, prune, output.view);
  });
}

lacuna_status lacuna_2_4_check(lacuna_handle handle, const lacuna_dense* dense, int64_t* first_bad) {
  return in_turn(handle, [&] {
    check_aligned(first_bad, sizeof *first_bad, "first_bad");
    const Operand weights = read_weights(dense);
    check_apart(region_of("first_bad", first_bad, 1), region_of(weights));
    if (handle->log) handle->log->conversion("check", weights);
    check_2_4(*handle->device, weights, first_bad);
  });
}

lacuna_status lacuna_2_4_compress(lacuna_handle handle, const lacuna_dense* dense, lacuna_prune prune,
                                  const lacuna_2_4* arrays, int64_t* first_bad) {
  return in_turn(handle, [&] {
    const Operand weights = read_weights(dense);
    check_prune(prune);
    const lacuna_2_4 output = read_struct(arrays, "arrays");
    const Matrix checked = check_matrix(output, Access::write);
    check_unscaled(output);
    check_same_matrix(weights, checked, "arrays");
    check_aligned(first_bad, sizeof *first_bad, "first_bad");
    const Regions written = regions_of(checked);
    check_apart(written[0], written[1]);
    check_apart(written[0], region_of(weights));
    check_apart(written[1], region_of(weights));
    check_apart(region_of("first_bad", first_bad, 1), {region_of(weights), written[0], written[1]});
    if (handle->log) handle->log->conversion("compress", weights, prune);
    compress_2_4(*handle->device, weights, prune, structured_of(output), first_bad);
  });
}

lacuna_status lacuna_2_4_expand(lacuna_handle handle, const lacuna_2_4* arrays, const lacuna_dense* dense) {
  return in_turn(handle, [&] {
    const lacuna_2_4 input = read_struct(arrays, "arrays");
    const Matrix checked = check_matrix(input);
    const Operand output = read_view(dense, "dense", Access::write);
    check_same_matrix(output, checked, "arrays");
    if (handle->log) handle->log->conversion("expand", output);
    check_unscaled(input);
    check_pointer(output);
    check_apart(region_of(output), regions_of(checked));
    expand_2_4(*handle->device, structured_of(input), output);
  });
}
