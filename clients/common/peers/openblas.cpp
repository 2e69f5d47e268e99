// OpenBLAS's gemm and gemv, on as many threads as the handle has.
#include <cblas.h>

#include "common/blas_buffers.hpp"
#include "common/numbers.hpp"
#include "common/peers/column_major.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers {
namespace {

CBLAS_TRANSPOSE operation(const BlasMatrix& matrix) {
  if (matrix.conjugated) return CblasConjTrans;
  return matrix.transposed ? CblasTrans : CblasNoTrans;
}

template <class Element>
Element* item_of(const BlasMatrix& matrix, int item) {
  return static_cast<Element*>(matrix.data) + (item * matrix.batch_stride);
}

// The complex routines take their scalars by address.
template <class Element, class Routine>
Launch gemm(const PeerProduct& product, Routine routine) {
  return [&product, routine](size_t copy) {
    const auto call = [&](auto alpha, auto beta) {
      const auto [a, b, d, m, n, k, batch] = as_column_major(product.copies[copy]);
      for (int item = 0; item < batch; ++item) {
        routine(CblasColMajor, operation(a), operation(b), m, n, k, alpha, item_of<Element>(a, item), a.ld,
                item_of<Element>(b, item), b.ld, beta, item_of<Element>(d, item), d.ld);
      }
    };
    if constexpr (std::is_floating_point_v<Element>) {
      call(static_cast<Element>(product.alpha.real()), static_cast<Element>(product.beta.real()));
    } else {
      const Scalars scalars(product, product.copies[copy].a.type);
      call(scalars.alpha(), scalars.beta());
    }
  };
}

Launch gemv(const PeerProduct& product) {
  return [&product](size_t copy) {
    const auto [a, x, x_step, y, y_step] = as_sgemv(product.copies[copy]);
    cblas_sgemv(CblasColMajor, operation(a), a.stored_rows, a.stored_cols, static_cast<float>(product.alpha.real()),
                item_of<float>(a, 0), a.ld, x, x_step, static_cast<float>(product.beta.real()), y, y_step);
  };
}

class OpenBlas final : public Peer {
 public:
  explicit OpenBlas(const Device& device) {
    reserve_blas_buffers();
    openblas_set_num_threads(narrowed(device.info().compute_units));
  }

  [[nodiscard]] std::string name() const override { return "openblas"; }
  [[nodiscard]] OperandTypes types_for(const OperandTypes& asked) const override { return at_least_f32(asked); }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    const PeerOperands& first = product.copies.front();
    if (first.a.type == LACUNA_F64) return {gemm<double>(product, cblas_dgemm)};
    if (first.a.type == LACUNA_COMPLEX_F32) return {gemm<std::complex<float>>(product, cblas_cgemm)};
    if (first.a.type == LACUNA_COMPLEX_F64) return {gemm<Complex>(product, cblas_zgemm)};
    if (is_sgemv(first)) return {gemm<float>(product, cblas_sgemm), gemv(product)};
    return {gemm<float>(product, cblas_sgemm)};
  }
};

}  // namespace

std::unique_ptr<Peer> make_openblas(Device& device) { return std::make_unique<OpenBlas>(device); }

}  // namespace lacuna::clients::peers
