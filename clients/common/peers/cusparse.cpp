// cuSPARSE's CSR and blocked-ELL products, and its SDDMM.
#include <cusparse.h>

#include <string>
#include <vector>

#include "common/peers/algorithms.hpp"
#include "common/peers/gpu_runtime.hpp"
#include "common/peers/libraries.hpp"
#include "common/peers/readings.hpp"

namespace lacuna::clients::peers {
namespace {

constexpr cusparseOperation_t as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

// It calls a size or a layout that an algorithm does not take an invalid value.
void check(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  const std::string message = std::string(call) + ": " + cusparseGetErrorString(status);
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED || status == CUSPARSE_STATUS_INVALID_VALUE ||
      status == CUSPARSE_STATUS_ARCH_MISMATCH) {
    throw Refusal(message);
  }
  gpu::clear_last_error();
  throw std::runtime_error(message);
}

using SparseDescriptor = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;
using DenseDescriptor = Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;
using VectorDescriptor = Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;

void describe_csr(SparseDescriptor& descriptor, const SparseCopies& a, const PeerProduct& product, size_t copy) {
  const lacuna_dense& shape = product.copies[copy].a;
  check(cusparseCreateCsr(descriptor.out(), shape.rows, shape.cols, a.entries(), a.offsets(copy), a.indices(copy),
                          a.values(copy), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                          gpu::data_type(shape.type)),
        "cusparseCreateCsr");
}

void describe_blocked_ell(SparseDescriptor& descriptor, const SparseCopies& a, const PeerProduct& product,
                          size_t copy) {
  const lacuna_dense& shape = product.copies[copy].a;
  check(cusparseCreateBlockedEll(descriptor.out(), shape.rows, shape.cols, product.block, a.entries() / shape.rows,
                                 a.indices(copy), a.values(copy), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                 gpu::data_type(shape.type)),
        "cusparseCreateBlockedEll");
}

void describe(DenseDescriptor& descriptor, const lacuna_dense& view, Order order) {
  check(cusparseCreateDnMat(descriptor.out(), view.rows, view.cols, leading_dimension(view, order), view.data,
                            gpu::data_type(view.type),
                            order == Order::row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL),
        "cusparseCreateDnMat");
}

cusparseOperation_t operation_on_b(const Reading& reading) {
  if (reading.b_conjugated) return CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
  return reading.b_transposed ? CUSPARSE_OPERATION_TRANSPOSE : as_it_is;
}

// One algorithm on one copy of the operands. A's descriptor remembers its preprocessing, so none is shared.
class MatrixProduct {
 public:
  MatrixProduct(Device& device, const SparseCopies& a, const PeerProduct& product, size_t copy, cusparseHandle_t handle,
                cusparseSpMMAlg_t algorithm, const Reading& reading)
      : scalars_(product, scalar_type(product.copies[copy])),
        handle_(handle),
        algorithm_(algorithm),
        b_operation_(operation_on_b(reading)),
        compute_type_(gpu::data_type(scalar_type(product.copies[copy]))) {
    const PeerOperands& operands = product.copies[copy];
    const bool blocked = algorithm == CUSPARSE_SPMM_BLOCKED_ELL_ALG1;
    (blocked ? describe_blocked_ell : describe_csr)(a_, a, product, copy);
    describe(b_, reading.stored_b(operands), reading.b_order);
    describe(d_, operands.d, reading.d_order);
    size_t bytes = 0;
    check(call(cusparseSpMM_bufferSize, &bytes), "cusparseSpMM_bufferSize");
    buffer_ = device.allocate(static_cast<int64_t>(bytes) + 1);
    if (!blocked) check(call(cusparseSpMM_preprocess, buffer_.get()), "cusparseSpMM_preprocess");
  }

  void launch() const { check(call(cusparseSpMM, buffer_.get()), "cusparseSpMM"); }

 private:
  template <class Function, class Last>
  cusparseStatus_t call(Function function, Last last) const {
    return function(handle_, as_it_is, b_operation_, scalars_.alpha(), a_.get(), b_.get(), scalars_.beta(), d_.get(),
                    compute_type_, algorithm_, last);
  }

  Scalars scalars_;
  cusparseHandle_t handle_;
  cusparseSpMMAlg_t algorithm_;
  cusparseOperation_t b_operation_;
  cudaDataType compute_type_;
  Buffer buffer_;
  SparseDescriptor a_;
  DenseDescriptor b_;
  DenseDescriptor d_;
};

class VectorProduct {
 public:
  VectorProduct(Device& device, const SparseCopies& a, const PeerProduct& product, size_t copy, cusparseHandle_t handle,
                cusparseSpMVAlg_t algorithm)
      : scalars_(product, scalar_type(product.copies[copy])),
        handle_(handle),
        algorithm_(algorithm),
        compute_type_(gpu::data_type(scalar_type(product.copies[copy]))) {
    const lacuna_dense& x = product.copies[copy].b;
    const lacuna_dense& y = product.copies[copy].d;
    describe_csr(a_, a, product, copy);
    check(cusparseCreateDnVec(x_.out(), x.rows, x.data, gpu::data_type(x.type)), "cusparseCreateDnVec");
    check(cusparseCreateDnVec(y_.out(), y.rows, y.data, gpu::data_type(y.type)), "cusparseCreateDnVec");
    size_t bytes = 0;
    check(call(cusparseSpMV_bufferSize, &bytes), "cusparseSpMV_bufferSize");
    buffer_ = device.allocate(static_cast<int64_t>(bytes) + 1);
#if CUSPARSE_VERSION >= 12300
    check(call(cusparseSpMV_preprocess, buffer_.get()), "cusparseSpMV_preprocess");
#endif
  }

  void launch() const { check(call(cusparseSpMV, buffer_.get()), "cusparseSpMV"); }

 private:
  template <class Function, class Last>
  cusparseStatus_t call(Function function, Last last) const {
    return function(handle_, as_it_is, scalars_.alpha(), a_.get(), x_.get(), scalars_.beta(), y_.get(), compute_type_,
                    algorithm_, last);
  }

  Scalars scalars_;
  cusparseHandle_t handle_;
  cusparseSpMVAlg_t algorithm_;
  cudaDataType compute_type_;
  Buffer buffer_;
  SparseDescriptor a_;
  VectorDescriptor x_;
  VectorDescriptor y_;
};

class SampledProduct {
 public:
  SampledProduct(Device& device, const SparseCopies& pattern, const PeerProduct& product, size_t copy,
                 cusparseHandle_t handle, const SddmmReading& reading)
      : scalars_(product, scalar_type(product.copies[copy])),
        handle_(handle),
        reading_(reading),
        compute_type_(gpu::data_type(scalar_type(product.copies[copy]))) {
    const auto& [a, b, values] = product.copies[copy];
    describe(a_, reading.a.stored(a), reading.a.order);
    describe(b_, reading.b.stored(b), reading.b.order);
    check(cusparseCreateCsr(values_.out(), a.rows, b.cols, pattern.entries(), pattern.offsets(copy),
                            pattern.indices(copy), values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, gpu::data_type(values.type)),
          "cusparseCreateCsr");
    size_t bytes = 0;
    check(call(cusparseSDDMM_bufferSize, &bytes), "cusparseSDDMM_bufferSize");
    buffer_ = device.allocate(static_cast<int64_t>(bytes) + 1);
    check(call(cusparseSDDMM_preprocess, buffer_.get()), "cusparseSDDMM_preprocess");
  }

  void launch() const { check(call(cusparseSDDMM, buffer_.get()), "cusparseSDDMM"); }

 private:
  template <class Function, class Last>
  cusparseStatus_t call(Function function, Last last) const {
    const auto operation = [](FactorReading factor) {
      return factor.transposed ? CUSPARSE_OPERATION_TRANSPOSE : as_it_is;
    };
    return function(handle_, operation(reading_.a), operation(reading_.b), scalars_.alpha(), a_.get(), b_.get(),
                    scalars_.beta(), values_.get(), compute_type_, CUSPARSE_SDDMM_ALG_DEFAULT, last);
  }

  Scalars scalars_;
  cusparseHandle_t handle_;
  SddmmReading reading_;
  cudaDataType compute_type_;
  Buffer buffer_;
  DenseDescriptor a_;
  DenseDescriptor b_;
  SparseDescriptor values_;
};

class Cusparse final : public Peer {
 public:
  explicit Cusparse(Device& device) : device_(&device) {
    check(cusparseCreate(handle_.out()), "cusparseCreate");
    check(cusparseSetStream(handle_.get(), stream_of<gpu::Stream>(device)), "cusparseSetStream");
  }

  [[nodiscard]] std::string name() const override { return "cusparse"; }
  [[nodiscard]] Format reads() const override { return Format::csr; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    if (!has_indices(product.format)) throw Refusal("it is run on CSR and blocked-ELL only");
    Algorithms algorithms(*device_, product);
    // Its blocked product would round f32 to TF32.
    if (product.format == Format::blocked_ell && product.copies.front().a.type != LACUNA_F32) {
      offer_blocked_ell(algorithms, product);
    }
    // Blocks that fill a matrix instruction leave CSR far behind.
    if (algorithms.empty() || product.block < 16) offer_csr(algorithms, product);
    return algorithms.launches();
  }

  std::vector<Launch> prepare_sddmm(const PeerProduct& product) override {
    return sddmm_launches<SampledProduct>(*device_, product, handle_.get());
  }

 private:
  void offer_blocked_ell(Algorithms& algorithms, const PeerProduct& product) const {
    const auto a = SparseCopies::blocked_ell(*device_, product);
    if (!a) return;
    for (const Reading& reading : readings(product.copies.front())) {
      algorithms.offer<MatrixProduct>(a, handle_.get(), CUSPARSE_SPMM_BLOCKED_ELL_ALG1, reading);
    }
  }

  void offer_csr(Algorithms& algorithms, const PeerProduct& product) const {
    const auto a = SparseCopies::csr(*device_, product);
    for (const Reading& reading : readings(product.copies.front())) {
      for (const auto algorithm : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
        algorithms.offer<MatrixProduct>(a, handle_.get(), algorithm, reading);
      }
    }
    if (!is_vector_product(product.copies.front())) return;
    for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
      algorithms.offer<VectorProduct>(a, handle_.get(), algorithm);
    }
  }

  Device* device_;
  Owned<cusparseHandle_t, cusparseDestroy> handle_;
};

}  // namespace

std::unique_ptr<Peer> make_cusparse(Device& device) { return std::make_unique<Cusparse>(device); }

}  // namespace lacuna::clients::peers
