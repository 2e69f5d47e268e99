// The dense product through cuBLASLt or hipBLASLt, which differ only in their prefixes.
#pragma once

#ifdef LACUNA_BACKEND_NVIDIA
#include <cublasLt.h>
#include <cublas_v2.h>
#define LACUNA_BLAS(name) cublas##name
#define LACUNA_BLAS_CONSTANT(name) CUBLAS##name
#else
#include <hipblaslt/hipblaslt.h>
#define LACUNA_BLAS(name) hipblas##name
#define LACUNA_BLAS_CONSTANT(name) HIPBLAS##name
#endif

#include <memory>
#include <string>
#include <vector>

#include "common/peers/column_major.hpp"
#include "common/peers/gpu_runtime.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers::blas {

using Status = LACUNA_BLAS(Status_t);

inline std::string status_text(Status status) {
#ifdef LACUNA_BACKEND_NVIDIA
  return cublasGetStatusString(status);
#else
  // The function that names a status is in hipBLAS, which is another library.
  return "hipblasStatus_t " + std::to_string(static_cast<int>(status));
#endif
}

inline void check(Status status, const char* call) {
  gpu::clear_last_error();
  if (status == LACUNA_BLAS_CONSTANT(_STATUS_SUCCESS)) return;
  const std::string message = std::string(call) + ": " + status_text(status);
  if (status == LACUNA_BLAS_CONSTANT(_STATUS_NOT_SUPPORTED) || status == LACUNA_BLAS_CONSTANT(_STATUS_ARCH_MISMATCH)) {
    throw Refusal(message);
  }
  throw std::runtime_error(message);
}

inline LACUNA_BLAS(Operation_t) operation(const BlasMatrix& matrix) {
  if (matrix.conjugated) return LACUNA_BLAS_CONSTANT(_OP_C);
  return matrix.transposed ? LACUNA_BLAS_CONSTANT(_OP_T) : LACUNA_BLAS_CONSTANT(_OP_N);
}

// The descriptors of one product, which hold no address and so serve every copy.
class LtPlan {
 public:
  LtPlan(const BlasGemm& gemm, lacuna_type scalars) {
    auto compute =
        real_type(gemm.a.type) == LACUNA_F64 ? LACUNA_BLAS_CONSTANT(_COMPUTE_64F) : LACUNA_BLAS_CONSTANT(_COMPUTE_32F);
    if (gemm.a.type == LACUNA_I8) compute = LACUNA_BLAS_CONSTANT(_COMPUTE_32I);
    check(LACUNA_BLAS(LtMatmulDescCreate)(matmul.out(), compute, gpu::data_type(scalars)), "LtMatmulDescCreate");
    set_operation(LACUNA_BLAS_CONSTANT(LT_MATMUL_DESC_TRANSA), operation(gemm.a));
    set_operation(LACUNA_BLAS_CONSTANT(LT_MATMUL_DESC_TRANSB), operation(gemm.b));
    describe(a, gemm.a, gemm.batch);
    describe(b, gemm.b, gemm.batch);
    describe(d, gemm.d, gemm.batch);
  }

  using Layout = Owned<LACUNA_BLAS(LtMatrixLayout_t), LACUNA_BLAS(LtMatrixLayoutDestroy)>;
  Owned<LACUNA_BLAS(LtMatmulDesc_t), LACUNA_BLAS(LtMatmulDescDestroy)> matmul;
  Layout a;
  Layout b;
  Layout d;

 private:
  void set_operation(LACUNA_BLAS(LtMatmulDescAttributes_t) operand, int32_t value) const {
    check(LACUNA_BLAS(LtMatmulDescSetAttribute)(matmul.get(), operand, &value, sizeof value),
          "setting a transposition");
  }

  static void describe(Layout& layout, const BlasMatrix& matrix, int32_t batch) {
    check(LACUNA_BLAS(LtMatrixLayoutCreate)(layout.out(), gpu::data_type(matrix.type), matrix.stored_rows,
                                            matrix.stored_cols, matrix.ld),
          "LtMatrixLayoutCreate");
    if (batch == 1) return;
    check(LACUNA_BLAS(LtMatrixLayoutSetAttribute)(layout.get(), LACUNA_BLAS_CONSTANT(LT_MATRIX_LAYOUT_BATCH_COUNT),
                                                  &batch, sizeof batch),
          "setting the batch count");
    check(LACUNA_BLAS(LtMatrixLayoutSetAttribute)(layout.get(),
                                                  LACUNA_BLAS_CONSTANT(LT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET),
                                                  &matrix.batch_stride, sizeof matrix.batch_stride),
          "setting the batch stride");
  }
};

class Lt {
 public:
  Lt(gpu::Stream stream, void* workspace, uint64_t bytes) : stream_(stream), workspace_(workspace), bytes_(bytes) {
    check(LACUNA_BLAS(LtCreate)(handle_.out()), "LtCreate");
  }

  // A launch for each of the library's first candidates. Alpha and beta are handed over in the type `scalars`.
  [[nodiscard]] std::vector<Launch> launches(const PeerProduct& product, lacuna_type scalars) const {
    const auto plan = std::make_shared<const LtPlan>(as_column_major(product.copies.front()), scalars);
    std::vector<Launch> found;
    for (const Candidate& candidate : first_candidates(*plan)) {
      found.emplace_back([this, plan, &product, factors = Scalars(product, scalars), candidate](size_t copy) {
        multiply(*plan, candidate, as_column_major(product.copies[copy]), factors);
      });
    }
    return found;
  }

 private:
  using Candidate = LACUNA_BLAS(LtMatmulHeuristicResult_t);

  [[nodiscard]] std::vector<Candidate> first_candidates(const LtPlan& plan) const {
    constexpr int wanted = 8;
    Owned<LACUNA_BLAS(LtMatmulPreference_t), LACUNA_BLAS(LtMatmulPreferenceDestroy)> preference;
    check(LACUNA_BLAS(LtMatmulPreferenceCreate)(preference.out()), "LtMatmulPreferenceCreate");
    check(LACUNA_BLAS(LtMatmulPreferenceSetAttribute)(
              preference.get(), LACUNA_BLAS_CONSTANT(LT_MATMUL_PREF_MAX_WORKSPACE_BYTES), &bytes_, sizeof bytes_),
          "setting the workspace");
    std::vector<Candidate> candidates(wanted);
    int found = 0;
    const Status status = LACUNA_BLAS(LtMatmulAlgoGetHeuristic)(handle_.get(), plan.matmul.get(), plan.a.get(),
                                                                plan.b.get(), plan.d.get(), plan.d.get(),
                                                                preference.get(), wanted, candidates.data(), &found);
    gpu::clear_last_error();
    if (status != LACUNA_BLAS_CONSTANT(_STATUS_SUCCESS) || found < 1) throw Refusal("it has no algorithm for it");
    candidates.resize(found);
    return candidates;
  }

  void multiply(const LtPlan& plan, const Candidate& candidate, const BlasGemm& call, const Scalars& scalars) const {
    check(LACUNA_BLAS(LtMatmul)(handle_.get(), plan.matmul.get(), scalars.alpha(), call.a.data, plan.a.get(),
                                call.b.data, plan.b.get(), scalars.beta(), call.d.data, plan.d.get(), call.d.data,
                                plan.d.get(), &candidate.algo, workspace_, bytes_, stream_),
          "LtMatmul");
  }

  gpu::Stream stream_;
  void* workspace_;
  uint64_t bytes_;
  Owned<LACUNA_BLAS(LtHandle_t), LACUNA_BLAS(LtDestroy)> handle_;
};

}  // namespace lacuna::clients::peers::blas
