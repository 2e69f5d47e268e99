#include "arch/devices.hpp"

#include <algorithm>
#include <optional>
#include <sstream>
#include <string_view>
#include <vector>

#include "select/amd_targets.hpp"

namespace lacuna::arch {
namespace {

std::string without_features(const std::string& target) { return target.substr(0, target.find(':')); }

std::vector<std::string> built_targets() {
  std::vector<std::string> targets;
  std::istringstream list(LACUNA_GPU_TARGETS);
  for (std::string target; std::getline(list, target, ',');) targets.push_back(without_features(target));
  return targets;
}

#ifdef LACUNA_BACKEND_NVIDIA

constexpr lacuna_backend backend = LACUNA_BACKEND_NVIDIA_GPU;

std::string architecture_of(const hipDeviceProp_t& properties) {
  return "sm_" + std::to_string(10 * properties.major + properties.minor);
}

// The driver compiles sm_80's kernels for any later GPU, but Hopper's own exist only in a build for sm_90a, whose code
// runs nowhere else.
std::optional<Chip> built_for(const std::string& architecture) {
  const std::optional<Chip> chip = chip_named(architecture);
  const std::vector<std::string> targets = built_targets();
  const size_t for_hopper = std::ranges::count(targets, "sm_90a");
  if (chip == Chip::sm90 && for_hopper > 0) return chip;
  return chip && targets.size() > for_hopper ? std::optional(Chip::sm80) : std::nullopt;
}

constexpr const char* targets_variable = "LACUNA_CUDA_ARCHITECTURES";

size_t shared_bytes_of(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlockOptin; }

#else

constexpr lacuna_backend backend = LACUNA_BACKEND_AMD_GPU;

std::string architecture_of(const hipDeviceProp_t& properties) { return without_features(properties.gcnArchName); }

std::optional<Chip> built_for(const std::string& architecture) {
  return std::ranges::count(built_targets(), architecture) > 0 ? chip_named(architecture) : std::nullopt;
}

constexpr const char* targets_variable = "GPU_TARGETS";

size_t shared_bytes_of(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlock; }

#endif

hipDeviceProp_t properties_of(int ordinal) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, ordinal), "querying the GPU");
  return properties;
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

std::optional<int> default_gpu() {
  // One that only this build lacks comes last, but before the host: opening it tells the user what to build.
  enum Fitness : uint8_t { not_served, not_built, integrated, discrete };
  std::optional<int> best;
  Fitness best_fitness = not_served;
  for (int ordinal = 0, count = gpu_count(); ordinal < count; ++ordinal) {
    const hipDeviceProp_t properties = properties_of(ordinal);
    const std::string architecture = architecture_of(properties);
    Fitness fitness = chip_named(architecture) ? not_built : not_served;
    if (built_for(architecture)) fitness = properties.integrated != 0 ? integrated : discrete;
    if (fitness > best_fitness) {
      best = ordinal;
      best_fitness = fitness;
    }
  }
  return best;
}

Gpu query_gpu(int ordinal) {
  const hipDeviceProp_t properties = properties_of(ordinal);
  const std::string architecture = architecture_of(properties);
  const std::optional<Chip> chip = built_for(architecture);
  if (!chip) {
    fail(LACUNA_NOT_SUPPORTED, "GPU ", ordinal, " is ", architecture,
         ", but this build of Lacuna has kernels for " LACUNA_GPU_TARGETS,
         chip_named(architecture) ? std::string(": add it to ") + targets_variable : "");
  }
  const double memory_ghz = attribute(hipDeviceAttributeMemoryClockRate, ordinal) / 1e6;
  const double bus_bits = attribute(hipDeviceAttributeMemoryBusWidth, ordinal);
  const AmdTarget* amd = amd_target_named(architecture);
  const int transfers = amd != nullptr ? transfers_per_clock(amd->memory, memory_ghz) : 2;
  const double infinity_cache_bytes = amd != nullptr ? 1024 * bus_bits * amd->infinity_cache_kib_per_bus_bit : 0;
  return {.backend = backend,
          .name = properties.name,
          .architecture = architecture,
          .memory_bytes = static_cast<int64_t>(properties.totalGlobalMem),
          .last_cache_bytes = std::max<int64_t>(properties.l2CacheSize, static_cast<int64_t>(infinity_cache_bytes)),
          .traits = {.chip = *chip,
                     .compute_units = properties.multiProcessorCount,
                     .shared_bytes = static_cast<int>(shared_bytes_of(properties)),
                     .cache_bytes = properties.l2CacheSize,
                     .clock_ghz = attribute(hipDeviceAttributeClockRate, ordinal) / 1e6,
                     .memory_gbps = memory_ghz * transfers * bus_bits / 8}};
}

}  // namespace lacuna::arch
