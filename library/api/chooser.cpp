#include "api/chooser.hpp"

#include <cstdint>
#include <sstream>
#include <string>
#include <utility>

#include "common/error.hpp"

namespace lacuna {
namespace {

// Its high bits depend on all of the input.
uint64_t hash(const Shape& shape) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t mixed = shape.b_along_k ? 1 : 0;
  for (const int64_t part : {shape.m, shape.n, shape.k, shape.batch + shape.a_type}) {
    mixed = (mixed + static_cast<uint64_t>(part)) * golden_ratio;
  }
  return mixed;
}

std::string describe(const Request& request) {
  const Shape& shape = request.shape;
  std::ostringstream text;
  text << "the " << route_name(request.route) << " product of " << lacuna_type_name(shape.a_type) << " and "
       << lacuna_type_name(shape.b_type) << " into " << lacuna_type_name(shape.d_type) << " with M = " << shape.m
       << ", N = " << shape.n << " and K = " << shape.k;
  return text.str();
}

}  // namespace

const Decision& Chooser::decide(const Request& request) {
  Decision& cached = cache_[hash(request.shape) >> (64 - cache_bits)];
  if (cached.request != request) {
    const Choice choice = choose(request);
    cached = {.request = request, .choice = choice};
  }
  return cached;
}

Choice Chooser::choose(const Request& request) const {
  if (forced_) return apply_forced(request, *forced_);
  if (const auto tuned = tuning_.find(request)) {
    if (const auto choice = device_->estimate(request, tuned->kernel, tuned->splits)) return *choice;
  }
  if (const auto choice = device_->choose(request)) return *choice;
  fail(LACUNA_NOT_SUPPORTED, "no kernel for ", device_->info().architecture, " runs ", describe(request),
       ": a GPU takes f16, bf16, i8 and FP8, and the host every type");
}

Choice Chooser::apply_forced(const Request& request, const Choice& forced) const {
  if (forced.splits == 0) {
    for (const Choice& candidate : device_->candidates(request)) {
      if (candidate.kernel == forced.kernel) return candidate;
    }
  }
  const int splits = forced.splits == 0 ? 1 : forced.splits;
  if (const auto choice = device_->estimate(request, forced.kernel, splits)) return *choice;
  fail(LACUNA_NOT_SUPPORTED, "the forced kernel ", device_->kernel_name(forced.kernel), " with splits = ", splits,
       " cannot run ", describe(request));
}

void Chooser::force(const std::optional<Choice>& choice) {
  forced_ = choice;
  cache_.fill(Decision());
}

void Chooser::set_tuning(Tuning tuning) {
  tuning_ = std::move(tuning);
  cache_.fill(Decision());
}

void Chooser::record(const Decision& decision) {
  tuning_.add(decision.request, decision.choice);
  cache_.fill(Decision());
}

}  // namespace lacuna
