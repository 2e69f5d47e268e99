// Matmul descriptors and plans.
#include "compat/plan.hpp"

#include "compat/dialect.hpp"

namespace lacuna::compat {
namespace {

// It points at the descriptors, since callers may still give them a batch.
struct Matmul {
  static constexpr Kind kind = matmul_kind;
  const hipsparseLtMatDescriptor_t* a;
  const hipsparseLtMatDescriptor_t* b;
  const hipsparseLtMatDescriptor_t* c;
  const hipsparseLtMatDescriptor_t* d;
  hipsparseOperation_t op_a;
  hipsparseOperation_t op_b;
  Attributes attributes;
};

void check_shape(const Matrix& matrix, const char* name, int64_t rows, int64_t cols) {
  if (matrix.rows != rows || matrix.cols != cols) {
    fail(LACUNA_INVALID_SIZE, name, " is ", matrix.rows, " x ", matrix.cols, ", but must be ", rows, " x ", cols);
  }
}

Plan resolve(const Matmul& matmul) {
  const Matrix a = load<Matrix>(matmul.a, "A's descriptor").after(matmul.op_a);
  const Matrix b = load<Matrix>(matmul.b, "B's descriptor").after(matmul.op_b);
  const auto c = load<Matrix>(matmul.c, "C's descriptor");
  const auto d = load<Matrix>(matmul.d, "D's descriptor");
  if (a.structured == b.structured) fail(LACUNA_NOT_SUPPORTED, "exactly one of A and B must be structured");
  if (c.structured || d.structured) fail(LACUNA_INVALID_VALUE, "C and D must be dense");
  check_shape(b, "op(B)", a.cols, b.cols);
  check_shape(c, "C", a.rows, b.cols);
  check_shape(d, "D", a.rows, b.cols);
  Attributes attributes = matmul.attributes;
  if (attributes.gate != nullptr && attributes.gate_matrix) {
    check_shape(*attributes.gate_matrix, "the gate", a.rows, b.cols);
    if (b.structured) attributes.gate_matrix = attributes.gate_matrix->transposed();
  }
  if (a.structured) return {a, b, c, d, false, attributes};
  return {b.transposed(), a.transposed(), c.transposed(), d.transposed(), true, attributes};
}

// Lacuna checks the types of an empty product too, and runs nothing.
void check_types(Context& context, const Plan& plan) {
  context.on_stream(nullptr, [&](const Turn& turn) {
    multiply(turn.handle, lacuna_2_4_shape(plan.sparse.type, 0, 0), lacuna_row_major(nullptr, plan.dense.type, 0, 0, 0),
             lacuna_row_major(nullptr, plan.d.type, 0, 0, 0), nullptr);
  });
}

// The pointer and the descriptor may be set in either order, so only a plan can miss one.
int32_t gate_batch_count(const Attributes& attributes) {
  if (attributes.gate == nullptr) return 1;
  if (!attributes.gate_matrix) fail(LACUNA_INVALID_VALUE, "the gate has a pointer, but no descriptor");
  return attributes.gate_matrix->batch_count;
}

void check_batches(const Plan& plan) {
  for (const int32_t count :
       {plan.sparse.batch_count, plan.dense.batch_count, plan.c.batch_count, gate_batch_count(plan.attributes)}) {
    if (count != 1 && count != plan.d.batch_count) {
      fail(LACUNA_INVALID_SIZE, "an input's batch count is ", count, ", but must be 1 or D's, which is ",
           plan.d.batch_count);
    }
  }
}

}  // namespace

Plan plan_of(const hipsparseLtMatmulDescriptor_t* matmul) { return resolve(load<Matmul>(matmul, "matmul")); }

}  // namespace lacuna::compat

using namespace lacuna;
using namespace lacuna::compat;

hipsparseStatus_t hipsparseLtMatmulDescriptorInit(
    const hipsparseLtHandle_t* handle, hipsparseLtMatmulDescriptor_t* matmul, hipsparseOperation_t op_a,
    hipsparseOperation_t op_b, const hipsparseLtMatDescriptor_t* a, const hipsparseLtMatDescriptor_t* b,
    const hipsparseLtMatDescriptor_t* c, const hipsparseLtMatDescriptor_t* d, hipsparseLtComputetype_t compute_type) {
  return guarded([&] {
    Context& context = context_of(handle);
    if (static_cast<unsigned>(compute_type) >= dialect.compute_types) {
      fail(LACUNA_INVALID_VALUE, "compute_type is ", +compute_type, ", which is no compute type");
    }
    Matmul described{a, b, c, d, op_a, op_b, {}};
    const Plan plan = resolve(described);
    check_types(context, plan);
    described.attributes.bias_type = dialect.bias_type(plan.sparse.type, plan.c.type);
    store(matmul, described, "matmul");
  });
}

hipsparseStatus_t hipsparseLtMatmulDescSetAttribute(const hipsparseLtHandle_t* handle,
                                                    hipsparseLtMatmulDescriptor_t* matmul,
                                                    hipsparseLtMatmulDescAttribute_t attribute, const void* data,
                                                    size_t bytes) {
  return guarded([&] {
    context_of(handle);
    auto changed = load<Matmul>(matmul, "matmul");
    changed.attributes.set(attribute, data, bytes);
    store(matmul, changed, "matmul");
  });
}

hipsparseStatus_t hipsparseLtMatmulDescGetAttribute(const hipsparseLtHandle_t* handle,
                                                    const hipsparseLtMatmulDescriptor_t* matmul,
                                                    hipsparseLtMatmulDescAttribute_t attribute, void* data,
                                                    size_t bytes) {
  return guarded([&] {
    context_of(handle);
    load<Matmul>(matmul, "matmul").attributes.get(attribute, data, bytes);
  });
}

hipsparseStatus_t hipsparseLtMatmulPlanInit(const hipsparseLtHandle_t* handle, hipsparseLtMatmulPlan_t* plan,
                                            const hipsparseLtMatmulDescriptor_t* matmul,
                                            const hipsparseLtMatmulAlgSelection_t* selection) {
  return guarded([&] {
    context_of(handle);
    load<Selection>(selection, "selection");
    const Plan planned = plan_of(matmul);
    check_batches(planned);
    store(plan, planned, "plan");
  });
}

hipsparseStatus_t hipsparseLtMatmulPlanDestroy(const hipsparseLtMatmulPlan_t* plan) {
  return guarded([&] { erase(plan, "plan"); });
}

hipsparseStatus_t hipsparseLtMatmulGetWorkspace(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                                size_t* bytes) {
  return guarded([&] {
    const size_t reordered_bytes = load<Plan>(plan, "plan").sparse.reordered_bytes();
    *present(bytes, "bytes") = kernel_workspace_bytes(context_of(handle).is_host()) + reordered_bytes;
  });
}
