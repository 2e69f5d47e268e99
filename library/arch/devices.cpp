#include "arch/devices.hpp"

#include <optional>
#include <sstream>
#include <string_view>

namespace lacuna::arch {
namespace {

#ifdef LACUNA_BACKEND_NVIDIA

constexpr lacuna_backend backend = LACUNA_BACKEND_NVIDIA_GPU;

std::string architecture_of(const hipDeviceProp_t& properties) {
  return "sm_" + std::to_string(10 * properties.major + properties.minor);
}

// The driver compiles sm_80's kernels for any later GPU, but Hopper's own exist only in a build for sm_90a.
std::optional<Chip> built_for(const std::string& architecture) {
  const std::optional<Chip> chip = chip_named(architecture);
  const bool has_hopper = std::string_view(LACUNA_GPU_TARGETS).find("sm_90a") != std::string_view::npos;
  return chip == Chip::sm90 && !has_hopper ? Chip::sm80 : chip;
}

size_t shared_bytes_of(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlockOptin; }

#else

constexpr lacuna_backend backend = LACUNA_BACKEND_AMD_GPU;

std::string without_features(const std::string& target) { return target.substr(0, target.find(':')); }

std::string architecture_of(const hipDeviceProp_t& properties) { return without_features(properties.gcnArchName); }

std::optional<Chip> built_for(const std::string& architecture) {
  std::istringstream targets(LACUNA_GPU_TARGETS);
  for (std::string target; std::getline(targets, target, ',');) {
    if (without_features(target) == architecture) return chip_named(architecture);
  }
  return std::nullopt;
}

size_t shared_bytes_of(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlock; }

#endif

// For each cycle of the memory clock that the runtime reports. AMD reports the controller's, not the bus's.
int transfers_per_clock(Chip chip) {
  if (chip == Chip::gfx942 || chip == Chip::gfx950) return 4;   // HBM3
  if (chip == Chip::gfx1100 || chip == Chip::gfx12) return 16;  // GDDR6
  return 2;
}

double attribute(hipDeviceAttribute_t which, int ordinal) {
  int value = 0;
  check(hipDeviceGetAttribute(&value, which, ordinal), "querying the GPU");
  return value;
}

}  // namespace

int gpu_count() {
  int count = 0;
  if (hipGetDeviceCount(&count) == hipSuccess) return count;
  static_cast<void>(hipGetLastError());
  return 0;
}

Gpu query_gpu(int ordinal) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, ordinal), "querying the GPU");
  const std::string architecture = architecture_of(properties);
  const std::optional<Chip> chip = built_for(architecture);
  if (!chip) {
    fail(LACUNA_NOT_SUPPORTED, "GPU ", ordinal, " is ", architecture,
         ", but this build of Lacuna has kernels for " LACUNA_GPU_TARGETS,
         chip_named(architecture) ? ": add it to GPU_TARGETS" : "");
  }
  const double memory_ghz = attribute(hipDeviceAttributeMemoryClockRate, ordinal) / 1e6;
  const double bus_bytes = attribute(hipDeviceAttributeMemoryBusWidth, ordinal) / 8;
  return {.backend = backend,
          .name = properties.name,
          .architecture = architecture,
          .memory_bytes = static_cast<int64_t>(properties.totalGlobalMem),
          .traits = {.chip = *chip,
                     .compute_units = properties.multiProcessorCount,
                     .shared_bytes = static_cast<int>(shared_bytes_of(properties)),
                     .cache_bytes = properties.l2CacheSize,
                     .clock_ghz = attribute(hipDeviceAttributeClockRate, ordinal) / 1e6,
                     .memory_gbps = memory_ghz * transfers_per_clock(*chip) * bus_bytes}};
}

}  // namespace lacuna::arch
