// What the cost model and the launchers know of a GPU.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace lacuna {

// Chips that run the same kernels. gfx1100 is all of RDNA 3 and gfx12 all of RDNA 4; sm80 is every NVIDIA GPU from
// there on but Hopper.
enum class Chip : uint8_t { gfx90a, gfx942, gfx950, gfx1100, gfx12, sm80, sm90 };

struct DeviceTraits {
  Chip chip = Chip::gfx942;
  int compute_units = 0;    // as the runtime counts them
  int shared_bytes = 0;     // the most that one block may have
  int64_t cache_bytes = 0;  // L2
  double clock_ghz = 0;     // the peak
  double memory_gbps = 0;   // likewise
};

// Whether a kernel's blocks may be set up while the stream's previous kernel still runs.
inline bool starts_early(const DeviceTraits& device) { return device.chip == Chip::sm90; }

// The FP8 encodings that the chip multiplies.
constexpr lacuna_type native_e4m3(Chip chip) { return chip == Chip::gfx942 ? LACUNA_F8_E4M3_FNUZ : LACUNA_F8_E4M3; }
constexpr lacuna_type native_e5m2(Chip chip) { return chip == Chip::gfx942 ? LACUNA_F8_E5M2_FNUZ : LACUNA_F8_E5M2; }

// From a name such as "gfx942" or "sm_90".
std::optional<Chip> chip_named(std::string_view architecture);

}  // namespace lacuna
