// The products: check, normalise, choose, run.
#include "api/products.hpp"

#include <cmath>

using namespace lacuna;

namespace {

bool is_half(lacuna_type type) { return type == LACUNA_F16 || type == LACUNA_BF16; }

bool is_output_of(lacuna_type a, lacuna_type d, lacuna_route route) {
  if (is_fp8(a)) return is_fp8(d) || is_half(d) || d == LACUNA_F32;
  if (a == LACUNA_I8) return d == LACUNA_I8 || d == LACUNA_I32 || is_half(d) || d == LACUNA_F32;
  if (is_half(a)) return d == a || d == LACUNA_F32 || (is_half(d) && route == LACUNA_ROUTE_2_4);
  return d == a;
}

void check_sizes(const Dimensions& a, const Operand& b, const Operand& d) {
  if (b.extents.rows != a.cols) {
    fail(LACUNA_INVALID_SIZE, "B has ", b.extents.rows, " rows, but A has ", a.cols, " columns");
  }
  if (d.extents.rows != a.rows) fail(LACUNA_INVALID_SIZE, "D has ", d.extents.rows, " rows, but A has ", a.rows);
  if (d.extents.cols != b.extents.cols) {
    fail(LACUNA_INVALID_SIZE, "D has ", d.extents.cols, " columns, but B has ", b.extents.cols);
  }
  check_batch("A", a.batch, d);
  check_batch("B", b.extents.batch, d);
}

bool is_empty(const AnyProduct& product) { return product.m == 0 || product.n == 0 || product.batch == 0; }

// Checks all but A's own pointers. k is 0 wherever A and B are not to be read.
AnyProduct normalise(const Device& device, const Arrays& a, const Dimensions& a_extents, const Operand& b,
                     const Operand& d, const lacuna_epilogue* epilogue) {
  check_sizes(a_extents, b, d);
  AnyProduct product{.m = d.extents.rows,
                     .n = d.extents.cols,
                     .k = a_extents.cols,
                     .batch = d.extents.batch,
                     .a = a,
                     .b = b.view,
                     .d = d.view,
                     .epilogue = read_epilogue(device, epilogue, d)};
  if (is_empty(product) || (product.epilogue.alpha == 0 && product.epilogue.alpha_imag == 0)) product.k = 0;
  if (product.k > 0) check_factor(device, b, d);
  return product;
}

void check_own_arrays(Device& device, const lacuna_sparse_s& a, const Operand& d) {
  for (const Region& array : regions_of(a.matrix)) check_not_written(device, d, array);
  check_contents(device, a);
}

// Returns whether the product has to read the matrix's own arrays, although it has a copy.
bool check_sparse(Device& device, const lacuna_sparse_s& a, const Operand& b, const Operand& d) {
  for (const Region& array : regions_of(a.matrix)) check_not_written(device, d, array);
  if (a.repacked) {
    for (const Region& array : regions_of(a.repacked->matrix)) check_not_written(device, d, array);
  }
  const bool avoids_copy = a.copy_needs_finite_b() && device.finds_non_finite(b.view, b.extents);
  if (!a.repacked || avoids_copy) check_contents(device, a);
  return avoids_copy;
}

void scale_by_power_of_two(Epilogue& epilogue, int exponent) {
  if (exponent == 0) return;
  epilogue.alpha = std::ldexp(epilogue.alpha, exponent);
  epilogue.alpha_imag = std::ldexp(epilogue.alpha_imag, exponent);
}

// B or D of a grouped product. Each group is an item of the batch, and all of them share it.
Operand read_shared(const lacuna_dense* dense, const char* name, Access access, int64_t groups) {
  Operand operand = read_view(dense, name, access);
  if (operand.extents.batch != 1) {
    fail(LACUNA_INVALID_SIZE, name, ".batch_count is ", operand.extents.batch,
         ", but must be 1: the groups share its columns");
  }
  operand.extents.batch = groups;
  return operand;
}

// The host can read the ends without waiting.
Indices check_ends(const Device& device, const void* data, lacuna_index_type type, const Operand& d) {
  check_index_type(type, "ends_type");
  const Indices ends{.data = static_cast<std::byte*>(const_cast<void*>(data)), .wide = type == LACUNA_INDEX_I64};
  if (d.extents.empty()) return ends;
  check_aligned(present(data, "ends"), ends.bytes(), "ends");
  check_not_written(device, d, {"ends", data, ends.bytes(), {1, d.extents.batch, 1}, 0, 1, 0});
  for (int64_t group = 0, first = 0; device.is_host() && group < d.extents.batch; ++group) {
    const int64_t end = ends.stored(0, group);
    if (end < first || end > d.extents.cols) {
      fail(LACUNA_INVALID_VALUE, "ends[", group, "] is ", end, ", but must be from ", first, " to ", d.extents.cols,
           ": ends never descend, and stay within B's columns");
    }
    first = end;
  }
  return ends;
}

}  // namespace

namespace lacuna {

void check_types(lacuna_type a, lacuna_type b, lacuna_type d, lacuna_route route) {
  check_input_type(a, "A");
  if (route == LACUNA_ROUTE_CSR && a == LACUNA_F32 && is_half(b)) a = b;
  if (a != b && !(is_fp8(a) && is_fp8(b))) {
    fail(LACUNA_NOT_SUPPORTED, "B.type is ", lacuna_type_name(b), ", but A's is ", lacuna_type_name(a),
         ": only FP8 encodings may be mixed, and CSR of f32 with f16 or bf16");
  }
  if (!is_output_of(a, d, route)) {
    fail(LACUNA_NOT_SUPPORTED, "D.type is ", lacuna_type_name(d), ", which a ", format_of(route).name, " product of ",
         lacuna_type_name(a), " does not give");
  }
}

void check_not_written(const Device& device, const Operand& d, const Region& input) {
  check_apart(region_of(d), input);
  check_apart(device.lent_workspace, input);
}

void check_factor(const Device& device, const Operand& factor, const Operand& d) {
  check_pointer(factor);
  check_not_written(device, d, region_of(factor));
}

void check_contents(Device& device, const lacuna_sparse_s& sparse) {
  if (device.is_host() && sparse.is_exposed) require_valid(device, sparse.matrix);
}

std::array<Region, 8> regions_of(const Epilogue& epilogue, const Dimensions& extents) {
  const auto region = [&](const char* name, const View& view) { return region_of(name, view, extents); };
  return {region("C", epilogue.c),
          region("device_alpha", epilogue.device_alpha),
          region("device_beta", epilogue.device_beta),
          region("row_scale", epilogue.row_scale),
          region("col_scale", epilogue.col_scale),
          region("bias", epilogue.bias),
          region("scale_d", epilogue.scale_d),
          region("residual", epilogue.residual)};
}

Epilogue read_epilogue(const Device& device, const lacuna_epilogue* epilogue, const Operand& d) {
  const Epilogue checked = epilogue == nullptr ? Epilogue() : check_epilogue(read_struct(epilogue, "epilogue"), d);
  check_pointer(d);
  if (const Region& workspace = device.lent_workspace; !workspace.empty()) {
    check_apart(workspace, region_of(d));
    for (const Region& view : regions_of(checked, d.extents)) check_apart(workspace, view);
  }
  return checked;
}

AnyProduct product_of_own_arrays(Device& device, const lacuna_sparse_s& a, const Operand& b, const Operand& d,
                                 const lacuna_epilogue* epilogue) {
  const AnyProduct product = normalise(device, arrays_of(a.matrix), a.matrix.extents, b, d, epilogue);
  if (product.k > 0) check_own_arrays(device, a, d);
  return product;
}

void run(lacuna_handle_s& handle, const AnyProduct& product, const Decision& decision) {
  handle.device->multiply(product, decision.shape, decision.choice);
  handle.chooser.set_last(decision);
}

void multiply(lacuna_handle_s& handle, const AnyProduct& product) {
  if (is_empty(product)) return handle.chooser.set_last(std::nullopt);
  run(handle, product, handle.chooser.decide(handle.device->shape_for(product)));
}

void spmm(lacuna_handle_s& handle, const lacuna_sparse_s& a, const Operand& b, const Operand& d,
          const lacuna_epilogue* epilogue) {
  Device& device = *handle.device;
  check_types(a.matrix.type, b.view.type, d.view.type, route_of(a.matrix));
  if (a.matrix.type == LACUNA_F32 && b.view.type != LACUNA_F32) {
    // Only CSR has kernels for two such types.
    const AnyProduct product = product_of_own_arrays(device, a, b, d, epilogue);
    if (handle.log) handle.log->spmm(a, b, d, product.epilogue);
    return multiply(handle, product);
  }
  AnyProduct product = normalise(device, arrays_of(a.routed()), a.matrix.extents, b, d, epilogue);
  const bool avoids_copy = product.k > 0 && check_sparse(device, a, b, d);
  if (handle.log) handle.log->spmm(a, b, d, product.epilogue);
  scale_by_power_of_two(product.epilogue, a.exponent());
  if (avoids_copy) {
    // A forced kernel is one for the copy, so the cost model chooses the kernel for the matrix's own arrays.
    product.a = arrays_of(a.matrix);
    return run(handle, product, handle.chooser.by_cost_model(device.shape_for(product)));
  }
  if (a.copy_needs_finite_b() && !device.is_host()) {
    // A GPU cannot look through B before it chooses, so its kernels recompute any sum that is not finite.
    product.stored = stored_entries(arrays_of(a.matrix), product);
    product.stored.scale = std::ldexp(1.0F, a.arrays_2_4.exponent - a.exponent());
  }
  multiply(handle, product);
}

}  // namespace lacuna

lacuna_status lacuna_spmm(lacuna_handle handle, lacuna_sparse a, const lacuna_dense* b, const lacuna_dense* d,
                          const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    const lacuna_sparse_s& left = sparse_on(*handle->device, a, "A");
    const Operand right = read_view(b, "B", Access::read);
    spmm(*handle, left, right, read_view(d, "D", Access::write), epilogue);
  });
}

lacuna_status lacuna_spmm_grouped(lacuna_handle handle, lacuna_sparse a, const void* ends, lacuna_index_type ends_type,
                                  const lacuna_dense* b, const lacuna_dense* d, const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& left = sparse_on(device, a, "A");
    require_2_4_or_bitmap(left, "A");
    const Matrix& matrix = left.matrix;
    const Operand right = read_shared(b, "B", Access::read, matrix.extents.batch);
    const Operand result = read_shared(d, "D", Access::write, matrix.extents.batch);
    check_types(matrix.type, right.view.type, result.view.type, route_of(matrix));
    AnyProduct product = normalise(device, compact_of(matrix), matrix.extents, right, result, epilogue);
    product.call = {.operation = Operation::multiply_groups, .group_ends = check_ends(device, ends, ends_type, result)};
    if (product.k > 0) check_own_arrays(device, left, result);
    if (handle->log) handle->log->grouped(left, right, result, product.epilogue);
    scale_by_power_of_two(product.epilogue, left.arrays_2_4.exponent);
    multiply(*handle, product);
  });
}

lacuna_status lacuna_gemm(lacuna_handle handle, const lacuna_dense* a, const lacuna_dense* b, const lacuna_dense* d,
                          const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    const Operand left = read_view(a, "A", Access::read);
    const Operand right = read_view(b, "B", Access::read);
    const Operand result = read_view(d, "D", Access::write);
    check_types(left.view.type, right.view.type, result.view.type, LACUNA_ROUTE_DENSE);
    const AnyProduct product = normalise(*handle->device, left.view, left.extents, right, result, epilogue);
    if (product.k > 0) check_factor(*handle->device, left, result);
    if (handle->log) handle->log->gemm(left, right, result, product.epilogue);
    multiply(*handle, product);
  });
}
