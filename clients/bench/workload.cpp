#include "bench/workload.hpp"

#include <algorithm>
#include <utility>

#include "bench/cases.hpp"
#include "bench/silence.hpp"

namespace lacuna::clients::bench {
namespace {

int64_t array_span(const lacuna_2_4& arrays, int64_t batch_stride, int64_t row_stride, int64_t row_length) {
  return ((arrays.batch_count - 1) * batch_stride) + ((arrays.rows - 1) * row_stride) + row_length;
}

lacuna_dense packed_layout(const lacuna_dense& view, lacuna_type type, bool row_major) {
  const lacuna_dense layout = row_major ? lacuna_row_major(nullptr, type, view.rows, view.cols, view.cols)
                                        : lacuna_col_major(nullptr, type, view.rows, view.cols, view.rows);
  return lacuna_batched(layout, view.batch_count, view.rows * view.cols);
}

lacuna_dense widened_layout(const lacuna_dense& view) { return packed_layout(view, LACUNA_F32, view.col_stride == 1); }

Matrix uploaded_as_f32(Device& device, const lacuna_dense& view) {
  const Matrix wide = host_matrix(device, widened_layout(view));
  const lacuna_dense lines = view.col_stride == 1 ? view : lacuna_transposed(view);
#pragma omp parallel
  {
    std::vector<double> values(lines.cols);
#pragma omp for
    for (int64_t line = 0; line < lines.batch_count * lines.rows; ++line) {
      load_run(lines.type, address(lines, line / lines.rows, line % lines.rows, 0), lines.col_stride, lines.cols,
               values.data());
      std::ranges::copy(values, static_cast<float*>(wide.view.data) + (line * lines.cols));
    }
  }
  return copy_to_device(device, wide);
}

Matrix uploaded_as_rows_of_bytes(Device& device, const lacuna_dense& view) {
  const Matrix turned = host_matrix(device, packed_layout(view, view.type, true));
#pragma omp parallel for
  for (int64_t line = 0; line < view.batch_count * view.rows; ++line) {
    const std::byte* const from = address(view, line / view.rows, line % view.rows, 0);
    std::byte* const to = static_cast<std::byte*>(turned.view.data) + (line * view.cols);
    for (int64_t col = 0; col < view.cols; ++col) to[col] = from[col * view.col_stride];
  }
  return copy_to_device(device, turned);
}

PeerProduct peer_product(const Case& product, size_t copies, const PeerOperands& first, const Copies& a,
                         const Copies& b, const Copies& d) {
  PeerProduct result{.copies = {},
                     .alpha = {product.alpha, product.alpha_imag},
                     .beta = {product.beta, product.beta_imag},
                     .format = product.format,
                     .block = product.block};
  for (size_t i = 0; i < copies; ++i) {
    result.copies.push_back({.a = a.moved(first.a, i), .b = b.moved(first.b, i), .d = d.moved(first.d, i)});
  }
  return result;
}

}  // namespace

Workload::Workload(Device& device, Timer& timer, const Case& product, bool verify)
    : device_(&device),
      timer_(&timer),
      copies_(timer.copies(bytes_moved(product))),
      host_(device, product),
      first_(device, host_),
      b_(device, first_.b.view, copies_),
      d_(device, first_.d.view(), copies_) {
  if (host_.product.format == Format::dense) {
    a_memory_.emplace_back(device, first_.pruned_a.view, copies_);
  } else if (host_.product.format == Format::structured && !host_.product.optimize) {
    copy_2_4_arrays();
  } else {
    while (a_.size() + 1 < copies_) a_.push_back(sparse_a(device, host_));
  }
  if (verify) expected_.emplace(expected_result(device, host_));
}

void Workload::copy_2_4_arrays() {
  lacuna_2_4 arrays = lacuna_empty_2_4();
  require_success(lacuna_sparse_get_2_4(first_.a.get(), &arrays));
  const int64_t values =
      array_span(arrays, arrays.values_batch_stride, arrays.values_row_stride, (arrays.cols + 3) / 4 * 2);
  const int64_t positions =
      array_span(arrays, arrays.positions_batch_stride, arrays.positions_row_stride, (arrays.cols + 7) / 8);
  a_memory_.emplace_back(*device_, arrays.values, values * element_bytes(arrays.type), copies_);
  a_memory_.emplace_back(*device_, arrays.positions, positions, copies_);
  for (size_t copy = 1; copy < copies_; ++copy) {
    arrays.values = a_memory_[0].at(copy);
    arrays.positions = static_cast<uint8_t*>(a_memory_[1].at(copy));
    lacuna_sparse wrapped = nullptr;
    require_success(lacuna_sparse_wrap_2_4(device_->handle(), &arrays, &wrapped));
    a_.emplace_back(wrapped);
  }
}

void Workload::multiply(size_t copy) const {
  const lacuna_dense b = b_.moved(first_.b.view, copy);
  const lacuna_dense d = d_.moved(first_.d.view(), copy);
  lacuna_epilogue epilogue = first_.extras.epilogue(host_.product);
  if (host_.product.in_place) epilogue.c = &d;
  if (first_.a) {
    require_success(lacuna_spmm(device_->handle(), (copy == 0 ? first_.a : a_[copy - 1]).get(), &b, &d, &epilogue));
    return;
  }
  const lacuna_dense a = a_memory_[0].moved(first_.pruned_a.view, copy);
  require_success(lacuna_gemm(device_->handle(), &a, &b, &d, &epilogue));
}

std::optional<double> Workload::setup_ms() const {
  if (first_.a && host_.product.optimize) {
    const Stopwatch watch;
    optimize(*device_, first_.a, host_.product);
    return watch.microseconds() * 1e-3;
  }
  if (host_.product.format != Format::structured) return std::nullopt;
  lacuna_sparse sparse = nullptr;
  const Stopwatch watch;
  require_success(lacuna_sparse_from_dense(device_->handle(), &first_.pruned_a.view, LACUNA_FORMAT_2_4,
                                           host_.product.prune, &sparse));
  const Sparse owner(sparse);
  return watch.microseconds() * 1e-3;
}

Workload::PeerSide& Workload::native_side() {
  if (native_) return *native_;
  PeerSide side;
  // The peers' 8-bit kernels read A only along K. Turning it is one-time work, like our own compression.
  const bool turn =
      host_.pruned_a.buffer && element_bytes(host_.product.a_type) == 1 && host_.pruned_a.view.col_stride != 1;
  if (turn) side.a = uploaded_as_rows_of_bytes(*device_, host_.pruned_a.view);
  const PeerOperands first{.a = turn ? side.a.view : first_.pruned_a.view, .b = first_.b.view, .d = first_.d.view()};
  side.product =
      peer_product(host_.product, copies_, first, side.memory.emplace_back(*device_, first.a, copies_), b_, d_);
  return native_.emplace(std::move(side));
}

Workload::PeerSide& Workload::widened_side() {
  if (widened_) return *widened_;
  PeerSide side;
  side.a.view = widened_layout(host_.pruned_a.view);
  if (host_.pruned_a.buffer) side.a = uploaded_as_f32(*device_, host_.pruned_a.view);
  side.b = uploaded_as_f32(*device_, host_.b.view);
  const Output& d = side.d.emplace(*device_, widened_layout(first_.d.view()));
  if (host_.extras.c.buffer) side.c = uploaded_as_f32(*device_, host_.extras.c.view);
  const PeerOperands first{.a = side.a.view, .b = side.b.view, .d = d.view()};
  if (side.c.buffer) side.d->reset_to(side.c.view);
  for (const lacuna_dense& view : {first.a, first.b, first.d}) side.memory.emplace_back(*device_, view, copies_);
  side.product = peer_product(host_.product, copies_, first, side.memory[0], side.memory[1], side.memory[2]);
  return widened_.emplace(std::move(side));
}

// D is poisoned after the first call, so what is checked is the work of the launches that were timed. If each adds to
// the last, one more is checked instead.
Measurement Workload::measure(const Launch& launch, Output& d, const Matrix& c, Repeats repeats) {
  const bool accumulates = host_.product.in_place && c.buffer;
  const auto reset = [&] { accumulates ? d.reset_to(c.view) : d.poison(); };
  if (expected_ || accumulates) reset();
  Measurement measured{.status = Status::ok, .us = timer_->microseconds(launch, copies_, repeats)};
  if (!expected_) return measured;
  if (accumulates) {
    reset();
    launch(0);
  }
  measured.fault = expected_->check(d).fault;
  if (!measured.fault.empty()) measured.status = Status::wrong;
  return measured;
}

Measurement Workload::measure(Repeats repeats) {
  return measure([this](size_t copy) { multiply(copy); }, first_.d, host_.extras.c, repeats);
}

void Workload::require_suitable(const Peer& peer) const {
  const Case& product = host_.product;
  if (std::max({product.inc_a, product.inc_b, product.inc_d}) != 1) {
    throw Refusal("it is run only on operands that are contiguous along one axis");
  }
  if (peer.takes_csr() && product.batch > 1) throw Refusal("it is not run on batches");
  if (!peer.takes_csr() && !has_dense_a(product)) throw Refusal("A is too large or too sparse to be held dense");
}

const Csr& Workload::csr() {
  if (host_.csr && has_any_sparsity(host_.product.format)) return *host_.csr;
  return csr_ ? *csr_ : csr_.emplace(csr_of(host_.pruned_a.view));
}

Measurement Workload::measure(Peer& peer) {
  try {
    require_suitable(peer);
    PeerSide& side = peer.widens(host_.product.a_type) ? widened_side() : native_side();
    if (peer.takes_csr()) side.product.csr = &csr();
    const Silence silence;
    const Stopwatch watch;
    const std::vector<Launch> launches = peer.prepare(side.product);
    const double setup_ms = watch.microseconds() * 1e-3;
    Measurement best;
    for (const Launch& launch : launches) {
      launch(0);
      const Measurement measured =
          side.d ? measure(launch, *side.d, side.c, {}) : measure(launch, first_.d, host_.extras.c, {});
      if (!best.us || measured.us < best.us) best = measured;
    }
    best.setup_ms = setup_ms;
    return best;
  } catch (const Refusal& refusal) {
    return {.status = Status::refused, .fault = refusal.what()};
  } catch (const std::exception& error) {
    return {.status = Status::failed, .fault = error.what()};
  }
}

}  // namespace lacuna::clients::bench
