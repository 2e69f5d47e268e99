// How much of its work a test does.
#pragma once

#include <lacuna/lacuna.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/device.hpp"

namespace lacuna::clients {

// From --long and --seed.
struct Effort {
  bool at_length = false;
  std::optional<uint64_t> seed;
};

inline Effort& effort() {
  static Effort instance;
  return instance;
}

// Simulated chips are slow and differ only in their kernels, so without --long they divide the cases among them.
template <class T>
std::vector<T> share_of([[maybe_unused]] const Device& device, const std::vector<T>& cases) {
  int sharers = 1;
#ifdef LACUNA_WAVESIM
  if (!device.is_host() && !effort().at_length) check(lacuna_gpu_count(&sharers));
#endif
  const size_t parts = std::min<size_t>(sharers, cases.size());
  std::vector<T> share;
  for (size_t i = std::max(device.info().device, 0) % parts; i < cases.size(); i += parts) share.push_back(cases[i]);
  return share;
}

}  // namespace lacuna::clients
