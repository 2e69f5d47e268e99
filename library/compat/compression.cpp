// Pruning, checking and compressing. Each call comes in two forms, which differ in how they find the matrix.
#include <algorithm>

#include "compat/elementwise.hpp"
#include "compat/plan.hpp"

using namespace lacuna;
using namespace lacuna::compat;

namespace {

Matrix structured(const hipsparseLtMatDescriptor_t* descriptor) {
  const auto matrix = load<Matrix>(descriptor, "matrix");
  if (!matrix.structured) fail(LACUNA_NOT_SUPPORTED, "matrix is dense, but must be structured");
  return matrix;
}

// With K along its rows, as in a plan.
Matrix oriented(const hipsparseLtMatDescriptor_t* descriptor, int is_a, hipsparseOperation_t op) {
  const Matrix operand = structured(descriptor).after(op);
  return is_a != 0 ? operand : operand.transposed();
}

lacuna_prune rule_of(hipsparseLtPruneAlg_t rule) {
  if (rule == HIPSPARSELT_PRUNE_SPMMA_TILE) return LACUNA_PRUNE_TILE;
  if (rule == HIPSPARSELT_PRUNE_SPMMA_STRIP) return LACUNA_PRUNE_STRIP;
  fail(LACUNA_INVALID_VALUE, "rule is ", +rule, ", but must be TILE or STRIP");
}

void prune(Context& context, const Matrix& matrix, const void* dense, void* pruned, hipsparseLtPruneAlg_t rule,
           hipStream_t stream) {
  const lacuna_dense from = matrix.stored_view(dense);
  const lacuna_dense to = matrix.stored_view(pruned);
  context.on_stream(stream,
                    [&](const Turn& turn) { succeed(lacuna_2_4_prune(turn.handle, &from, rule_of(rule), &to)); });
}

// Lacuna's stream-ordered check stores an index of 8 bytes, which does not fit the caller's int. So this one waits.
void judge(Context& context, const Matrix& matrix, const void* dense, int* verdict, hipStream_t stream) {
  present(verdict, "verdict");
  const lacuna_dense view = matrix.stored_view(dense);
  context.on_stream(stream, [&](const Turn& turn) {
    if (turn.is_captured()) fail(LACUNA_NOT_SUPPORTED, "PruneCheck waits for the stream, so a graph cannot capture it");
    turn.verdicts.report_captured();
    const lacuna_status status = lacuna_2_4_check(turn.handle, &view, nullptr);
    const int is_bad = status == LACUNA_NOT_2_4 ? 1 : 0;
    if (is_bad == 0) succeed(status);
    succeed(lacuna_copy(turn.handle, verdict, &is_bad, sizeof is_bad));
  });
}

void report_sizes(size_t compressed_bytes, size_t* bytes, size_t* scratch_bytes) {
  present(bytes, "bytes");
  *present(scratch_bytes, "scratch_bytes") = 0;
  *bytes = compressed_bytes;
}

// With a verdict to fill, the device checks the matrix and leaves the buffer as it is if a group is bad. Without one
// the matrix is known to be 2:4, and the strip rule drops nothing from it.
void write_compressed(const Turn& turn, const Matrix& matrix, const void* dense, const lacuna_2_4& stored,
                      int64_t* verdict) {
  const lacuna_dense view = matrix.stored_view(dense);
  const lacuna_prune rule = verdict == nullptr ? LACUNA_PRUNE_STRIP : LACUNA_PRUNE_NONE;
  const Scratch reordered(turn, matrix.reordered_bytes());
  if (reordered.get() == nullptr) {
    succeed(lacuna_2_4_compress(turn.handle, &view, rule, &stored, verdict));
    return;
  }
  lacuna_2_4 arrays = stored;
  arrays.values = reordered.get();
  // The last copy runs whatever the verdict, so after a bad one it must bring the earlier values back.
  if (verdict != nullptr) copy_elements(turn.handle, values_by_column(stored), values_by_row(arrays));
  succeed(lacuna_2_4_compress(turn.handle, &view, rule, &arrays, verdict));
  copy_elements(turn.handle, values_by_row(arrays), values_by_column(stored));
}

void compress(Context& context, const Matrix& matrix, const void* dense, void* compressed, hipStream_t stream) {
  const lacuna_2_4 stored = matrix.compressed(compressed);
  if (compressed == dense && matrix.compressed_bytes() > 0) {
    fail(LACUNA_INVALID_VALUE, "compressed is dense, but compressing cannot work in place");
  }
  context.on_stream(stream, [&](const Turn& turn) {
    if (turn.is_captured()) {
      Verdicts::Slot* const slot = turn.verdicts.reserve(matrix);
      write_compressed(turn, matrix, dense, stored, &slot->latest);
      turn.verdicts.latch(slot);
    } else {
      turn.verdicts.report_captured();
      turn.verdicts.require_2_4(matrix, dense);
      write_compressed(turn, matrix, dense, stored, nullptr);
    }
  });
}

}  // namespace

hipsparseStatus_t hipsparseLtSpMMAPrune(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulDescriptor_t* matmul,
                                        const void* dense, void* pruned, hipsparseLtPruneAlg_t rule,
                                        hipStream_t stream) {
  return guarded([&] { prune(context_of(handle), plan_of(matmul).sparse, dense, pruned, rule, stream); });
}

hipsparseStatus_t hipsparseLtSpMMAPrune2(const hipsparseLtHandle_t* handle, const hipsparseLtMatDescriptor_t* matrix,
                                         int is_a, hipsparseOperation_t op, const void* dense, void* pruned,
                                         hipsparseLtPruneAlg_t rule, hipStream_t stream) {
  return guarded([&] { prune(context_of(handle), oriented(matrix, is_a, op), dense, pruned, rule, stream); });
}

hipsparseStatus_t hipsparseLtSpMMAPruneCheck(const hipsparseLtHandle_t* handle,
                                             const hipsparseLtMatmulDescriptor_t* matmul, const void* dense,
                                             int* verdict, hipStream_t stream) {
  return guarded([&] { judge(context_of(handle), plan_of(matmul).sparse, dense, verdict, stream); });
}

hipsparseStatus_t hipsparseLtSpMMAPruneCheck2(const hipsparseLtHandle_t* handle,
                                              const hipsparseLtMatDescriptor_t* matrix, int is_a,
                                              hipsparseOperation_t op, const void* dense, int* verdict,
                                              hipStream_t stream) {
  return guarded([&] { judge(context_of(handle), oriented(matrix, is_a, op), dense, verdict, stream); });
}

hipsparseStatus_t hipsparseLtSpMMACompressedSize(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                                 size_t* bytes, size_t* scratch_bytes) {
  return guarded([&] {
    context_of(handle);
    report_sizes(load<Plan>(plan, "plan").sparse.compressed_bytes(), bytes, scratch_bytes);
  });
}

// Which axis is K is not yet known. It makes no difference when both are multiples of 8.
hipsparseStatus_t hipsparseLtSpMMACompressedSize2(const hipsparseLtHandle_t* handle,
                                                  const hipsparseLtMatDescriptor_t* matrix, size_t* bytes,
                                                  size_t* scratch_bytes) {
  return guarded([&] {
    context_of(handle);
    const Matrix described = structured(matrix);
    report_sizes(std::max(described.compressed_bytes(), described.transposed().compressed_bytes()), bytes,
                 scratch_bytes);
  });
}

hipsparseStatus_t hipsparseLtSpMMACompress(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                           const void* dense, void* compressed, void* /*scratch*/, hipStream_t stream) {
  return guarded([&] { compress(context_of(handle), load<Plan>(plan, "plan").sparse, dense, compressed, stream); });
}

hipsparseStatus_t hipsparseLtSpMMACompress2(const hipsparseLtHandle_t* handle, const hipsparseLtMatDescriptor_t* matrix,
                                            int is_a, hipsparseOperation_t op, const void* dense, void* compressed,
                                            void* /*scratch*/, hipStream_t stream) {
  return guarded([&] { compress(context_of(handle), oriented(matrix, is_a, op), dense, compressed, stream); });
}
