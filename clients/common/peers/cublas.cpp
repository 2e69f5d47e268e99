// The dense product on NVIDIA: cuBLAS's own choice, and the first candidates of cuBLASLt.
#include <string>

#include "common/numbers.hpp"
#include "common/peers/blas_lt.hpp"

namespace lacuna::clients::peers {
namespace {

using blas::check;
using blas::operation;

class Cublas final : public Peer {
 public:
  explicit Cublas(Device& device)
      : stream_(stream_of<gpu::Stream>(device)),
        workspace_(device.allocate(workspace_bytes)),
        lt_(stream_, workspace_.get(), workspace_bytes) {
    check(cublasCreate(handle_.out()), "cublasCreate");
    check(cublasSetStream(handle_.get(), stream_), "cublasSetStream");  // first, since it resets the workspace
    check(cublasSetWorkspace(handle_.get(), workspace_.get(), workspace_bytes), "cublasSetWorkspace");
  }

  [[nodiscard]] std::string name() const override { return "cublas"; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    const PeerOperands& first = product.copies.front();
    const Scalars scalars(product, scalar_type(first));
    if (element_bytes(first.a.type) == 1) return lt_.launches(product, scalar_type(first));
    std::vector<Launch> launches = lt_launches(product);
    launches.emplace_back(
        [this, &product, scalars](size_t copy) { gemm(as_column_major(product.copies[copy]), scalars); });
    add_sgemv(launches, product, scalars, [this](const BlasMatrix& a, auto... arguments) {
      check(cublasSgemv(handle_.get(), operation(a), arguments...), "cublasSgemv");
    });
    return launches;
  }

 private:
  // cuBLASLt proposes its candidates for aligned addresses. cuBLAS takes what it does not.
  [[nodiscard]] std::vector<Launch> lt_launches(const PeerProduct& product) const {
    const PeerOperands& first = product.copies.front();
    for (const void* data : {first.a.data, first.b.data, first.d.data}) {
      if (reinterpret_cast<uintptr_t>(data) % 16 != 0) return {};
    }
    try {
      return lt_.launches(product, scalar_type(first));
    } catch (const Refusal&) {
      return {};
    }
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

  gpu::Stream stream_;
  Buffer workspace_;
  blas::Lt lt_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
};

}  // namespace

std::unique_ptr<Peer> make_cublas(Device& device) { return std::make_unique<Cublas>(device); }

}  // namespace lacuna::clients::peers
