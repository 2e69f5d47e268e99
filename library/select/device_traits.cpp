#include "select/device_traits.hpp"

#include <charconv>

#include "select/amd_targets.hpp"

namespace lacuna {

std::optional<Chip> chip_named(std::string_view architecture) {
  if (const AmdTarget* target = amd_target_named(architecture)) return target->chip;
  if (!architecture.starts_with("sm_")) return std::nullopt;
  int version = 0;
  std::from_chars(architecture.data() + 3, architecture.data() + architecture.size(), version);
  if (version < 80) return std::nullopt;
  return version == 90 ? Chip::sm90 : Chip::sm80;
}

}  // namespace lacuna
