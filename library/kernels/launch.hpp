// The host's way into the product kernels. The GPU must be the thread's current one.
#pragma once

#include "arch/launch_options.hpp"
#include "kernels/family.hpp"

namespace lacuna {

struct LaunchContext {
  void* stream;
  std::byte* workspace;  // aligned to 256 bytes; its counters are used only if there are splits
  BadRow* bad_row;
};

void launch_product(const AnyProduct& product, const Shape& shape, const Choice& choice, const DeviceTraits& device,
                    const LaunchContext& context);

// What a family's launch.hip is given, with the product as the kernel sees it.
struct Launch : Candidate, LaunchContext {
  size_t row;  // of the family's catalogue

  [[nodiscard]] arch::LaunchOptions options() const {
    return {device.facts().has_dependent_launch, static_cast<unsigned>(spec.cluster())};
  }
};

#define LACUNA_FAMILY(name, vendor, units)                       \
  namespace name {                                               \
  void enqueue(const AnyProduct& product, const Launch& launch); \
  }
#include "kernels/families.def"
#undef LACUNA_FAMILY

}  // namespace lacuna
