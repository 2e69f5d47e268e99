// rocSPARSE's CSR, BSR and blocked-ELL products, and its SDDMM. Its CSR product also runs on 2:4 matrices, since that
// is what an AMD GPU that hipSPARSELt does not serve is left with.
#include <rocsparse/rocsparse.h>

#include <array>
#include <string>

#include "common/peers/algorithms.hpp"
#include "common/peers/gpu_runtime.hpp"
#include "common/peers/libraries.hpp"
#include "common/peers/readings.hpp"

// ROCm 6.4 has 304, 7.0 has 400, 7.1 has 401 and 7.2 has 402.
#define LACUNA_ROCSPARSE_VERSION ((ROCSPARSE_VERSION_MAJOR * 100) + ROCSPARSE_VERSION_MINOR)

namespace lacuna::clients::peers {
namespace {

constexpr bool has_f16_inputs = LACUNA_ROCSPARSE_VERSION >= 400;
constexpr bool has_bf16_inputs = LACUNA_ROCSPARSE_VERSION >= 401;
constexpr bool has_16_bit_outputs = LACUNA_ROCSPARSE_VERSION >= 404;
// Before, the blocked-ELL product accepted int8 but read it in D's type, past the end of the arrays.
constexpr bool has_mixed_blocked_ell = LACUNA_ROCSPARSE_VERSION >= 400;
constexpr bool has_slot_major_ell = LACUNA_ROCSPARSE_VERSION < 500;

// From 4.0 on it calls a combination of types that a format lacks an invalid value.
void check(rocsparse_status status, const char* call) {
  gpu::clear_last_error();
  if (status == rocsparse_status_success) return;
  const std::string message = std::string(call) + ": " + rocsparse_get_status_name(status);
  if (status == rocsparse_status_not_implemented || status == rocsparse_status_invalid_value ||
      status == rocsparse_status_arch_mismatch) {
    throw Refusal(message);
  }
  throw std::runtime_error(message);
}

rocsparse_datatype data_type(lacuna_type type) {
  switch (type) {
#if LACUNA_ROCSPARSE_VERSION >= 400
    case LACUNA_F16:
      return rocsparse_datatype_f16_r;
#endif
#if LACUNA_ROCSPARSE_VERSION >= 401
    case LACUNA_BF16:
      return rocsparse_datatype_bf16_r;
#endif
    case LACUNA_F32:
      return rocsparse_datatype_f32_r;
    case LACUNA_F64:
      return rocsparse_datatype_f64_r;
    case LACUNA_COMPLEX_F32:
      return rocsparse_datatype_f32_c;
    case LACUNA_COMPLEX_F64:
      return rocsparse_datatype_f64_c;
    case LACUNA_I8:
      return rocsparse_datatype_i8_r;
    case LACUNA_I32:
      return rocsparse_datatype_i32_r;
    default:
      throw Refusal(std::string("it is not run in ") + lacuna_type_name(type));
  }
}

using SparseDescriptor = Owned<rocsparse_spmat_descr, rocsparse_destroy_spmat_descr>;
using DenseDescriptor = Owned<rocsparse_dnmat_descr, rocsparse_destroy_dnmat_descr>;
using VectorDescriptor = Owned<rocsparse_dnvec_descr, rocsparse_destroy_dnvec_descr>;

constexpr rocsparse_indextype index_type = rocsparse_indextype_i32;

void describe_csr(SparseDescriptor& descriptor, const SparseCopies& a, const PeerProduct& product, size_t copy) {
  const lacuna_dense& shape = product.copies[copy].a;
  check(rocsparse_create_csr_descr(descriptor.out(), shape.rows, shape.cols, a.entries(), a.offsets(copy),
                                   a.indices(copy), a.values(copy), index_type, index_type, rocsparse_index_base_zero,
                                   data_type(shape.type)),
        "rocsparse_create_csr_descr");
}

// BSR's sizes count blocks, and blocked-ELL's count elements.
void describe_blocks(SparseDescriptor& descriptor, const SparseCopies& a, const PeerProduct& product, size_t copy,
                     rocsparse_spmm_alg algorithm, Order in_block) {
  const lacuna_dense& shape = product.copies[copy].a;
  const int64_t side = product.block;
  const auto direction = in_block == Order::row_major ? rocsparse_direction_row : rocsparse_direction_column;
  if (algorithm == rocsparse_spmm_alg_bsr) {
    check(rocsparse_create_bsr_descr(descriptor.out(), shape.rows / side, shape.cols / side, a.entries() / side / side,
                                     direction, side, a.offsets(copy), a.indices(copy), a.values(copy), index_type,
                                     index_type, rocsparse_index_base_zero, data_type(shape.type)),
          "rocsparse_create_bsr_descr");
    return;
  }
  check(rocsparse_create_bell_descr(descriptor.out(), shape.rows, shape.cols, direction, side, a.entries() / shape.rows,
                                    a.indices(copy), a.values(copy), index_type, rocsparse_index_base_zero,
                                    data_type(shape.type)),
        "rocsparse_create_bell_descr");
}

void describe(DenseDescriptor& descriptor, const lacuna_dense& view, Order order) {
  check(rocsparse_create_dnmat_descr(descriptor.out(), view.rows, view.cols, leading_dimension(view, order), view.data,
                                     data_type(view.type),
                                     order == Order::row_major ? rocsparse_order_row : rocsparse_order_column),
        "rocsparse_create_dnmat_descr");
}

// What every call of one product on one copy takes. A's descriptor remembers its preprocessing, so none is shared.
class Product {
 protected:
  Product(const PeerProduct& product, rocsparse_handle handle)
      : scalars_(product, scalar_type(product.copies.front())),
        handle_(handle),
        compute_type_(data_type(scalar_type(product.copies.front()))) {}

  void allocate_buffer(Device& device) { buffer_ = device.allocate(static_cast<int64_t>(buffer_bytes_) + 1); }

  Scalars scalars_;
  rocsparse_handle handle_;
  rocsparse_datatype compute_type_;
  Buffer buffer_;
  size_t buffer_bytes_ = 0;
  SparseDescriptor a_;
};

class MatrixProduct : Product {
 public:
  MatrixProduct(Device& device, const SparseCopies& a, const PeerProduct& product, size_t copy, rocsparse_handle handle,
                rocsparse_spmm_alg algorithm, const Reading& reading, Order in_block)
      : Product(product, handle),
        algorithm_(algorithm),
        b_operation_(reading.b_conjugated ? rocsparse_operation_conjugate_transpose : rocsparse_operation_none) {
    if (algorithm == rocsparse_spmm_alg_bsr || algorithm == rocsparse_spmm_alg_bell) {
      describe_blocks(a_, a, product, copy, algorithm, in_block);
    } else {
      describe_csr(a_, a, product, copy);
    }
    describe(b_, reading.stored_b(product.copies[copy]), reading.b_order);
    describe(d_, product.copies[copy].d, reading.d_order);
    run(rocsparse_spmm_stage_buffer_size);
    allocate_buffer(device);
    run(rocsparse_spmm_stage_preprocess);
  }

  void launch() { run(rocsparse_spmm_stage_compute); }

 private:
  void run(rocsparse_spmm_stage stage) {
    check(rocsparse_spmm(handle_, rocsparse_operation_none, b_operation_, scalars_.alpha(), a_.get(), b_.get(),
                         scalars_.beta(), d_.get(), compute_type_, algorithm_, stage, &buffer_bytes_, buffer_.get()),
          "rocsparse_spmm");
  }

  rocsparse_spmm_alg algorithm_;
  rocsparse_operation b_operation_;
  DenseDescriptor b_;
  DenseDescriptor d_;
};

constexpr std::array vector_algorithms{
    rocsparse_spmv_alg_csr_adaptive,
    rocsparse_spmv_alg_csr_lrb,
#if LACUNA_ROCSPARSE_VERSION >= 400
    rocsparse_spmv_alg_csr_rowsplit,
#else
    rocsparse_spmv_alg_csr_stream,
#endif
#if LACUNA_ROCSPARSE_VERSION >= 402
    rocsparse_spmv_alg_csr_nnzsplit,
#endif
};

class VectorProduct : Product {
 public:
  VectorProduct(Device& device, const SparseCopies& a, const PeerProduct& product, size_t copy, rocsparse_handle handle,
                rocsparse_spmv_alg algorithm)
      : Product(product, handle), algorithm_(algorithm) {
    const lacuna_dense& x = product.copies[copy].b;
    const lacuna_dense& y = product.copies[copy].d;
    describe_csr(a_, a, product, copy);
    check(rocsparse_create_dnvec_descr(x_.out(), x.rows, x.data, data_type(x.type)), "rocsparse_create_dnvec_descr");
    check(rocsparse_create_dnvec_descr(y_.out(), y.rows, y.data, data_type(y.type)), "rocsparse_create_dnvec_descr");
    preprocess(device);
  }

// Version 4 deprecates rocsparse_spmv for a call with a descriptor, and with a buffer for each stage.
#if LACUNA_ROCSPARSE_VERSION >= 400
  void launch() { run(rocsparse_v2_spmv_stage_compute); }

 private:
  void preprocess(Device& device) {
    check(rocsparse_create_spmv_descr(descriptor_.out()), "rocsparse_create_spmv_descr");
    set(rocsparse_spmv_input_alg, algorithm_);
    set(rocsparse_spmv_input_operation, rocsparse_operation_none);
    set(rocsparse_spmv_input_scalar_datatype, compute_type_);
    set(rocsparse_spmv_input_compute_datatype, compute_type_);
    reserve(device, rocsparse_v2_spmv_stage_analysis);
    run(rocsparse_v2_spmv_stage_analysis);
    device.synchronize();
    reserve(device, rocsparse_v2_spmv_stage_compute);
  }

  template <class Value>
  void set(rocsparse_spmv_input input, Value value) {
    check(rocsparse_spmv_set_input(handle_, descriptor_.get(), input, &value, sizeof value, nullptr),
          "rocsparse_spmv_set_input");
  }

  void reserve(Device& device, rocsparse_v2_spmv_stage stage) {
    check(rocsparse_v2_spmv_buffer_size(handle_, descriptor_.get(), a_.get(), x_.get(), y_.get(), stage, &buffer_bytes_,
                                        nullptr),
          "rocsparse_v2_spmv_buffer_size");
    allocate_buffer(device);
  }

  // It refuses a buffer whose size is 0.
  void run(rocsparse_v2_spmv_stage stage) {
    check(rocsparse_v2_spmv(handle_, descriptor_.get(), scalars_.alpha(), a_.get(), x_.get(), scalars_.beta(), y_.get(),
                            stage, buffer_bytes_, buffer_bytes_ == 0 ? nullptr : buffer_.get(), nullptr),
          "rocsparse_v2_spmv");
  }

  Owned<rocsparse_spmv_descr, rocsparse_destroy_spmv_descr> descriptor_;
#else
  void launch() { run(rocsparse_spmv_stage_compute); }

 private:
  void preprocess(Device& device) {
    run(rocsparse_spmv_stage_buffer_size);
    allocate_buffer(device);
    run(rocsparse_spmv_stage_preprocess);
  }

  void run(rocsparse_spmv_stage stage) {
    check(rocsparse_spmv(handle_, rocsparse_operation_none, scalars_.alpha(), a_.get(), x_.get(), scalars_.beta(),
                         y_.get(), compute_type_, algorithm_, stage, &buffer_bytes_, buffer_.get()),
          "rocsparse_spmv");
  }
#endif

  rocsparse_spmv_alg algorithm_;
  VectorDescriptor x_;
  VectorDescriptor y_;
};

// By its default algorithm. The other one makes the whole dense product, and cannot be captured in a graph.
class SampledProduct : Product {
 public:
  SampledProduct(Device& device, const SparseCopies& pattern, const PeerProduct& product, size_t copy,
                 rocsparse_handle handle, const SddmmReading& reading)
      : Product(product, handle), reading_(reading) {
    const auto& [left, right, values] = product.copies[copy];
    describe(left_, reading.a.stored(left), reading.a.order);
    describe(right_, reading.b.stored(right), reading.b.order);
    check(rocsparse_create_csr_descr(a_.out(), left.rows, right.cols, pattern.entries(), pattern.offsets(copy),
                                     pattern.indices(copy), values.data, index_type, index_type,
                                     rocsparse_index_base_zero, data_type(values.type)),
          "rocsparse_create_csr_descr");
    check(call(rocsparse_sddmm_buffer_size, &buffer_bytes_), "rocsparse_sddmm_buffer_size");
    allocate_buffer(device);
    check(call(rocsparse_sddmm_preprocess, buffer_.get()), "rocsparse_sddmm_preprocess");
  }

  void launch() { check(call(rocsparse_sddmm, buffer_.get()), "rocsparse_sddmm"); }

 private:
  template <class Function, class Last>
  rocsparse_status call(Function function, Last last) const {
    const auto operation = [](FactorReading factor) {
      return factor.transposed ? rocsparse_operation_transpose : rocsparse_operation_none;
    };
    return function(handle_, operation(reading_.a), operation(reading_.b), scalars_.alpha(), left_.get(), right_.get(),
                    scalars_.beta(), a_.get(), compute_type_, rocsparse_sddmm_alg_default, last);
  }

  SddmmReading reading_;
  DenseDescriptor left_;
  DenseDescriptor right_;
};

class Rocsparse final : public Peer {
 public:
  explicit Rocsparse(Device& device) : device_(&device) {
    check(rocsparse_create_handle(handle_.out()), "rocsparse_create_handle");
    check(rocsparse_set_stream(handle_.get(), stream_of<gpu::Stream>(device)), "rocsparse_set_stream");
  }

  [[nodiscard]] std::string name() const override { return "rocsparse"; }
  [[nodiscard]] Format reads() const override { return Format::csr; }

  // The narrowest that this version has.
  [[nodiscard]] OperandTypes types_for(const OperandTypes& asked) const override {
    if (element_bytes(asked.a) >= 4) return asked;
    if (asked.a == LACUNA_I8) return {LACUNA_I8, LACUNA_I8, asked.d == LACUNA_I32 ? LACUNA_I32 : LACUNA_F32};
    const lacuna_type input = is_fp8_type(asked.a) ? LACUNA_F16 : asked.a;
    const bool has_input = (input == LACUNA_F16 && has_f16_inputs) || (input == LACUNA_BF16 && has_bf16_inputs);
    if (!has_input) return all_f32;
    return {input, input, has_16_bit_outputs && asked.d == input ? input : LACUNA_F32};
  }

  // Its blocked products use no matrix instruction, so CSR may win at any block size.
  std::vector<Launch> prepare(const PeerProduct& product) override {
    if (product.format == Format::dense) throw Refusal("A is dense");
    Algorithms algorithms(*device_, product);
    offer_csr(algorithms, product);
    if (product.format == Format::blocked_ell) offer_blocks(algorithms, product);
    return algorithms.launches();
  }

  std::vector<Launch> prepare_sddmm(const PeerProduct& product) override {
    return sddmm_launches<SampledProduct>(*device_, product, handle_.get());
  }

 private:
  void offer(Algorithms& algorithms, const PeerProduct& product, const std::shared_ptr<const SparseCopies>& a,
             rocsparse_spmm_alg algorithm, Order in_block = Order::row_major) const {
    if (!a) return;
    for (const Reading& reading : readings(product.copies.front())) {
      // B's transpose in one order leads to the same kernel as B in the other.
      if (reading.b_transposed && !reading.b_conjugated) continue;
      // The BSR product cannot conjugate B, and does not say so when it is asked to.
      if (reading.b_conjugated && algorithm == rocsparse_spmm_alg_bsr) continue;
      algorithms.offer<MatrixProduct>(a, handle_.get(), algorithm, reading, in_block);
    }
  }

  void offer_csr(Algorithms& algorithms, const PeerProduct& product) const {
    const auto a = SparseCopies::csr(*device_, product);
    for (const rocsparse_spmm_alg algorithm :
         {rocsparse_spmm_alg_csr_row_split, rocsparse_spmm_alg_csr_nnz_split, rocsparse_spmm_alg_csr_merge_path}) {
      offer(algorithms, product, a, algorithm);
    }
    if (!is_vector_product(product.copies.front())) return;
    for (const rocsparse_spmv_alg algorithm : vector_algorithms)
      algorithms.offer<VectorProduct>(a, handle_.get(), algorithm);
  }

  void offer_blocks(Algorithms& algorithms, const PeerProduct& product) const {
    const PeerOperands& first = product.copies.front();
    const bool has_ell = has_mixed_blocked_ell || first.a.type == first.d.type;
    for (const Order in_block : {Order::row_major, Order::col_major}) {
      offer(algorithms, product, SparseCopies::bsr(*device_, product, in_block), rocsparse_spmm_alg_bsr, in_block);
      if (has_ell && has_slot_major_ell) {
        offer(algorithms, product, SparseCopies::slot_major_ell(*device_, product, in_block), rocsparse_spmm_alg_bell,
              in_block);
      }
    }
    if (!has_slot_major_ell)
      offer(algorithms, product, SparseCopies::blocked_ell(*device_, product), rocsparse_spmm_alg_bell);
  }

  Device* device_;
  Owned<rocsparse_handle, rocsparse_destroy_handle> handle_;
};

}  // namespace

std::unique_ptr<Peer> make_rocsparse(Device& device) { return std::make_unique<Rocsparse>(device); }

}  // namespace lacuna::clients::peers
