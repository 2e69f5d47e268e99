#include "select/device_traits.hpp"

#include <charconv>

namespace lacuna {

std::optional<Chip> chip_named(std::string_view architecture) {
  if (architecture == "gfx90a") return Chip::gfx90a;
  if (architecture == "gfx942") return Chip::gfx942;
  if (architecture == "gfx950") return Chip::gfx950;
  if (architecture == "gfx1100") return Chip::gfx1100;
  if (architecture == "gfx1200" || architecture == "gfx1201") return Chip::gfx12;
  if (!architecture.starts_with("sm_")) return std::nullopt;
  int version = 0;
  std::from_chars(architecture.data() + 3, architecture.data() + architecture.size(), version);
  if (version < 80) return std::nullopt;
  return version == 90 ? Chip::sm90 : Chip::sm80;
}

}  // namespace lacuna
