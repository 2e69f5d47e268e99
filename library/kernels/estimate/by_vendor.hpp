#pragma once

#include "arch/device_traits.hpp"

namespace lacuna {

// A constant of a kernel that both vendors run. A fit to one vendor's times leaves the other's value alone.
struct ByVendor {
  double nvidia;
  double amd;

  [[nodiscard]] constexpr double on(const DeviceTraits& device) const {
    return device.facts().vendor == Vendor::amd ? amd : nvidia;
  }
};

}  // namespace lacuna
