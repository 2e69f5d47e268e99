#include "select/select.hpp"

#include <algorithm>
#include <tuple>

#include "kernels/expansion.hpp"

namespace lacuna {
namespace {

// Calls visit(kernel, family, spec) for each kernel that the device runs.
template <class Visit>
void for_each_kernel(const DeviceTraits& device, Visit visit) {
  const Chip base = device.facts().base.value_or(device.chip);
  int kernel = 0;
  for (const Family* family : families) {
    for (const KernelSpec& spec : family->catalog) {
      const bool is_its_chip = spec.chip == device.chip || spec.chip == base;
      if (is_its_chip && spec.shared_bytes <= device.shared_bytes) visit(kernel, *family, spec);
      ++kernel;
    }
  }
}

// A kernel that takes the shape, at first with K in one piece.
struct Taker {
  int kernel;
  const Family& family;
  Candidate candidate;
  const Shape& whole;
  const Panels* panels;  // if it multiplies the expansion of a compact matrix

  [[nodiscard]] std::optional<Choice> choice() const {
    std::optional<double> us = family.estimate_us(candidate);
    if (!us) return std::nullopt;
    if (panels != nullptr) us = expanded_us(whole, panels->plain.m, *us, candidate.device);
    return Choice{kernel, candidate.splits, static_cast<float>(*us)};
  }
};

template <class Visit>
void for_each_taker(const Shape& given, const DeviceTraits& device, Visit visit) {
  const std::optional<Panels> panels = panels_of(given);
  const Shape& plain = panels ? panels->plain : given;
  const Shape transposed = swapped(plain);
  for_each_kernel(device, [&](int kernel, const Family& family, const KernelSpec& spec) {
    const Shape& as_plain = spec.swapped ? transposed : plain;
    const bool is_expanded = panels && !family.reads_compact(spec);
    const Shape& shape = family.reads_compact(spec) ? given : as_plain;
    if (spec.takes_types(shape.a_type, shape.b_type, shape.codes) && family.carries_out(shape.operation) &&
        family.accepts(spec, shape)) {
      visit(Taker{kernel, family, {spec, shape, 1, device}, given, is_expanded ? &*panels : nullptr});
    }
  });
}

template <class Visit>
void for_each_choice(const Shape& shape, const DeviceTraits& device, Visit visit) {
  for_each_taker(shape, device, [&](Taker taker) {
    for (Candidate& candidate = taker.candidate; candidate.splits != 0;
         candidate.splits = taker.family.next_splits(candidate)) {
      const std::optional<Choice> choice = taker.choice();
      if (!choice) return;
      visit(*choice);
    }
  });
}

}  // namespace

std::optional<Choice> choose(const Shape& shape, const DeviceTraits& device) {
  std::optional<Choice> best;
  for_each_choice(shape, device, [&](const Choice& choice) {
    if (!best || choice.estimated_us < best->estimated_us) best = choice;
  });
  return best;
}

std::vector<Choice> candidates(const Shape& shape, const DeviceTraits& device) {
  std::vector<Choice> choices;
  for_each_choice(shape, device, [&](const Choice& choice) { choices.push_back(choice); });
  std::ranges::sort(choices, {},
                    [](const Choice& each) { return std::tuple(each.estimated_us, each.kernel, each.splits); });
  return choices;
}

std::optional<Choice> estimate(const Shape& shape, const DeviceTraits& device, int kernel, int splits) {
  std::optional<Choice> choice;
  for_each_taker(shape, device, [&](Taker taker) {
    taker.candidate.splits = splits;
    if (taker.kernel == kernel) choice = taker.choice();
  });
  return choice;
}

std::vector<int> kernels_of(const DeviceTraits& device) {
  std::vector<int> kernels;
  for_each_kernel(device, [&](int kernel, const Family&, const KernelSpec&) { kernels.push_back(kernel); });
  return kernels;
}

const char* kernel_name(int kernel) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const Family* family : families) {
      for (const KernelSpec& spec : family->catalog) all.push_back(family->name(spec));
    }
    return all;
  }();
  return names[kernel].c_str();
}

}  // namespace lacuna
