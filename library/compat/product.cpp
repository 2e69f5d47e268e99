// The product: from a plan and the caller's pointers to lacuna_spmm.
#include <cstddef>
#include <limits>

#include "compat/elementwise.hpp"
#include "compat/plan.hpp"

namespace lacuna::compat {
namespace {

// The arguments of a product, and of its search.
struct Call {
  const void* alpha;
  const void* a;
  const void* b;
  const void* beta;
  const void* c;
  void* d;
  hipStream_t stream;
};

// In Lacuna's terms. A view without data is absent.
struct Product {
  lacuna_2_4 a;
  lacuna_dense b;
  lacuna_dense c;
  lacuna_dense d;
  lacuna_dense device_alpha;
  lacuna_dense device_beta;
  lacuna_dense row_scale;
  lacuna_dense col_scale;
  lacuna_dense bias;
  lacuna_dense scale_d;
  lacuna_dense residual;
  lacuna_epilogue epilogue;  // without its views
};

hipStream_t first_stream(const hipStream_t* streams, int32_t count) {
  if (count < 0) fail(LACUNA_INVALID_SIZE, "stream_count is ", count, ", but must not be negative");
  return count == 0 ? nullptr : *present(streams, "streams");
}

// One value for each row of the caller's D.
lacuna_dense vector_of(const Plan& plan, const void* data, lacuna_type type) {
  return plan.transposed ? lacuna_per_col(data, type, plan.d.cols) : lacuna_per_row(data, type, plan.d.rows);
}

lacuna_dense scalar_of(const Scale& scale) { return lacuna_scalar(scale.if_enabled(), LACUNA_F32); }

// Alpha and the scales of A and B go to the three places that an epilogue has for factors of the product.
void set_alpha(Product& product, const Plan& plan, const void* alpha) {
  const Attributes& attributes = plan.attributes;
  lacuna_dense& along_rows = plan.transposed ? product.col_scale : product.row_scale;
  lacuna_dense& along_cols = plan.transposed ? product.row_scale : product.col_scale;
  along_cols = scalar_of(attributes.b_scale);
  if (attributes.alpha_vector != 0) {
    along_rows = vector_of(plan, alpha, LACUNA_F32);
    product.device_alpha = scalar_of(attributes.a_scale);
  } else {
    along_rows = scalar_of(attributes.a_scale);
    product.epilogue.alpha = *static_cast<const float*>(alpha);
  }
}

// There is only one place for a factor of C.
void set_beta(Product& product, const Plan& plan, const void* beta) {
  const bool is_vector = plan.attributes.beta_vector != 0;
  product.epilogue.beta = is_vector ? 1 : *static_cast<const float*>(beta);
  if (is_vector) product.device_beta = vector_of(plan, beta, LACUNA_F32);
  if (plan.attributes.c_scale.if_enabled() == nullptr || product.epilogue.beta == 0) return;
  if (is_vector || product.epilogue.beta != 1) fail(LACUNA_NOT_SUPPORTED, "with a scale for C, beta must be 0 or 1");
  product.device_beta = scalar_of(plan.attributes.c_scale);
}

Product translate(const Plan& plan, const Call& call) {
  const Attributes& attributes = plan.attributes;
  Product product{};
  product.a = plan.sparse.compressed(plan.transposed ? call.b : call.a);
  product.b = plan.dense.view(plan.transposed ? call.a : call.b);
  product.c = plan.c.view(call.c);
  product.d = plan.d.view(call.d);
  product.bias = lacuna_batched(vector_of(plan, attributes.bias, type_of(attributes.bias_type)), plan.d.batch_count,
                                attributes.bias_stride);
  product.scale_d = scalar_of(attributes.d_scale);
  if (attributes.gate != nullptr && attributes.gate_matrix) {  // the dialect with a gate has no scale for D
    product.scale_d = product.residual = attributes.gate_matrix->view(attributes.gate);
  }
  product.epilogue = attributes.activating();
  set_alpha(product, plan, present(call.alpha, "alpha"));
  set_beta(product, plan, present(call.beta, "beta"));
  return product;
}

const lacuna_dense* if_present(const lacuna_dense& view) { return view.data == nullptr ? nullptr : &view; }

void launch(lacuna_handle handle, const Product& product) {
  lacuna_epilogue epilogue = product.epilogue;
  epilogue.c = if_present(product.c);
  epilogue.device_alpha = if_present(product.device_alpha);
  epilogue.device_beta = if_present(product.device_beta);
  epilogue.row_scale = if_present(product.row_scale);
  epilogue.col_scale = if_present(product.col_scale);
  epilogue.bias = if_present(product.bias);
  epilogue.scale_d = if_present(product.scale_d);
  epilogue.residual = if_present(product.residual);
  multiply(handle, product.a, product.b, product.d, &epilogue);
}

void* advanced(void* data, int64_t elements, lacuna_type type) {
  return data == nullptr ? nullptr : static_cast<std::byte*>(data) + elements * lacuna_type_size(type);
}

// One batch item, as a batch of its columns.
Product columns_of(Product product, int64_t item) {
  lacuna_2_4& a = product.a;
  if (a.batch_count > 1) {
    a.values = advanced(a.values, item * a.values_batch_stride, a.type);
    a.positions += item * a.positions_batch_stride;
    a.batch_count = 1;
  }
  for (lacuna_dense* view : {&product.b, &product.c, &product.d, &product.device_beta, &product.col_scale,
                             &product.bias, &product.scale_d, &product.residual}) {
    if (view->batch_count > 1) view->data = advanced(view->data, item * view->batch_stride, view->type);
    *view = lacuna_batched(*view, view->cols, view->col_stride);
    view->cols = 1;
  }
  return product;
}

// Lacuna's beta varies by row and by batch item, but not by column.
void launch_with_any_beta(lacuna_handle handle, const Product& product) {
  if (product.device_beta.cols > 1) {
    for (int64_t item = 0; item < product.d.batch_count; ++item) launch(handle, columns_of(product, item));
  } else {
    launch(handle, product);
  }
}

// At or below the threshold, hipSPARSELt's clipped ReLU gives min(0, bound) and Lacuna's gives 0. So under a negative
// bound a second pass clips those zeros. The values stay unrounded in between, where a 16-bit type could overflow.
void launch_under_negative_bound(const Turn& turn, Product product) {
  const lacuna_dense d = product.d;
  const lacuna_dense scale_d = product.scale_d;
  const lacuna_dense residual = product.residual;
  lacuna_epilogue second = lacuna_default_epilogue();
  second.activation = LACUNA_ACTIVATION_CLIPPED_RELU;
  second.p = -std::numeric_limits<double>::infinity();
  second.q = product.epilogue.q;
  second.scale_d = if_present(scale_d);
  second.residual = if_present(residual);
  if (product.epilogue.p >= product.epilogue.q) {  // every result is the bound
    apply_epilogue(turn.handle, d, second);
    return;
  }
  const lacuna_type type = lacuna_type_size(d.type) < sizeof(float) ? LACUNA_F32 : d.type;
  const Scratch clipped(turn, lacuna_type_size(type) * d.batch_count * d.rows * d.cols);
  product.d =
      lacuna_batched(lacuna_row_major(clipped.get(), type, d.rows, d.cols, d.cols), d.batch_count, d.rows * d.cols);
  product.scale_d.data = product.residual.data = nullptr;
  launch_with_any_beta(turn.handle, product);
  second.beta = 1;
  second.c = &product.d;
  apply_epilogue(turn.handle, d, second);
}

void run(const Turn& turn, const Matrix& sparse, Product product, void* workspace) {
  const size_t kernel_bytes = kernel_workspace_bytes(turn.is_host);
  const size_t reordered_bytes = sparse.reordered_bytes();
  const Scratch spare(turn, workspace == nullptr ? reordered_bytes : 0);
  if (reordered_bytes > 0) {
    const lacuna_dense stored = values_by_column(product.a);
    product.a.values = workspace == nullptr ? spare.get() : static_cast<std::byte*>(workspace) + kernel_bytes;
    copy_elements(turn.handle, stored, values_by_row(product.a));
  }
  if (workspace != nullptr) succeed(lacuna_set_workspace(turn.handle, workspace, kernel_bytes));
  if (product.epilogue.activation == LACUNA_ACTIVATION_CLIPPED_RELU && product.epilogue.q < 0) {
    launch_under_negative_bound(turn, product);
  } else {
    launch_with_any_beta(turn.handle, product);
  }
}

}  // namespace

void multiply(lacuna_handle handle, const lacuna_2_4& a, const lacuna_dense& b, const lacuna_dense& d,
              const lacuna_epilogue* epilogue) {
  lacuna_sparse wrapped = nullptr;
  succeed(lacuna_sparse_wrap_2_4(handle, &a, &wrapped));
  const Owner<lacuna_sparse_s> owner(wrapped);
  succeed(lacuna_spmm(handle, wrapped, &b, &d, epilogue));
}

}  // namespace lacuna::compat

using namespace lacuna::compat;

hipsparseStatus_t hipsparseLtMatmul(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                    const void* alpha, const void* a, const void* b, const void* beta, const void* c,
                                    void* d, void* workspace, hipStream_t* streams, int32_t stream_count) {
  return guarded([&] {
    const Call call{alpha, a, b, beta, c, d, first_stream(streams, stream_count)};
    Context& context = context_of(handle);
    const auto planned = load<Plan>(plan, "plan");
    const Product product = translate(planned, call);
    context.on_stream(call.stream, [&](const Turn& turn) { run(turn, planned.sparse, product, workspace); });
  });
}

hipsparseStatus_t hipsparseLtMatmulSearch(const hipsparseLtHandle_t* handle, hipsparseLtMatmulPlan_t* plan,
                                          const void* alpha, const void* a, const void* b, const void* beta,
                                          const void* c, void* d, void* workspace, hipStream_t* streams,
                                          int32_t stream_count) {
  return guarded([&] {
    const Call call{alpha, a, b, beta, c, d, first_stream(streams, stream_count)};
    Context& context = context_of(handle);
    const auto planned = load<Plan>(plan, "plan");
    const Product product = translate(planned, call);
    context.on_stream(call.stream, [&](const Turn& turn) {
      if (!turn.is_captured()) turn.verdicts.report_captured();  // the vendors' search waits, so this one may
      if (d == nullptr || (d != c && d != planned.attributes.gate)) run(turn, planned.sparse, product, workspace);
    });
  });
}
