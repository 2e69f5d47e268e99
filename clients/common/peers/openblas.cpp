// OpenBLAS's sgemm, on as many threads as the handle has.
#include <cblas.h>

#include "common/numbers.hpp"
#include "common/peers/column_major.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers {
namespace {

CBLAS_TRANSPOSE operation(const BlasMatrix& matrix) { return matrix.transposed ? CblasTrans : CblasNoTrans; }

float* item_of(const BlasMatrix& matrix, int item) {
  return static_cast<float*>(matrix.data) + (item * matrix.batch_stride);
}

class OpenBlas final : public Peer {
 public:
  explicit OpenBlas(const Device& device) { openblas_set_num_threads(narrowed(device.info().compute_units)); }

  [[nodiscard]] std::string name() const override { return "openblas"; }
  [[nodiscard]] bool widens(lacuna_type input) const override { return element_bytes(input) < 4; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    const PeerOperands& first = product.copies.front();
    if (first.a.type != LACUNA_F32 || first.d.type != LACUNA_F32) throw Refusal("sgemm computes in f32");
    return {[&product](size_t copy) {
      const auto [a, b, d, m, n, k, batch] = as_column_major(product.copies[copy]);
      for (int item = 0; item < batch; ++item) {
        cblas_sgemm(CblasColMajor, operation(a), operation(b), m, n, k, product.alpha, item_of(a, item), a.ld,
                    item_of(b, item), b.ld, 0, item_of(d, item), d.ld);
      }
    }};
  }
};

}  // namespace

std::unique_ptr<Peer> make_openblas(Device& device) { return std::make_unique<OpenBlas>(device); }

}  // namespace lacuna::clients::peers
