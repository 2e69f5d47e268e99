#include "select/select.hpp"

#include <algorithm>
#include <tuple>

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

// Calls visit(kernel, family, candidate), with K in one piece, for each of those that takes the shape.
template <class Visit>
void for_each_taker(const Shape& given, const DeviceTraits& device, Visit visit) {
  const Shape transposed = swapped(given);
  for_each_kernel(device, [&](int kernel, const Family& family, const KernelSpec& spec) {
    const Shape& shape = spec.swapped ? transposed : given;
    if (spec.takes_types(shape.a_type, shape.b_type, shape.codes) && family.carries_out(shape.operation) &&
        family.accepts(spec, shape)) {
      visit(kernel, family, Candidate{spec, shape, 1, device});
    }
  });
}

template <class Visit>
void for_each_choice(const Shape& shape, const DeviceTraits& device, Visit visit) {
  for_each_taker(shape, device, [&](int kernel, const Family& family, Candidate candidate) {
    for (; candidate.splits != 0; candidate.splits = family.next_splits(candidate)) {
      const std::optional<double> us = family.estimate_us(candidate);
      if (!us) return;
      visit(Choice{kernel, candidate.splits, static_cast<float>(*us)});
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
  for_each_taker(shape, device, [&](int taker, const Family& family, Candidate candidate) {
    if (taker != kernel) return;
    candidate.splits = splits;
    if (const auto us = family.estimate_us(candidate)) choice = Choice{kernel, splits, static_cast<float>(*us)};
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
