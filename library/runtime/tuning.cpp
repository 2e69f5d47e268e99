#include "runtime/tuning.hpp"

#include <cstdlib>

namespace lacuna {

std::optional<int> kernel_named(const Device& device, std::string_view name) {
  for (const int kernel : device.kernels()) {
    if (name == device.kernel_name(kernel)) return kernel;
  }
  return std::nullopt;
}

Tuning::Family Tuning::family_of(const Shape& shape) {
  return {shape.route,
          shape.codes,
          shape.operation,
          shape.a_along_k,
          shape.a_type,
          shape.b_type,
          shape.d_type,
          shape.b_along_k,
          shape.aligned(),
          shape.register_epilogue,
          shape.smooth_activation,
          shape.block_size,
          shape.batch,
          shape.m,
          shape.k};
}

void Tuning::add(const Shape& shape, const Choice& choice) {
  entries_[family_of(shape)][{shape.n, shape.terms}] = choice;
}

std::optional<Choice> Tuning::find(const Shape& shape) const {
  const auto family = entries_.find(family_of(shape));
  if (family == entries_.end()) return std::nullopt;
  std::optional<Choice> nearest;
  Sizes least;
  for (const auto& [sizes, choice] : family->second) {
    const auto [n, terms] = sizes;
    const Sizes distance{std::abs(n - shape.n), std::abs(terms - shape.terms)};
    if (distance.first > n / 4 || distance.second > terms / 4 || (nearest && distance > least)) continue;
    nearest = choice;
    least = distance;
  }
  return nearest;
}

}  // namespace lacuna
