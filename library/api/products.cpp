// The two products: check, normalise, choose, run.
#include <cmath>
#include <variant>

#include "api/arrays.hpp"
#include "api/epilogue.hpp"
#include "api/handle.hpp"
#include "api/sparse.hpp"
#include "api/structs.hpp"
#include "api/unstructured.hpp"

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

void check_not_in_place(const View& factor, const char* name, const View& d) {
  if (factor.data == d.data) {
    fail(LACUNA_INVALID_VALUE, "D has the data of ", name, ", but a product cannot work in place");
  }
}

void check_factor(const Operand& factor, const View& d) {
  factor.check_pointer();
  check_not_in_place(factor.view, factor.name, d);
}

template <class A>
bool is_empty(const Product<A>& product) {
  return product.m == 0 || product.n == 0 || product.batch == 0;
}

// Checks all but A's own pointers. k is 0 wherever A and B are not to be read.
template <class A>
Product<A> normalise(const A& a, const Dimensions& a_extents, const Operand& b, const Operand& d,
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
  if (product.k > 0) check_factor(b, d.view);
  return product;
}

template <class A>
void multiply(lacuna_handle_s& handle, const Product<A>& product) {
  if (is_empty(product)) {
    handle.chooser.last.reset();
    return;
  }
  const Decision& decision = handle.chooser.decide(handle.device->shape_for(product));
  handle.device->multiply(product, decision.choice);
  handle.chooser.last = decision;
}

}  // namespace

lacuna_status lacuna_spmm(lacuna_handle handle, lacuna_sparse a, const lacuna_dense* b, const lacuna_dense* d,
                          const lacuna_epilogue* epilogue) {
  return guarded([&] {
    const lacuna_sparse_s& left = sparse_on(device_of(handle), a, "A");
    const Operand right = read_view(b, "B", Access::read);
    const Operand result = read_view(d, "D", Access::write);
    check_types(left.matrix.type, right.view.type, result.view.type, route_of(left.matrix));
    const auto run = [&](const auto& arrays) {
      auto product = normalise(arrays, left.matrix.extents, right, result, epilogue);
      if (product.k > 0) check_not_in_place(values_of(left.matrix), "A", result.view);
      if (handle->log) handle->log->spmm(left, right, result, product.epilogue);
      if (left.exponent() != 0) {
        product.epilogue.alpha = std::ldexp(product.epilogue.alpha, left.exponent());
        product.epilogue.alpha_imag = std::ldexp(product.epilogue.alpha_imag, left.exponent());
      }
      multiply(*handle, product);
    };
    const auto& arrays = left.routed().arrays;
    if (const auto* structured = std::get_if<Structured>(&arrays)) return run(*structured);
    if (const auto* csr = std::get_if<Csr>(&arrays)) return run(*csr);
    if (const auto* ell = std::get_if<BlockedEll>(&arrays)) return run(*ell);
    run(std::get<View>(arrays));
  });
}

lacuna_status lacuna_gemm(lacuna_handle handle, const lacuna_dense* a, const lacuna_dense* b, const lacuna_dense* d,
                          const lacuna_epilogue* epilogue) {
  return guarded([&] {
    required(handle, "handle");
    const Operand left = read_view(a, "A", Access::read);
    const Operand right = read_view(b, "B", Access::read);
    const Operand result = read_view(d, "D", Access::write);
    check_types(left.view.type, right.view.type, result.view.type, LACUNA_ROUTE_DENSE);
    const DenseProduct product = normalise(left.view, left.extents, right, result, epilogue);
    if (product.k > 0) check_factor(left, result.view);
    if (handle->log) handle->log->gemm(left, right, result, product.epilogue);
    multiply(*handle, product);
  });
}
