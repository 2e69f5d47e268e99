#include "chips.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>

namespace wavesim {
namespace {

constexpr std::string_view cdna_features = ":sramecc+:xnack-";

constexpr auto known_chips = std::to_array<Chip>({
    {"gfx908", cdna_features, "AMD Instinct MI100", cdna1, 64, 120, 64, 8, 32, 1502, 1200, 4096},
    {"gfx90a", cdna_features, "AMD Instinct MI210", cdna2, 64, 104, 64, 8, 64, 1700, 1600, 4096},
    {"gfx942", cdna_features, "AMD Instinct MI300X", cdna3, 64, 304, 64, 4, 192, 2100, 1300, 8192},
    {"gfx950", cdna_features, "AMD Instinct MI355X", cdna4, 64, 256, 160, 4, 288, 2400, 2000, 8192},
    {"gfx1030", "", "AMD Radeon RX 6900 XT", rdna2, 32, 40, 64, 4, 16, 2250, 1000, 256},
    {"gfx1036", "", "AMD Radeon Graphics", rdna2, 32, 1, 64, 1, 2, 2200, 2400, 128, true},
    {"gfx1100", "", "AMD Radeon RX 7900 XTX", rdna3, 32, 48, 64, 6, 24, 2500, 1250, 384},
    {"gfx1101", "", "AMD Radeon RX 7800 XT", rdna3, 32, 30, 64, 4, 16, 2430, 1219, 256},
    {"gfx1102", "", "AMD Radeon RX 7600", rdna3, 32, 16, 64, 2, 8, 2655, 1125, 128},
    {"gfx1103", "", "AMD Radeon 780M", rdna3, 32, 6, 64, 2, 16, 2700, 2800, 128, true},
    {"gfx1150", "", "AMD Radeon 890M", rdna3, 32, 8, 64, 2, 16, 2900, 937, 128, true},
    {"gfx1151", "", "AMD Radeon 8060S", rdna3, 32, 20, 64, 2, 96, 2900, 1000, 256, true},
    {"gfx1200", "", "AMD Radeon RX 9060 XT", rdna4, 32, 16, 64, 4, 16, 3130, 1258, 128},
    {"gfx1201", "", "AMD Radeon RX 9070 XT", rdna4, 32, 32, 64, 8, 16, 2970, 1258, 256},
    // Its lanes and LDS are LLVM's. No document has the rest, which stands in for a large card.
    {"gfx1250", "", "gfx1250", gfx125, 32, 256, 320, 4, 432, 2000, 2000, 8192},
});

std::vector<Chip> chips_named(const char* list) {
  std::vector<Chip> chips;
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const auto* chip = std::ranges::find(known_chips, name, &Chip::target);
    if (chip == known_chips.end()) {
      std::cerr << "wavesim: WAVESIM_DEVICES names the unknown chip '" << name << "'\n";
      return {};
    }
    chips.push_back(*chip);
  }
  return chips;
}

}  // namespace

const std::vector<Chip>& visible_chips() {
  static const std::vector<Chip> chips = [] {
    const char* list = std::getenv("WAVESIM_DEVICES");
    std::vector<Chip> named =
        chips_named(list != nullptr ? list : "gfx90a,gfx942,gfx950,gfx1100,gfx1201,gfx908,gfx1030,gfx1250");
    if (const char* units = std::getenv("WAVESIM_COMPUTE_UNITS")) {
      for (Chip& chip : named) chip.processors = std::max(1, static_cast<int>(std::strtol(units, nullptr, 10)));
    }
    return named;
  }();
  return chips;
}

}  // namespace wavesim
