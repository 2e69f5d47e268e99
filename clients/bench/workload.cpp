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

void reset(const Contender& contender) {
  contender.initial_d != nullptr ? contender.d->reset_to(contender.initial_d->view) : contender.d->poison();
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
  if (!first_.a || product.task == Task::sddmm) dense_ = Copies(device, first_.arguments().dense, copies_);
  b_ = Copies(device, first_.b.view, copies_);
  c_ = Copies(device, first_.extras.c.view, copies_);
  d_ = Copies(device, first_.d.view(), copies_);
  gate_ = Copies(device, first_.extras.scale_d.view, copies_);
  residual_ = Copies(device, first_.extras.residual.view, copies_);
  if (first_.winners) winners_ = Copies(device, first_.winners->view(), copies_);
  if (verify) expected_.emplace(expected_result(device, host_));
}

void Workload::copy_a(size_t wanted) {
  copies_ = wanted;
  if (host_.product.format == Format::dense) return;
  if (host_.product.format == Format::structured && !host_.product.is_quantized() && !host_.product.optimize) {
    copy_2_4_arrays();
  } else {
    // Only the library knows what else it keeps beside these arrays, so each copy is a conversion of its own.
    const Stopwatch watch;
    while (a_.size() + 1 < wanted && watch.microseconds() < longest_conversions_us) {
      stop_if_interrupted();
      a_.push_back(sparse_a(*device_, host_, wrapped_arrays_));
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
  Arguments arguments = first_.arguments();
  if (first_.a) arguments.sparse = a_[copy - 1].get();
  arguments.dense = dense_.moved(arguments.dense, copy);
  arguments.b = b_.moved(arguments.b, copy);
  arguments.d = d_.moved(arguments.d, copy);
  arguments.winners = winners_.at(copy);
  const lacuna_dense c = c_.moved(first_.extras.c.view, copy);
  const lacuna_dense gate = gate_.moved(first_.extras.scale_d.view, copy);
  const lacuna_dense residual = residual_.moved(first_.extras.residual.view, copy);
  lacuna_epilogue& epilogue = arguments.epilogue;
  if (epilogue.c != nullptr) epilogue.c = &c;
  if (epilogue.scale_d != nullptr) epilogue.scale_d = &gate;
  if (epilogue.residual != nullptr) epilogue.residual = &residual;
  lacuna::check(first_.multiply(arguments));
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
  const Case& product = host_.product;
  if (product.format != Format::structured && product.format != Format::bitmap) return std::nullopt;
  lacuna_conversion conversion = conversion_of(product);
  if (product.format == Format::structured) conversion.prune = product.prune;
  const Stopwatch watch;
  const Sparse compressed = Sparse::from_dense(*device_, first_.pruned_a.view, conversion);
  const bool has_weights = product.is_quantized() && product.reads_factors();  // unread ones are NaN
  const Sparse codes = has_weights ? quantized(*device_, compressed, product.quantization) : Sparse();
  return watch.microseconds() * 1e-3;
}

std::string Workload::route() const {
  if (!first_.a || !host_.product.optimize) return "";
  const lacuna_route_info info = first_.a.route();
  if (info.route == LACUNA_ROUTE_BLOCKED_ELL)
    return fmt::format("{}/{}", format_name(Format::blocked_ell), info.block_size);
  if (info.route == LACUNA_ROUTE_2_4) return format_name(Format::structured);
  if (info.route == LACUNA_ROUTE_BITMAP) return format_name(Format::bitmap);
  return format_name(info.route == LACUNA_ROUTE_CSR ? Format::csr : Format::dense);
}

// D is poisoned after the warm-up, so what is checked is the work of the launches that were timed.
Side Workload::time(const Contender& contender, Repeats repeats) {
  stop_if_interrupted();
  const Recording launches =
      timer_->record(contender.launch, contender.copies, affordable(repeats, contender.copies, contender.launch_us));
  const Recording recording = [contender, launches] {
    if (contender.initial_d != nullptr) reset(contender);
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
  if (contender.initial_d != nullptr) {
    reset(contender);
    contender.launch(0);
  }
  return expected_->check(*contender.d);
}

Side Workload::measure(Repeats repeats) {
  const Contender lacuna{[this](size_t copy) { multiply(copy); }, launch_us_, &first_.d,
                         host_.extras.initial_d(host_.product),   footprint_, copies_};
  if (expected_ && first_.winners) first_.winners->poison();
  Side side = time(lacuna, repeats);
  side.measured.fault = check(lacuna).fault;
  if (side.measured.fault.empty() && expected_ && first_.winners) {
    side.measured.fault = expected_->check_winners(*first_.winners).fault;
  }
  if (!side.measured.fault.empty()) side.measured.status = Status::wrong;
  return side;
}

Matrix Workload::result() {
  first_.reset_d(host_);
  multiply(0);
  return first_.d.download();
}

const Csr& Workload::csr() {
  if (!host_.csr.empty() && has_indices(host_.product.format)) return host_.csr.front();
  return csr_ ? *csr_ : csr_.emplace(csr_of(host_.pruned_a.view));
}

}  // namespace lacuna::clients::bench
