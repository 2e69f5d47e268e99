// The dense product on NVIDIA: cuBLAS, and cuBLASLt for the 8-bit types.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <string>

#include "common/numbers.hpp"
#include "common/peers/column_major.hpp"
#include "common/peers/gpu_runtime.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers {
namespace {

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = std::string(call) + ": " + cublasGetStatusString(status);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH) throw Refusal(message);
  throw std::runtime_error(message);
}

cublasOperation_t operation(const BlasMatrix& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

void describe(Layout& layout, const BlasMatrix& matrix, int32_t batch) {
  check(cublasLtMatrixLayoutCreate(layout.out(), gpu::data_type(matrix.type), matrix.stored_rows, matrix.stored_cols,
                                   matrix.ld),
        "cublasLtMatrixLayoutCreate");
  if (batch == 1) return;
  check(cublasLtMatrixLayoutSetAttribute(layout.get(), CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof batch),
        "setting the batch count");
  check(cublasLtMatrixLayoutSetAttribute(layout.get(), CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                         &matrix.batch_stride, sizeof matrix.batch_stride),
        "setting the batch stride");
}

struct LtPlan {
  LtPlan(cublasLtHandle_t handle, const BlasGemm& gemm) : integer_scalars(gemm.d.type == LACUNA_I32) {
    check(cublasLtMatmulDescCreate(matmul.out(), gemm.a.type == LACUNA_I8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F,
                                   integer_scalars ? CUDA_R_32I : CUDA_R_32F),
          "cublasLtMatmulDescCreate");
    set_operation(CUBLASLT_MATMUL_DESC_TRANSA, operation(gemm.a));
    set_operation(CUBLASLT_MATMUL_DESC_TRANSB, operation(gemm.b));
    describe(a, gemm.a, gemm.batch);
    describe(b, gemm.b, gemm.batch);
    describe(d, gemm.d, gemm.batch);

    Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference;
    check(cublasLtMatmulPreferenceCreate(preference.out()), "cublasLtMatmulPreferenceCreate");
    const uint64_t limit = workspace_bytes;
    check(cublasLtMatmulPreferenceSetAttribute(preference.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &limit,
                                               sizeof limit),
          "setting the workspace");
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(handle, matmul.get(), a.get(), b.get(), d.get(),
                                                                 d.get(), preference.get(), 1, &heuristic, &found);
    if (status != CUBLAS_STATUS_SUCCESS || found == 0) throw Refusal("cuBLASLt has no algorithm for it");
  }

  void set_operation(cublasLtMatmulDescAttributes_t operand, int32_t value) const {
    check(cublasLtMatmulDescSetAttribute(matmul.get(), operand, &value, sizeof value), "setting a transposition");
  }

  bool integer_scalars;
  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> matmul;
  Layout a;
  Layout b;
  Layout d;
  cublasLtMatmulHeuristicResult_t heuristic{};
};

class Cublas final : public Peer {
 public:
  explicit Cublas(Device& device)
      : stream_(stream_of<gpu::Stream>(device)), workspace_(device.allocate(workspace_bytes)) {
    check(cublasCreate(handle_.out()), "cublasCreate");
    check(cublasSetStream(handle_.get(), stream_), "cublasSetStream");  // first, since it resets the workspace
    check(cublasSetWorkspace(handle_.get(), workspace_.get(), workspace_bytes), "cublasSetWorkspace");
    check(cublasLtCreate(lt_handle_.out()), "cublasLtCreate");
  }

  [[nodiscard]] std::string name() const override { return "cublas"; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    if (element_bytes(product.copies.front().a.type) > 1) {
      return {[this, &product](size_t copy) { gemm(as_column_major(product.copies[copy]), product.alpha); }};
    }
    const auto plan = std::make_shared<LtPlan>(lt_handle_.get(), as_column_major(product.copies.front()));
    return {
        [this, plan, &product](size_t copy) { matmul(*plan, as_column_major(product.copies[copy]), product.alpha); }};
  }

 private:
  void gemm(const BlasGemm& call, float alpha) const {
    const auto& [a, b, d, m, n, k, batch] = call;
    const float beta = 0;
    if (batch == 1) {
      check(cublasGemmEx(handle_.get(), operation(a), operation(b), m, n, k, &alpha, a.data, gpu::data_type(a.type),
                         a.ld, b.data, gpu::data_type(b.type), b.ld, &beta, d.data, gpu::data_type(d.type), d.ld,
                         CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
      return;
    }
    check(cublasGemmStridedBatchedEx(handle_.get(), operation(a), operation(b), m, n, k, &alpha, a.data,
                                     gpu::data_type(a.type), a.ld, a.batch_stride, b.data, gpu::data_type(b.type), b.ld,
                                     b.batch_stride, &beta, d.data, gpu::data_type(d.type), d.ld, d.batch_stride, batch,
                                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "cublasGemmStridedBatchedEx");
  }

  void matmul(const LtPlan& plan, const BlasGemm& call, float alpha) const {
    const auto integer_alpha = static_cast<int32_t>(alpha);
    const int32_t beta = 0;  // the same bits as a float
    check(cublasLtMatmul(lt_handle_.get(), plan.matmul.get(),
                         plan.integer_scalars ? static_cast<const void*>(&integer_alpha) : &alpha, call.a.data,
                         plan.a.get(), call.b.data, plan.b.get(), &beta, call.d.data, plan.d.get(), call.d.data,
                         plan.d.get(), &plan.heuristic.algo, workspace_.get(), workspace_bytes, stream_),
          "cublasLtMatmul");
  }

  gpu::Stream stream_;
  Buffer workspace_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
  Owned<cublasLtHandle_t, cublasLtDestroy> lt_handle_;
};

}  // namespace

std::unique_ptr<Peer> make_cublas(Device& device) { return std::make_unique<Cublas>(device); }

}  // namespace lacuna::clients::peers
