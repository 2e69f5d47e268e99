// What the selector asks of a family of kernels. Its family.cpp answers, and needs no GPU.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "arch/device_traits.hpp"
#include "kernels/memory.hpp"
#include "kernels/shape.hpp"

namespace lacuna {

// The shape is the one that the kernel sees, so it is swapped if the kernel is.
struct Candidate {
  const KernelSpec& spec;
  const Shape& shape;
  int splits;
  const DeviceTraits& device;
};

struct Family {
  std::span<const KernelSpec> catalog;
  std::string (*name)(const KernelSpec& spec);
  // The selector checks the chip, the types and the operation.
  bool (*accepts)(const KernelSpec& spec, const Shape& shape);
  // It is empty if the grid or the workspace is too small.
  std::optional<double> (*estimate_us)(const Candidate& candidate);
  // The next number of splits that is worth weighing, or 0.
  int (*next_splits)(const Candidate& candidate);
  bool (*carries_out)(Operation operation) = [](Operation operation) { return operation == Operation::multiply; };
  bool is_for_compact = false;

  // The other kernels multiply a compact matrix once it is expanded into the workspace.
  [[nodiscard]] bool reads_compact(const KernelSpec& spec) const { return is_for_compact || spec.has_codes(); }
};

#define LACUNA_FAMILY(name, vendor, units) \
  namespace name {                         \
  extern const Family family;              \
  inline constexpr int shards = (units);   \
  }
#include "kernels/families.def"
#undef LACUNA_FAMILY

inline constexpr const Family* families[] = {
#define LACUNA_FAMILY(name, vendor, units) &name::family,
#include "kernels/families.def"
#undef LACUNA_FAMILY
};

struct Choice {
  int kernel = 0;  // counts through the catalogues of all families
  int splits = 1;
  float estimated_us = 0;
};

struct KernelPlace {
  size_t family = 0;
  size_t row;  // of its catalogue

  explicit KernelPlace(size_t kernel) : row(kernel) {
    while (row >= families[family]->catalog.size()) row -= families[family++]->catalog.size();
  }
  [[nodiscard]] const KernelSpec& spec() const { return families[family]->catalog[row]; }
};

}  // namespace lacuna
