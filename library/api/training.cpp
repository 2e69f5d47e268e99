// SDDMM, and the CSR product with other reductions than the sum. Both read a matrix as the caller gave it.
#include <cstdint>
#include <span>
#include <tuple>

#include "api/products.hpp"
#include "common/enums.hpp"

using namespace lacuna;

namespace {

bool has_8_bits(lacuna_type type) { return size_of(type) == 1; }

void check_sampled_types(lacuna_type a, lacuna_type b, lacuna_type values) {
  check_input_type(a, "A");
  if (has_8_bits(a)) {
    fail(LACUNA_NOT_SUPPORTED, "A.type is ", lacuna_type_name(a),
         ", but SDDMM takes f16, bf16, f32, f64 or a complex type");
  }
  if (b != a) fail(LACUNA_NOT_SUPPORTED, "B.type is ", lacuna_type_name(b), ", but A's is ", lacuna_type_name(a));
  if (values != a && (values != LACUNA_F32 || size_of(a) != 2)) {
    fail(LACUNA_NOT_SUPPORTED, "values.type is ", lacuna_type_name(values), ", which SDDMM of ", lacuna_type_name(a),
         " does not give");
  }
}

void require_pattern(const lacuna_sparse_s& pattern) {
  if (const auto* compact = std::get_if<Compact>(&pattern.matrix.arrays)) {
    fail(LACUNA_NOT_SUPPORTED, "pattern is ", compact->is_bitmap ? "a bitmap" : "quantised",
         ", but SDDMM takes CSR, blocked-ELL, or 2:4 that is not quantised: lacuna_sparse_convert gives those");
  }
}

// Whether the batch's items follow one another in one array of values.
bool is_tall(const Matrix& pattern) {
  const auto* csr = std::get_if<Csr>(&pattern.arrays);
  if (csr == nullptr || pattern.extents.batch <= 1) return false;
  return csr->entries == 0 || (csr->is_stacked() && csr->offsets.batch_stride == pattern.extents.rows);
}

Operand read_values(const lacuna_dense* dense, const Matrix& pattern) {
  lacuna_dense given = read_struct(dense, "values");
  const bool is_one_array =
      is_tall(pattern) &&
      (given.batch_count == 1 || (given.batch_count == pattern.extents.batch && given.batch_stride == 0));
  if (is_one_array) given.batch_count = 1;
  Operand values = check_view(given, "values", Access::write);
  if (is_one_array) values.extents.batch = pattern.extents.batch;

  int64_t rows = pattern.extents.rows;
  int64_t cols = values_per_row(pattern.extents.cols);
  if (const auto* ell = std::get_if<BlockedEll>(&pattern.arrays)) cols = ell->width * ell->block_size;
  if (const auto* csr = std::get_if<Csr>(&pattern.arrays)) std::tie(rows, cols) = std::pair(1, csr->entries);
  if (given.rows != rows || given.cols != cols) {
    fail(LACUNA_INVALID_SIZE, "values is ", given.rows, " x ", given.cols, ", but those of this ",
         format_of(route_of(pattern)).name, " pattern are ", rows, " x ", cols);
  }
  return values;
}

void check_sampled_sizes(const Operand& a, const Operand& b, const Dimensions& pattern, const Operand& values) {
  if (b.extents.rows != a.extents.cols) {
    fail(LACUNA_INVALID_SIZE, "B has ", b.extents.rows, " rows, but A has ", a.extents.cols, " columns");
  }
  if (pattern.rows != a.extents.rows || pattern.cols != b.extents.cols) {
    fail(LACUNA_INVALID_SIZE, "pattern is ", pattern.rows, " x ", pattern.cols, ", but A times B is ", a.extents.rows,
         " x ", b.extents.cols);
  }
  check_batch("A", a.extents.batch, values);
  check_batch("B", b.extents.batch, values);
  check_batch("pattern", pattern.batch, values);
}

bool picks(lacuna_reduce reduce) { return reduce == LACUNA_REDUCE_MAX || reduce == LACUNA_REDUCE_MIN; }

lacuna_reduction read_reduction(const lacuna_reduction* given) {
  const lacuna_reduction reduction = read_struct(given, "reduction");
  const char* name = name_in(reduce_names, reduction.reduce);
  if (name == nullptr) refuse_enum("reduction.reduce", reduction.reduce, "lacuna_reduce");
  if (reduction.winners != nullptr && !picks(reduction.reduce)) {
    fail(LACUNA_INVALID_VALUE, "reduction.winners is set, but a ", name, " has no winner: only max and min do");
  }
  return reduction;
}

void check_reduced_type(lacuna_type type, lacuna_reduce reduce) {
  if (has_8_bits(type) || is_complex(type)) {
    fail(LACUNA_NOT_SUPPORTED, "A.type is ", lacuna_type_name(type), ", but ", name_in(reduce_names, reduce),
         " takes f16, bf16, f32 or f64");
  }
}

// They are a second output, so they must lie apart from every other argument.
void add_winners(const Device& device, const lacuna_reduction& reduction, const Matrix& a, const Operand& b,
                 const Operand& d, AnyProduct& product) {
  constexpr const char* name = "reduction.winners";
  check_index_type(reduction.winner_type, "reduction.winner_type");
  const bool wide = reduction.winner_type == LACUNA_INDEX_I64;
  // Kernels keep a winner in 32 bits without a sign.
  const int64_t most_entries = wide ? int64_t{UINT32_MAX} : INT32_MAX;
  if (const int64_t entries = std::get<Csr>(a.arrays).entries; entries > most_entries) {
    fail(LACUNA_NOT_SUPPORTED, "A has ", entries, " entries, but winners of ", wide ? 64 : 32, " bits take at most ",
         most_entries);
  }
  const auto [rows, cols, batch] = d.extents;
  lacuna_dense layout = lacuna_batched(
      lacuna_row_major(reduction.winners, wide ? LACUNA_F64 : LACUNA_I32, rows, cols, reduction.winners_row_stride),
      batch, reduction.winners_batch_stride);
  layout.col_stride = reduction.winners_col_stride;
  const Operand winners = check_view(layout, name, Access::write);
  const View& view = winners.view;
  check_aligned(view.data, size_of(view.type), name);

  const Region written = region_of(winners);
  check_apart(written, region_of(d));
  check_apart(written, device.lent_workspace);
  for (const Region& input : regions_of(product.epilogue, d.extents)) check_apart(written, input);
  if (product.k > 0) {
    check_apart(written, region_of(b));
    check_apart(written, regions_of(a));
  }
  product.call.winners = {.data = view.data, .wide = wide, .batch_stride = view.batch_stride};
  product.call.winners_row_stride = view.row_stride;
  product.call.winners_col_stride = view.col_stride;
}

}  // namespace

lacuna_status lacuna_reduction_init(lacuna_reduction* reduction, size_t size, lacuna_reduce reduce) {
  lacuna_reduction value{};
  value.reduce = reduce;
  value.winner_type = LACUNA_INDEX_I32;
  return guarded([&] { fill_struct(reduction, size, value, "reduction"); });
}

lacuna_status lacuna_sddmm(lacuna_handle handle, const lacuna_dense* a, const lacuna_dense* b, lacuna_sparse pattern,
                           const lacuna_dense* values, const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const Operand left = read_view(a, "A", Access::read);
    const Operand right = read_view(b, "B", Access::read);
    const lacuna_sparse_s& sparse = sparse_on(device, pattern, "pattern");
    require_pattern(sparse);
    const Matrix& matrix = sparse.matrix;
    const Operand result = read_values(values, matrix);
    check_sampled_types(left.view.type, right.view.type, result.view.type);
    check_sampled_sizes(left, right, matrix.extents, result);
    AnyProduct product{.m = matrix.extents.rows,
                       .n = matrix.extents.cols,
                       .k = left.extents.cols,
                       .batch = result.extents.batch,
                       .a = arrays_of(matrix),
                       .b = right.view,
                       .d = result.view,
                       .epilogue = read_epilogue(device, epilogue, result),
                       .call = {.operation = Operation::sample, .left = left.view}};
    const bool is_empty = result.extents.empty() || product.m == 0;
    if (is_empty || product.n == 0 || (product.epilogue.alpha == 0 && product.epilogue.alpha_imag == 0)) product.k = 0;
    if (product.k > 0) {
      check_factor(device, left, result);
      check_factor(device, right, result);
    }
    if (!is_empty) {
      // The pattern's own values are not read, so the result may take their place.
      const Regions arrays = regions_of(matrix);
      for (const Region& array : std::span(arrays).subspan(1)) check_not_written(device, result, array);
      check_contents(device, sparse);
    }
    if (handle->log) handle->log->sddmm(left, right, sparse, result, product.epilogue);
    if (is_empty) return handle->chooser.set_last(std::nullopt);
    run(*handle, product, handle->chooser.decide(device.shape_for(product)));
  });
}

lacuna_status lacuna_spmm_reduce(lacuna_handle handle, lacuna_sparse a, const lacuna_dense* b, const lacuna_dense* d,
                                 const lacuna_reduction* reduction, const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& left = sparse_on(device, a, "A");
    if (left.format().id != LACUNA_FORMAT_CSR) {
      fail(LACUNA_NOT_SUPPORTED, "A's format is ", left.format().name, ", but a reduction takes CSR");
    }
    const Operand right = read_view(b, "B", Access::read);
    const Operand result = read_view(d, "D", Access::write);
    const lacuna_reduction wanted = read_reduction(reduction);
    if (wanted.reduce == LACUNA_REDUCE_SUM) return spmm(*handle, left, right, result, epilogue);
    check_reduced_type(left.matrix.type, wanted.reduce);
    check_types(left.matrix.type, right.view.type, result.view.type, LACUNA_ROUTE_CSR);
    AnyProduct product = product_of_own_arrays(device, left, right, result, epilogue);
    product.call = {.operation = Operation::reduce, .reduce = wanted.reduce};
    if (wanted.winners != nullptr) add_winners(device, wanted, left.matrix, right, result, product);
    if (handle->log) handle->log->spmm(left, right, result, product.epilogue, product.call);
    multiply(*handle, product);
  });
}
