// The two products: check, normalise, choose, run.
#include <cmath>
#include <type_traits>
#include <utility>
#include <variant>

#include "api/arrays.hpp"
#include "api/epilogue.hpp"
#include "api/handle.hpp"
#include "api/overlap.hpp"
#include "api/sparse.hpp"
#include "api/structs.hpp"
#include "api/unstructured.hpp"
#include "api/validation.hpp"

using namespace lacuna;

namespace {

bool is_half(lacuna_type type) { return type == LACUNA_F16 || type == LACUNA_BF16; }

bool is_output_of(lacuna_type a, lacuna_type d, lacuna_route route) {
  if (is_fp8(a)) return is_fp8(d) || is_half(d) || d == LACUNA_F32;
  if (a == LACUNA_I8) return d == LACUNA_I8 || d == LACUNA_I32 || is_half(d) || d == LACUNA_F32;
  if (is_half(a)) return d == a || d == LACUNA_F32 || (is_half(d) && route == LACUNA_ROUTE_2_4);
  return d == a;
}

void check_types(lacuna_type a, lacuna_type b, lacuna_type d, lacuna_route route) {
  check_input_type(a, "A");
  if (a != b && !(is_fp8(a) && is_fp8(b))) {
    fail(LACUNA_NOT_SUPPORTED, "B.type is ", lacuna_type_name(b), ", but A's is ", lacuna_type_name(a),
         ": only FP8 encodings may be mixed");
  }
  if (!is_output_of(a, d, route)) {
    fail(LACUNA_NOT_SUPPORTED, "D.type is ", lacuna_type_name(d), ", which a ", route_name(route), " product of ",
         lacuna_type_name(a), " does not give");
  }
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

// A product writes D and the workspace.
void check_not_written(const Device& device, const Operand& d, const Region& input) {
  check_apart(region_of(d), input);
  check_apart(device.lent_workspace, input);
}

void check_factor(const Device& device, const Operand& factor, const Operand& d) {
  factor.check_pointer();
  check_not_written(device, d, region_of(factor));
}

void check_workspace(const Region& workspace, const Operand& d, const Epilogue& epilogue) {
  if (workspace.empty()) return;
  check_apart(workspace, region_of(d));
  for (const auto& [name, view] : {std::pair{"C", &epilogue.c},
                                   {"device_alpha", &epilogue.device_alpha},
                                   {"device_beta", &epilogue.device_beta},
                                   {"row_scale", &epilogue.row_scale},
                                   {"col_scale", &epilogue.col_scale},
                                   {"bias", &epilogue.bias},
                                   {"scale_d", &epilogue.scale_d}}) {
    check_apart(workspace, region_of(name, *view, d.extents));
  }
}

template <class A>
bool is_empty(const Product<A>& product) {
  return product.m == 0 || product.n == 0 || product.batch == 0;
}

// Checks all but A's own pointers. k is 0 wherever A and B are not to be read.
template <class A>
Product<A> normalise(const Device& device, const A& a, const Dimensions& a_extents, const Operand& b, const Operand& d,
                     const lacuna_epilogue* epilogue) {
  check_sizes(a_extents, b, d);
  Product<A> product{
      .m = d.extents.rows,
      .n = d.extents.cols,
      .k = a_extents.cols,
      .batch = d.extents.batch,
      .a = a,
      .b = b.view,
      .d = d.view,
      .epilogue = epilogue == nullptr ? Epilogue() : check_epilogue(read_struct(epilogue, "epilogue"), d)};
  if (is_empty(product) || (product.epilogue.alpha == 0 && product.epilogue.alpha_imag == 0)) product.k = 0;
  d.check_pointer();
  check_workspace(device.lent_workspace, d, product.epilogue);
  if (product.k > 0) check_factor(device, b, d);
  return product;
}

template <class A>
void run(lacuna_handle_s& handle, const Product<A>& product, const Decision& decision) {
  handle.device->multiply(product, decision.choice);
  handle.chooser.set_last(decision);
}

template <class A>
void multiply(lacuna_handle_s& handle, const Product<A>& product) {
  if (is_empty(product)) return handle.chooser.set_last(std::nullopt);
  run(handle, product, handle.chooser.decide(handle.device->shape_for(product)));
}

template <class Visit>
void with_arrays(const Matrix& matrix, const Visit& visit) {
  if (const auto* structured = std::get_if<Structured>(&matrix.arrays)) return visit(*structured);
  if (const auto* csr = std::get_if<Csr>(&matrix.arrays)) return visit(*csr);
  if (const auto* ell = std::get_if<BlockedEll>(&matrix.arrays)) return visit(*ell);
  visit(std::get<View>(matrix.arrays));
}

// By the matrix's own arrays, in place of its copy. A forced kernel is one for the copy, so the cost model chooses.
template <class Copy>
void multiply_unoptimised(lacuna_handle_s& handle, const Matrix& a, const Product<Copy>& routed) {
  with_arrays(a, [&]<class A>(const A& arrays) {
    const Product<A> product{routed.m, routed.n, routed.k, routed.batch, arrays, routed.b, routed.d, routed.epilogue};
    run(handle, product, handle.chooser.by_cost_model(handle.device->shape_for(product)));
  });
}

// A GPU cannot look through B before it chooses, so its kernels compute a sum that is not finite again, from these.
template <class Copy>
StoredEntries entries_behind_copy(const lacuna_sparse_s& a, const Product<Copy>& routed) {
  StoredEntries stored;
  with_arrays(a.matrix, [&]<class A>(const A& arrays) {
    if constexpr (!std::is_same_v<A, View>) stored = stored_entries(arrays, routed);
  });
  stored.scale = std::ldexp(1.0F, a.arrays_2_4.exponent - a.exponent());
  return stored;
}

// Returns whether the product has to read the matrix's own arrays, although it has a copy.
bool check_sparse(Device& device, const lacuna_sparse_s& a, const Operand& b, const Operand& d) {
  for (const Region& array : regions_of(a.matrix)) check_not_written(device, d, array);
  if (a.repacked) {
    for (const Region& array : regions_of(a.repacked->matrix)) check_not_written(device, d, array);
  }
  const bool avoids_copy = a.copy_needs_finite_b() && device.finds_non_finite(b.view, b.extents);
  // The caller may have written the arrays since the last product.
  if (device.is_host() && a.is_exposed && (!a.repacked || avoids_copy)) require_valid(device, a.matrix);
  return avoids_copy;
}

}  // namespace

lacuna_status lacuna_spmm(lacuna_handle handle, lacuna_sparse a, const lacuna_dense* b, const lacuna_dense* d,
                          const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& left = sparse_on(device, a, "A");
    const Operand right = read_view(b, "B", Access::read);
    const Operand result = read_view(d, "D", Access::write);
    check_types(left.matrix.type, right.view.type, result.view.type, route_of(left.matrix));
    with_arrays(left.routed(), [&](const auto& arrays) {
      auto product = normalise(device, arrays, left.matrix.extents, right, result, epilogue);
      const bool avoids_copy = product.k > 0 && check_sparse(device, left, right, result);
      if (handle->log) handle->log->spmm(left, right, result, product.epilogue);
      if (left.exponent() != 0) {
        product.epilogue.alpha = std::ldexp(product.epilogue.alpha, left.exponent());
        product.epilogue.alpha_imag = std::ldexp(product.epilogue.alpha_imag, left.exponent());
      }
      if (avoids_copy) return multiply_unoptimised(*handle, left.matrix, product);
      if (left.copy_needs_finite_b() && !device.is_host()) product.stored = entries_behind_copy(left, product);
      multiply(*handle, product);
    });
  });
}

lacuna_status lacuna_gemm(lacuna_handle handle, const lacuna_dense* a, const lacuna_dense* b, const lacuna_dense* d,
                          const lacuna_epilogue* epilogue) {
  return in_turn(handle, [&] {
    const Operand left = read_view(a, "A", Access::read);
    const Operand right = read_view(b, "B", Access::read);
    const Operand result = read_view(d, "D", Access::write);
    check_types(left.view.type, right.view.type, result.view.type, LACUNA_ROUTE_DENSE);
    const DenseProduct product = normalise(*handle->device, left.view, left.extents, right, result, epilogue);
    if (product.k > 0) check_factor(*handle->device, left, result);
    if (handle->log) handle->log->gemm(left, right, result, product.epilogue);
    multiply(*handle, product);
  });
}
