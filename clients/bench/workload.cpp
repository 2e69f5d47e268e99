#include "bench/workload.hpp"

#include <fmt/core.h>

#include "bench/interrupt.hpp"
#include "common/names.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double longest_conversions_us = 5e6;

int64_t array_span(const lacuna_2_4& arrays, int64_t batch_stride, int64_t row_stride, int64_t row_length) {
  return ((arrays.batch_count - 1) * batch_stride) + ((arrays.rows - 1) * row_stride) + row_length;
}

}  // namespace

Workload::Workload(Device& device, Timer& timer, const Case& product, bool verify)
    : device_(&device),
      timer_(&timer),
      host_(device, product),
      first_(device, host_),
      footprint_(footprint_of(product)) {
  warm_up();
  copy_a(timer.copies(footprint_, launch_us_));
  b_ = Copies(device, first_.b.view, copies_);
  c_ = Copies(device, first_.extras.c.view, copies_);
  d_ = Copies(device, first_.d.view(), copies_);
  if (verify) expected_.emplace(expected_result(device, host_));
}

void Workload::copy_a(size_t wanted) {
  copies_ = wanted;
  if (host_.product.format == Format::dense) {
    a_memory_.emplace_back(*device_, first_.pruned_a.view, copies_);
  } else if (host_.product.format == Format::structured && !host_.product.optimize) {
    copy_2_4_arrays();
  } else {
    // Only the library knows what else it keeps beside these arrays, so each copy is a conversion of its own.
    const Stopwatch watch;
    while (a_.size() + 1 < wanted && watch.microseconds() < longest_conversions_us) {
      stop_if_interrupted();
      a_.push_back(sparse_a(*device_, host_));
    }
    copies_ = a_.size() + 1;
  }
}

void Workload::copy_2_4_arrays() {
  lacuna_2_4 arrays = first_.a.arrays_2_4();
  const int64_t values =
      array_span(arrays, arrays.values_batch_stride, arrays.values_row_stride, (arrays.cols + 3) / 4 * 2);
  const int64_t positions =
      array_span(arrays, arrays.positions_batch_stride, arrays.positions_row_stride, (arrays.cols + 7) / 8);
  a_memory_.emplace_back(*device_, arrays.values, values * element_bytes(arrays.type), copies_);
  a_memory_.emplace_back(*device_, arrays.positions, positions, copies_);
  for (size_t copy = 1; copy < copies_; ++copy) {
    arrays.values = a_memory_[0].at(copy);
    arrays.positions = static_cast<uint8_t*>(a_memory_[1].at(copy));
    a_.push_back(Sparse::wrap(*device_, arrays));
  }
}

void Workload::multiply(size_t copy) const {
  if (copy == 0) {
    lacuna::check(first_.multiply());
    return;
  }
  const lacuna_dense b = b_.moved(first_.b.view, copy);
  const lacuna_dense d = d_.moved(first_.d.view(), copy);
  const lacuna_dense c = c_.moved(first_.extras.c.view, copy);
  lacuna_epilogue epilogue = first_.extras.epilogue(host_.product);
  if (epilogue.c != nullptr) epilogue.c = &c;
  if (host_.product.in_place) epilogue.c = &d;
  if (first_.a) {
    spmm(*device_, a_[copy - 1], b, d, epilogue);
    return;
  }
  const lacuna_dense a = a_memory_[0].moved(first_.pruned_a.view, copy);
  gemm(*device_, a, b, d, epilogue);
}

void Workload::warm_up() {
  launch_us_ = timer_->warm_up([this](size_t copy) { multiply(copy); });
  kernel_ = device_->last_kernel();
}

std::optional<double> Workload::setup_ms() const {
  if (first_.a && host_.product.optimize) {
    const Stopwatch watch;
    optimize(*device_, first_.a, host_.product);
    return watch.microseconds() * 1e-3;
  }
  if (host_.product.format != Format::structured) return std::nullopt;
  const Stopwatch watch;
  const Sparse compressed = Sparse::from_dense(*device_, first_.pruned_a.view, LACUNA_FORMAT_2_4, host_.product.prune);
  return watch.microseconds() * 1e-3;
}

void Workload::reset(const Contender& contender) const {
  accumulates() ? contender.d->reset_to(contender.c->view) : contender.d->poison();
}

std::string Workload::route() const {
  if (!first_.a || !host_.product.optimize) return "";
  const lacuna_route_info info = first_.a.route();
  if (info.route == LACUNA_ROUTE_BLOCKED_ELL)
    return fmt::format("{}/{}", format_name(Format::blocked_ell), info.block_size);
  if (info.route == LACUNA_ROUTE_2_4) return format_name(Format::structured);
  return format_name(info.route == LACUNA_ROUTE_CSR ? Format::csr : Format::dense);
}

// D is poisoned after the warm-up, so what is checked is the work of the launches that were timed.
Side Workload::time(const Contender& contender, Repeats repeats) {
  stop_if_interrupted();
  const Recording launches =
      timer_->record(contender.launch, contender.copies, affordable(repeats, contender.copies, contender.launch_us));
  const Recording recording = [this, contender, launches] {
    if (accumulates()) reset(contender);
    return launches();
  };
  if (expected_) reset(contender);
  return {.measured = {.status = Status::ok,
                       .us = recording(),
                       .copies = contender.copies,
                       .cached = stays_cached(device_->info(), contender.footprint, contender.copies)},
          .recording = recording,
          .launch_us = contender.launch_us};
}

// If each launch adds to the last, one more is checked instead.
Verdict Workload::check(const Contender& contender) {
  if (!expected_) return {};
  if (accumulates()) {
    reset(contender);
    contender.launch(0);
  }
  return expected_->check(*contender.d);
}

Side Workload::measure(Repeats repeats) {
  const Contender lacuna{
      [this](size_t copy) { multiply(copy); }, launch_us_, &first_.d, &host_.extras.c, footprint_, copies_};
  Side side = time(lacuna, repeats);
  side.measured.fault = check(lacuna).fault;
  if (!side.measured.fault.empty()) side.measured.status = Status::wrong;
  return side;
}

Matrix Workload::result() {
  first_.reset_d(host_);
  multiply(0);
  return first_.d.download();
}

const Csr& Workload::csr() {
  if (host_.csr && has_any_sparsity(host_.product.format)) return *host_.csr;
  return csr_ ? *csr_ : csr_.emplace(csr_of(host_.pruned_a.view));
}

}  // namespace lacuna::clients::bench
