#include "runtime/chooser.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <sstream>
#include <string>
#include <utility>

#include "common/error.hpp"
#include "common/fork.hpp"

namespace lacuna {
namespace {

struct LastProduct {
  uint64_t chooser = 0;
  std::optional<Decision> decision;
};

thread_local LastProduct last_of_thread;
std::atomic<uint64_t> choosers_made = 0;

// Its high bits depend on all of the input.
uint64_t hash(const Shape& shape) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t mixed = shape.b_along_k ? 1 : 0;
  for (const int64_t part : {shape.m, shape.n, shape.k + shape.terms, shape.batch + shape.a_type}) {
    mixed = (mixed + static_cast<uint64_t>(part)) * golden_ratio;
  }
  return mixed;
}

std::string describe(const Shape& shape) {
  std::ostringstream text;
  text << "the " << format_of(shape.route).name
       << (shape.operation == Operation::sample   ? " SDDMM of "
           : shape.operation == Operation::reduce ? " reduction of "
                                                  : " product of ")
       << lacuna_type_name(shape.a_type) << " and " << lacuna_type_name(shape.b_type) << " into "
       << lacuna_type_name(shape.d_type) << " with M = " << shape.m << ", N = " << shape.n << " and K = " << shape.k;
  return text.str();
}

}  // namespace

Chooser::Chooser(const Device& device) : device_(&device), serial_(++choosers_made) {}

const std::optional<Decision>& Chooser::last() const {
  return last_of_thread.chooser == serial_ ? last_of_thread.decision : last_;
}

void Chooser::set_last(const std::optional<Decision>& decision) {
  last_ = decision;
  last_of_thread = {serial_, decision};
}

void Chooser::forget_decisions() {
  last_.reset();
  cache_.fill(CacheSet());
}

const Decision& Chooser::decide(const Shape& shape) {
  CacheSet& set = cache_[hash(shape) >> (64 - cache_bits)];
  for (const Decision& cached : set) {
    if (cached.shape == shape) return cached;
  }
  const Choice choice = choose(shape);
  std::shift_right(set.begin(), set.end(), 1);
  return set.front() = {.shape = shape, .choice = choice};
}

Choice Chooser::choose(const Shape& shape) const {
  if (forced_) return apply_forced(shape, *forced_);
  if (const auto tuned = tuning_.find(shape)) {
    if (const auto choice = device_->estimate(shape, tuned->kernel, tuned->splits)) return *choice;
  }
  return by_cost_model(shape).choice;
}

Decision Chooser::by_cost_model(const Shape& shape) const {
  if (const auto choice = device_->choose(shape)) return {.shape = shape, .choice = *choice};
  fail(LACUNA_NOT_SUPPORTED, "no kernel for ", device_->info().architecture, " runs ", describe(shape));
}

Choice Chooser::apply_forced(const Shape& shape, const Choice& forced) const {
  if (forced.splits == 0) {
    for (const Choice& candidate : device_->candidates(shape)) {
      if (candidate.kernel == forced.kernel) return candidate;
    }
  }
  const int splits = forced.splits == 0 ? 1 : forced.splits;
  if (const auto choice = device_->estimate(shape, forced.kernel, splits)) return *choice;
  fail(LACUNA_NOT_SUPPORTED, "the forced kernel ", device_->kernel_name(forced.kernel), " with splits = ", splits,
       " cannot run ", describe(shape));
}

void Chooser::force(const std::optional<Choice>& choice) {
  const ForkFence fence;
  forced_ = choice;
  cache_.fill(CacheSet());
}

void Chooser::set_tuning(Tuning tuning) {
  const ForkFence fence;
  tuning_ = std::move(tuning);
  cache_.fill(CacheSet());
}

void Chooser::record(const Decision& decision) {
  const ForkFence fence;
  tuning_.add(decision.shape, decision.choice);
  cache_.fill(CacheSet());
}

}  // namespace lacuna
