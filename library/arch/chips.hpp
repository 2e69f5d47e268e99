// Each chip that Lacuna serves, described once. AMD's figures are from its documents alone. The build and lacuna.sh
// take the list of AMD's targets from this file.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/search.hpp"

namespace lacuna {

// A chip stands for all the targets that run the same kernels.
enum class Chip : uint8_t { gfx90a, gfx942, gfx950, gfx1100, gfx12, gfx908, gfx1030, gfx1250, sm80, sm90 };

enum class Vendor : uint8_t { amd, nvidia };
enum class MatrixCores : uint8_t { none, dense, sparse };
enum class Fp8 : uint8_t { none, fnuz, ocp };
enum class MemoryKind : uint8_t { hbm2, hbm3, gddr6, system };

// The rest of this is what the runtime does not report.
struct Target {
  std::string_view name = {};
  MemoryKind memory = MemoryKind::hbm2;
  // The Infinity Cache lies in front of the memory's channels, so a card with fewer of those has less of it.
  int infinity_cache_kib_per_bus_bit = 0;
};

// What one compute unit can do in a clock. On RDNA, the runtime counts a pair of the data sheets' units as one.
struct ChipRates {
  double sparse_products;  // of 2:4 f16 by f16, counted densely
  double dense_products;   // of f16
  double eight_bit_gain;   // over those two
  double f32_products;     // a complex product counts as four
  double f64_products;
  double shared_bytes;
  double cache_bytes;  // from L2
};

struct ChipFacts {
  Chip chip;
  Vendor vendor = Vendor::amd;
  Target targets[6];
  int lanes = 32;
  int chiplets = 1;
  int unit_shared_bytes = 0;  // 0 where the device reports it
  MatrixCores cores;          // that its kernels use for 8 and 16 bits
  Fp8 fp8 = Fp8::none;
  bool has_full_precision_cores = false;
  bool loads_into_lds = false;        // without registers, and reads LDS transposed
  bool has_dependent_launch = false;  // a kernel's blocks may be set up while the stream's previous kernel still runs
  std::optional<Chip> base = {};      // whose kernels it runs beside its own
  ChipRates rates;
};

// clang-format off
inline constexpr ChipFacts chips[] = {
    {.chip = Chip::gfx90a, .targets = {{"gfx90a"}}, .lanes = 64, .unit_shared_bytes = 64 << 10,
     .cores = MatrixCores::dense, .has_full_precision_cores = true, .rates = {512, 512, 1, 128, 128, 128, 64}},
    {.chip = Chip::gfx942, .targets = {{"gfx942", MemoryKind::hbm3, 32}}, .lanes = 64, .chiplets = 8,
     .unit_shared_bytes = 64 << 10, .cores = MatrixCores::sparse, .fp8 = Fp8::fnuz, .has_full_precision_cores = true,
     .rates = {2048, 1024, 2, 128, 128, 128, 64}},
    {.chip = Chip::gfx950, .targets = {{"gfx950", MemoryKind::hbm3, 32}}, .lanes = 64, .chiplets = 8,
     .unit_shared_bytes = 160 << 10, .cores = MatrixCores::sparse, .fp8 = Fp8::ocp, .has_full_precision_cores = true,
     .loads_into_lds = true, .rates = {4096, 2048, 2, 128, 64, 256, 64}},
    {.chip = Chip::gfx1100,
     .targets = {{"gfx1100", MemoryKind::gddr6, 256}, {"gfx1101", MemoryKind::gddr6, 256},
                 {"gfx1102", MemoryKind::gddr6, 256}, {"gfx1103", MemoryKind::system}, {"gfx1150", MemoryKind::system},
                 {"gfx1151", MemoryKind::system, 128}},
     .unit_shared_bytes = 128 << 10, .cores = MatrixCores::dense, .rates = {512, 512, 1, 128, 4, 256, 64}},
    {.chip = Chip::gfx12, .targets = {{"gfx1200", MemoryKind::gddr6, 256}, {"gfx1201", MemoryKind::gddr6, 256}},
     .unit_shared_bytes = 128 << 10, .cores = MatrixCores::sparse, .fp8 = Fp8::ocp,
     .rates = {2048, 1024, 2, 128, 4, 256, 64}},
    // These three multiply on their vector units. gfx1250 has no data sheet, so it borrows RDNA 4's vector rates.
    {.chip = Chip::gfx908, .targets = {{"gfx908"}}, .lanes = 64, .unit_shared_bytes = 64 << 10,
     .cores = MatrixCores::none, .rates = {64, 64, 1, 64, 32, 128, 64}},
    {.chip = Chip::gfx1030, .targets = {{"gfx1030", MemoryKind::gddr6, 512}}, .unit_shared_bytes = 128 << 10,
     .cores = MatrixCores::none, .rates = {128, 128, 1, 128, 8, 256, 64}},
    {.chip = Chip::gfx1250, .targets = {{"gfx1250", MemoryKind::hbm3}}, .unit_shared_bytes = 320 << 10,
     .cores = MatrixCores::none, .rates = {128, 128, 1, 128, 4, 256, 64}},
    {.chip = Chip::sm80, .vendor = Vendor::nvidia, .targets = {{"sm_80"}}, .cores = MatrixCores::sparse,
     .rates = {2048, 1024, 2, 64, 32, 128, 64}},
    {.chip = Chip::sm90, .vendor = Vendor::nvidia, .targets = {{"sm_90"}}, .cores = MatrixCores::sparse,
     .fp8 = Fp8::ocp, .has_full_precision_cores = true, .has_dependent_launch = true, .base = Chip::sm80,
     .rates = {4096, 2048, 2, 128, 64, 128, 64}},
};
// clang-format on

constexpr const ChipFacts& facts_of(Chip chip) { return row_with(chips, &ChipFacts::chip, chip); }

struct Model {
  Chip chip;
  Target target;
};

// From a target's name; empty if it is not served. NVIDIA's driver compiles sm_80's kernels for any later GPU.
constexpr std::optional<Model> model_named(std::string_view name) {
  for (const ChipFacts& facts : chips) {
    for (const Target& target : facts.targets) {
      if (!name.empty() && target.name == name) return Model{facts.chip, target};
    }
  }
  if (name.starts_with("sm_") && (name.size() > 5 || name > "sm_80")) return Model{Chip::sm80, {}};
  return std::nullopt;
}

}  // namespace lacuna
