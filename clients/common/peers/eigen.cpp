// Eigen's product of a row-major sparse matrix, on as many threads as the handle has.
#include <Eigen/SparseCore>

#include "common/peers/column_major.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers {
namespace {

template <int order>
auto dense_map(const lacuna_dense& view) {
  using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, order>;
  return Eigen::Map<Dense, 0, Eigen::OuterStride<>>(static_cast<float*>(view.data), view.rows, view.cols,
                                                    order == Eigen::RowMajor ? view.row_stride : view.col_stride);
}

// Eigen has a faster product for a type that is known to be one column.
auto vector_map(const lacuna_dense& view) {
  return Eigen::Map<Eigen::VectorXf>(static_cast<float*>(view.data), view.rows);
}

template <auto map>
Launch launch_of(const PeerProduct& product, const std::shared_ptr<const DeviceCsr>& csr) {
  return [&product, csr](size_t copy) {
    const lacuna_csr& arrays = csr->arrays;
    const Eigen::Map<const Eigen::SparseMatrix<float, Eigen::RowMajor>> a(
        arrays.rows, arrays.cols, arrays.entries, static_cast<const int32_t*>(arrays.offsets),
        static_cast<const int32_t*>(arrays.indices), static_cast<const float*>(arrays.values));
    map(product.copies[copy].d).noalias() = a * map(product.copies[copy].b);
  };
}

class EigenSparse final : public Peer {
 public:
  explicit EigenSparse(Device& device) : device_(&device) {
    Eigen::setNbThreads(narrowed(device.info().compute_units));
  }

  [[nodiscard]] std::string name() const override { return "eigen"; }
  [[nodiscard]] OperandTypes types_for(const OperandTypes& asked) const override { return at_least_f32(asked); }
  [[nodiscard]] Format reads() const override { return Format::csr; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    const PeerOperands& first = product.copies.front();
    if (!has_indices(product.format)) throw Refusal("it is run on CSR and blocked-ELL only");
    if (first.b.type != LACUNA_F32 || product.alpha != 1.0 || product.beta != 0.0) {
      throw Refusal("it is run in f32 only, without alpha or beta");
    }
    const auto csr = std::make_shared<const DeviceCsr>(*device_, *product.csr, LACUNA_F32);
    if (csr->arrays.index_type != LACUNA_INDEX_I32) throw Refusal("a size does not fit 32 bits");
    std::vector<Launch> launches;  // a single column is in both orders
    if (is_row_major(first.b) && is_row_major(first.d)) {
      launches.push_back(launch_of<dense_map<Eigen::RowMajor>>(product, csr));
    }
    if (is_column_major(first.b) && is_column_major(first.d)) {
      launches.push_back(launch_of<dense_map<Eigen::ColMajor>>(product, csr));
    }
    if (first.b.cols == 1 && first.b.row_stride == 1 && first.d.row_stride == 1) {
      launches.push_back(launch_of<vector_map>(product, csr));
    }
    if (launches.empty()) throw Refusal("it is run with B and D in one order");
    return launches;
  }

 private:
  Device* device_;
};

}  // namespace

std::unique_ptr<Peer> make_eigen(Device& device) { return std::make_unique<EigenSparse>(device); }

}  // namespace lacuna::clients::peers
