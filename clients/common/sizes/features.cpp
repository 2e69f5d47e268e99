#include "common/sizes/features.hpp"

#include <algorithm>
#include <array>

#include "common/names.hpp"

namespace lacuna::clients::sizes {

void Features::apply_to(Case& product) const {
  if (const auto periodic = periodic_pattern_named(pattern)) periodic->apply_to(product);
  if (const auto kind = codes_named(codes)) product.quantization = usual_quantization(*kind);
  if (codes != codes_name(LACUNA_CODES_NONE)) {
    product.quantization.group_size = group_size.value_or(product.quantization.group_size);
    product.quantization.zero_points |= zero_points;
    product.quantization.f32_scales |= f32_scales;
  }
  product.experts.count = experts.value_or(product.experts.count);
  if (gate) product.gate = Elementwise::separate;
  if (residual) product.residual = Elementwise::separate;
  if (sddmm) product.task = Task::sddmm;
  if (!reduce.empty()) product.reduce = reduce_named(reduce);
  product.winners |= winners;
  product.has_values &= !no_values;
}

bool names_a_feature(std::string_view key) {
  constexpr std::array<std::string_view, 12> names{"pattern",    "codes",   "group_size", "zero_points",
                                                   "f32_scales", "experts", "gate",       "residual",
                                                   "sddmm",      "reduce",  "winners",    "no_values"};
  return std::ranges::count(names, key) != 0;
}

}  // namespace lacuna::clients::sizes
