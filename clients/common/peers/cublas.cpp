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

cublasOperation_t operation(const BlasMatrix& matrix) {
  if (matrix.conjugated) return CUBLAS_OP_C;
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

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
  LtPlan(cublasLtHandle_t handle, const BlasGemm& gemm) {
    check(cublasLtMatmulDescCreate(matmul.out(), gemm.a.type == LACUNA_I8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F,
                                   gemm.d.type == LACUNA_I32 ? CUDA_R_32I : CUDA_R_32F),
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
    const PeerOperands& first = product.copies.front();
    const Scalars scalars(product, scalar_type(first));
    if (element_bytes(first.a.type) == 1) {
      const auto plan = std::make_shared<LtPlan>(lt_handle_.get(), as_column_major(first));
      return {[this, plan, &product, scalars](size_t copy) {
        matmul(*plan, as_column_major(product.copies[copy]), scalars);
      }};
    }
    std::vector<Launch> launches{
        [this, &product, scalars](size_t copy) { gemm(as_column_major(product.copies[copy]), scalars); }};
    if (is_sgemv(first)) {
      launches.emplace_back([this, &product, scalars](size_t copy) { gemv(as_sgemv(product.copies[copy]), scalars); });
    }
    return launches;
  }

 private:
  void gemv(const BlasGemv& call, const Scalars& scalars) const {
    const auto& [a, x, x_step, y, y_step] = call;
    check(cublasSgemv(handle_.get(), operation(a), a.stored_rows, a.stored_cols,
                      static_cast<const float*>(scalars.alpha()), static_cast<const float*>(a.data), a.ld, x, x_step,
                      static_cast<const float*>(scalars.beta()), y, y_step),
          "cublasSgemv");
  }

  void gemm(const BlasGemm& call, const Scalars& scalars) const {
    const auto& [a, b, d, m, n, k, batch] = call;
    const cublasComputeType_t compute = real_type(a.type) == LACUNA_F64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    if (batch == 1) {
      check(cublasGemmEx(handle_.get(), operation(a), operation(b), m, n, k, scalars.alpha(), a.data,
                         gpu::data_type(a.type), a.ld, b.data, gpu::data_type(b.type), b.ld, scalars.beta(), d.data,
                         gpu::data_type(d.type), d.ld, compute, CUBLAS_GEMM_DEFAULT),
            "cublasGemmEx");
      return;
    }
    check(cublasGemmStridedBatchedEx(handle_.get(), operation(a), operation(b), m, n, k, scalars.alpha(), a.data,
                                     gpu::data_type(a.type), a.ld, a.batch_stride, b.data, gpu::data_type(b.type), b.ld,
                                     b.batch_stride, scalars.beta(), d.data, gpu::data_type(d.type), d.ld,
                                     d.batch_stride, batch, compute, CUBLAS_GEMM_DEFAULT),
          "cublasGemmStridedBatchedEx");
  }

  void matmul(const LtPlan& plan, const BlasGemm& call, const Scalars& scalars) const {
    check(cublasLtMatmul(lt_handle_.get(), plan.matmul.get(), scalars.alpha(), call.a.data, plan.a.get(), call.b.data,
                         plan.b.get(), scalars.beta(), call.d.data, plan.d.get(), call.d.data, plan.d.get(),
                         &plan.heuristic.algo, workspace_.get(), workspace_bytes, stream_),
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
