// The dense product on AMD.
#include <rocblas/rocblas.h>

#include <string>

#include "common/peers/column_major.hpp"
#include "common/peers/gpu_runtime.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers {
namespace {

void check(rocblas_status status, const char* call) {
  gpu::clear_last_error();
  if (status == rocblas_status_success) return;
  const std::string message = std::string(call) + ": " + rocblas_status_to_string(status);
  if (status == rocblas_status_not_implemented || status == rocblas_status_arch_mismatch) throw Refusal(message);
  throw std::runtime_error(message);
}

rocblas_operation operation(const BlasMatrix& matrix) {
  if (matrix.conjugated) return rocblas_operation_conjugate_transpose;
  return matrix.transposed ? rocblas_operation_transpose : rocblas_operation_none;
}

rocblas_datatype data_type(lacuna_type type) {
  switch (type) {
    case LACUNA_F16:
      return rocblas_datatype_f16_r;
    case LACUNA_BF16:
      return rocblas_datatype_bf16_r;
    case LACUNA_F32:
      return rocblas_datatype_f32_r;
    case LACUNA_F64:
      return rocblas_datatype_f64_r;
    case LACUNA_COMPLEX_F32:
      return rocblas_datatype_f32_c;
    case LACUNA_COMPLEX_F64:
      return rocblas_datatype_f64_c;
    case LACUNA_I8:
      return rocblas_datatype_i8_r;
    case LACUNA_I32:
      return rocblas_datatype_i32_r;
    default:
      throw Refusal(std::string("it is not run in ") + lacuna_type_name(type));
  }
}

class Rocblas final : public Peer {
 public:
  explicit Rocblas(Device& device) : workspace_(device.allocate(workspace_bytes)) {
    check(rocblas_create_handle(handle_.out()), "rocblas_create_handle");
    check(rocblas_set_stream(handle_.get(), stream_of<gpu::Stream>(device)), "rocblas_set_stream");
    // Left to itself it would allocate during a product, which a graph cannot capture.
    check(rocblas_set_workspace(handle_.get(), workspace_.get(), workspace_bytes), "rocblas_set_workspace");
  }

  [[nodiscard]] std::string name() const override { return "rocblas"; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    const PeerOperands& first = product.copies.front();
    const lacuna_type compute = first.a.type == LACUNA_I8 ? LACUNA_I32 : scalar_type(first);
    const Scalars scalars(product, compute);
    std::vector<Launch> launches{[this, &product, compute, scalars](size_t copy) {
      gemm(as_column_major(product.copies[copy]), compute, scalars);
    }};
    add_sgemv(launches, product, scalars, [this](const BlasMatrix& a, auto... arguments) {
      check(rocblas_sgemv(handle_.get(), operation(a), arguments...), "rocblas_sgemv");
    });
    return launches;
  }

 private:
  void gemm(const BlasGemm& call, lacuna_type compute, const Scalars& scalars) const {
    const auto& [a, b, d, m, n, k, batch] = call;
    check(rocblas_gemm_strided_batched_ex(handle_.get(), operation(a), operation(b), m, n, k, scalars.alpha(), a.data,
                                          data_type(a.type), a.ld, a.batch_stride, b.data, data_type(b.type), b.ld,
                                          b.batch_stride, scalars.beta(), d.data, data_type(d.type), d.ld,
                                          d.batch_stride, d.data, data_type(d.type), d.ld, d.batch_stride, batch,
                                          data_type(compute), rocblas_gemm_algo_standard, 0, rocblas_gemm_flags_none),
          "rocblas_gemm_strided_batched_ex");
  }

  Buffer workspace_;
  Owned<rocblas_handle, rocblas_destroy_handle> handle_;
};

}  // namespace

std::unique_ptr<Peer> make_rocblas(Device& device) { return std::make_unique<Rocblas>(device); }

}  // namespace lacuna::clients::peers
