// The choices that only Lacuna's products have. Flags, size files and overrides all give them in these words.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/case.hpp"

namespace lacuna::clients::sizes {

struct Features {
  std::string pattern, codes, reduce;
  std::optional<int64_t> group_size, experts;
  bool zero_points = false, f32_scales = false, gate = false, residual = false;
  bool sddmm = false, winners = false, no_values = false;

  // Changes only what is given. conflict_in then says whether the case holds together.
  void apply_to(Case& product) const;
  auto operator<=>(const Features&) const = default;
};

// Whether a key of this name sets one of them.
bool names_a_feature(std::string_view key);

}  // namespace lacuna::clients::sizes
