// The vendors' 2:4 products. cuSPARSELt and hipSPARSELt differ only in their prefixes.
#ifdef LACUNA_BACKEND_NVIDIA
#include <cusparseLt.h>
#define SPARSE(name) cusparse##name
#define SPARSE_CONSTANT(name) CUSPARSE##name
#define SPARSE_COMPUTE(name) CUSPARSE_COMPUTE_##name
#else
// hipsparselt.h includes hip_fp8.h, which g++ cannot compile. It uses nothing of it, so this guard keeps it out.
#define HIP_INCLUDE_HIP_HIP_FP8_H
#include <hipsparselt/hipsparselt.h>
#define SPARSE(name) hipsparse##name
#define SPARSE_CONSTANT(name) HIPSPARSE##name
#define SPARSE_COMPUTE(name) HIPSPARSELT_COMPUTE_##name
#endif

#include <algorithm>
#include <optional>
#include <string>

#include "common/copies.hpp"
#include "common/peers/column_major.hpp"
#include "common/peers/gpu_runtime.hpp"
#include "common/peers/libraries.hpp"

namespace lacuna::clients::peers {
namespace {

using Status = SPARSE(Status_t);

constexpr uint32_t alignment = 16;
constexpr auto row_order = SPARSE_CONSTANT(_ORDER_ROW);

std::string explained(Status status, const char* call) {
  if (status == SPARSE_CONSTANT(_STATUS_INVALID_VALUE)) return std::string(call) + ": invalid value";
  if (status == SPARSE_CONSTANT(_STATUS_NOT_SUPPORTED)) return std::string(call) + ": not supported";
  return std::string(call) + ": status " + std::to_string(static_cast<int>(status));
}

// While a product is being described, any complaint means that the library does not offer it.
void accept(Status status, const char* call) {
  gpu::clear_last_error();
  if (status != SPARSE_CONSTANT(_STATUS_SUCCESS)) throw Refusal(explained(status, call));
}

void check(Status status, const char* call) {
  gpu::clear_last_error();
  if (status == SPARSE_CONSTANT(_STATUS_NOT_SUPPORTED)) throw Refusal(explained(status, call));
  if (status != SPARSE_CONSTANT(_STATUS_SUCCESS)) throw std::runtime_error(explained(status, call));
}

// The library's objects live in the caller's memory and point at each other, so they never move.
template <class Object, auto destroy>
class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() {
    if (initialised_) static_cast<void>(destroy(&object_));
  }

  Object* get() { return &object_; }
  void initialised_by(Status status, const char* call) {
    accept(status, call);
    initialised_ = true;
  }

 private:
  alignas(64) Object object_{};
  bool initialised_ = false;
};

void destroy_selection([[maybe_unused]] SPARSE(LtMatmulAlgSelection_t) * selection) {
#if defined(CUSPARSELT_VERSION) && CUSPARSELT_VERSION >= 800
  cusparseLtMatmulAlgSelectionDestroy(selection);
#endif
}

using LibraryHandle = Pinned<SPARSE(LtHandle_t), SPARSE(LtDestroy)>;
using Descriptor = Pinned<SPARSE(LtMatDescriptor_t), SPARSE(LtMatDescriptorDestroy)>;
using Selection = Pinned<SPARSE(LtMatmulAlgSelection_t), destroy_selection>;
using Plan = Pinned<SPARSE(LtMatmulPlan_t), SPARSE(LtMatmulPlanDestroy)>;

// Inputs are described in row order as they are stored, and the operation undoes a transposition.
lacuna_dense as_stored(const lacuna_dense& view) { return is_row_major(view) ? view : lacuna_transposed(view); }

auto operation(const lacuna_dense& view) {
  return is_row_major(view) ? SPARSE_CONSTANT(_OPERATION_NON_TRANSPOSE) : SPARSE_CONSTANT(_OPERATION_TRANSPOSE);
}

class Multiplication {
 public:
  Multiplication(Device& device, SPARSE(LtHandle_t) * handle, const PeerProduct& product, Algorithm algorithm)
      : device_(&device), handle_(handle), product_(&product), stream_(stream_of<gpu::Stream>(device)) {
    describe(product.copies.front());
    if (algorithm == Algorithm::searched) let_search_recompress();
    selection_.initialised_by(
        SPARSE(LtMatmulAlgSelectionInit)(handle_, selection_.get(), &matmul_, SPARSE_CONSTANT(LT_MATMUL_ALG_DEFAULT)),
        "AlgSelectionInit");
    plan_.initialised_by(SPARSE(LtMatmulPlanInit)(handle_, plan_.get(), &matmul_, selection_.get()), "MatmulPlanInit");
    compress();
    reserve_workspace();
    if (algorithm == Algorithm::searched) {
      check(call(SPARSE(LtMatmulSearch), 0), "MatmulSearch");
      device.synchronize();
      reserve_workspace();
    }
    // Only now, since the search may have rewritten the first.
    copies_.emplace(device, compressed_.get(), compressed_bytes_, product.copies.size());
  }

  void launch(size_t copy) { check(call(SPARSE(LtMatmul), copy), "Matmul"); }

 private:
  void describe(const PeerOperands& operands) {
    const lacuna_dense a = as_stored(operands.a);
    const lacuna_dense b = as_stored(operands.b);
    const lacuna_dense& d = operands.d;
    a_.initialised_by(
        SPARSE(LtStructuredDescriptorInit)(handle_, a_.get(), a.rows, a.cols, a.row_stride, alignment,
                                           gpu::data_type(a.type), row_order, SPARSE_CONSTANT(LT_SPARSITY_50_PERCENT)),
        "describing A");
    b_.initialised_by(SPARSE(LtDenseDescriptorInit)(handle_, b_.get(), b.rows, b.cols, b.row_stride, alignment,
                                                    gpu::data_type(b.type), row_order),
                      "describing B");
    d_.initialised_by(SPARSE(LtDenseDescriptorInit)(handle_, d_.get(), d.rows, d.cols, as_stored(d).row_stride,
                                                    alignment, gpu::data_type(d.type),
                                                    is_row_major(d) ? row_order : SPARSE_CONSTANT(_ORDER_COL)),
                      "describing D");
    if (d.batch_count > 1) {
      set_batch(a_, a, narrowed(d.batch_count));
      set_batch(b_, b, narrowed(d.batch_count));
      set_batch(d_, d, narrowed(d.batch_count));
    }
    accept(SPARSE(LtMatmulDescriptorInit)(handle_, &matmul_, operation(operands.a), operation(operands.b), a_.get(),
                                          b_.get(), d_.get(), d_.get(),
                                          a.type == LACUNA_I8 ? SPARSE_COMPUTE(32I) : SPARSE_COMPUTE(32F)),
           "MatmulDescriptorInit");
  }

  void set_batch(Descriptor& matrix, const lacuna_dense& view, int count) {
    const int64_t stride = view.batch_count > 1 ? view.batch_stride : 0;
    accept(
        SPARSE(LtMatDescSetAttribute)(handle_, matrix.get(), SPARSE_CONSTANT(LT_MAT_NUM_BATCHES), &count, sizeof count),
        "setting the batch count");
    accept(SPARSE(LtMatDescSetAttribute)(handle_, matrix.get(), SPARSE_CONSTANT(LT_MAT_BATCH_STRIDE), &stride,
                                         sizeof stride),
           "setting the batch stride");
  }

  // Given the dense A, cuSPARSELt's search also tries kernels that want it compressed in another way.
  void let_search_recompress() {
#ifdef LACUNA_BACKEND_NVIDIA
    const void* const dense = product_->copies.front().a.data;
    check(cusparseLtMatmulDescSetAttribute(handle_, &matmul_, CUSPARSELT_MATMUL_SPARSE_MAT_POINTER,
                                           static_cast<const void*>(&dense), sizeof dense),
          "naming the dense A");
#endif
  }

  void compress() {
    size_t compressed_bytes = 0;
    size_t scratch_bytes = 0;
    check(SPARSE(LtSpMMACompressedSize)(handle_, plan_.get(), &compressed_bytes, &scratch_bytes),
          "SpMMACompressedSize");
    compressed_bytes_ = static_cast<int64_t>((compressed_bytes + 1023) / 1024 * 1024);
    compressed_ = device_->allocate(compressed_bytes_);
    scratch_ = device_->allocate(static_cast<int64_t>(scratch_bytes));
    check(SPARSE(LtSpMMACompress)(handle_, plan_.get(), product_->copies.front().a.data, compressed(0), scratch_.get(),
                                  stream_),
          "SpMMACompress");
    device_->synchronize();
  }

  // Never little, since the search tries kernels that need more than the plan's.
  void reserve_workspace() {
    size_t needed = 0;
    check(SPARSE(LtMatmulGetWorkspace)(handle_, plan_.get(), &needed), "MatmulGetWorkspace");
    workspace_.reset();
    workspace_ = device_->allocate(std::max(static_cast<int64_t>(needed), workspace_bytes));
  }

  [[nodiscard]] void* compressed(size_t copy) const { return copies_ ? copies_->at(copy) : compressed_.get(); }

  // The product and its search take the same arguments.
  template <class Function>
  Status call(Function function, size_t copy) {
    const PeerOperands& operands = product_->copies[copy];
    const Scalars scalars(*product_, LACUNA_F32);
    return function(handle_, plan_.get(), scalars.alpha(), compressed(copy), operands.b.data, scalars.beta(),
                    operands.d.data, operands.d.data, workspace_.get(), &stream_, 1);
  }

  Descriptor a_;
  Descriptor b_;
  Descriptor d_;
  alignas(64) SPARSE(LtMatmulDescriptor_t) matmul_{};
  Selection selection_;
  Plan plan_;
  Device* device_;
  SPARSE(LtHandle_t) * handle_;
  const PeerProduct* product_;
  gpu::Stream stream_;
  Buffer workspace_;
  Buffer compressed_;
  Buffer scratch_;
  int64_t compressed_bytes_ = 0;
  std::optional<Copies> copies_;
};

class SparseLt final : public Peer {
 public:
  SparseLt(Device& device, Algorithm algorithm) : device_(&device), algorithm_(algorithm) {
    // On a GPU that the library does not serve, it refuses every row.
    try {
      handle_.initialised_by(SPARSE(LtInit)(handle_.get()), "Init");
    } catch (const Refusal& refusal) {
      unavailable_ = refusal.what();
    }
  }

  [[nodiscard]] std::string name() const override {
    return algorithm_ == Algorithm::searched ? LACUNA_SPARSELT_NAME "_searched" : LACUNA_SPARSELT_NAME "_default";
  }
  [[nodiscard]] OperandTypes types_for(const OperandTypes& asked) const override {
    return in_native_fp8(*device_, asked);
  }
  [[nodiscard]] Format reads() const override { return Format::structured; }

  std::vector<Launch> prepare(const PeerProduct& product) override {
    if (unavailable_) throw Refusal(*unavailable_);
    if (product.format != Format::structured) throw Refusal("A is not 2:4");
    if (product.copies.front().a.type == LACUNA_F32) throw Refusal("in f32 it means 1:2 and TF32");
    if (element_bytes(product.copies.front().a.type) > 4) throw Refusal("it has no f64 or complex types");
    const auto multiplication = std::make_shared<Multiplication>(*device_, handle_.get(), product, algorithm_);
    return {[multiplication](size_t copy) { multiplication->launch(copy); }};
  }

 private:
  LibraryHandle handle_;
  Device* device_;
  Algorithm algorithm_;
  std::optional<std::string> unavailable_;
};

}  // namespace

std::unique_ptr<Peer> make_sparselt(Device& device, Algorithm algorithm) {
  return std::make_unique<SparseLt>(device, algorithm);
}

}  // namespace lacuna::clients::peers
