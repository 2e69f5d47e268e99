#include "arch/devices.hpp"

#include <algorithm>
#include <optional>
#include <sstream>
#include <string_view>
#include <vector>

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

// A chip's own kernels exist only in a build for its target with the suffix "a", whose code runs nowhere else.
std::optional<Chip> built_for(const std::string& architecture) {
  const std::optional<Model> model = model_named(architecture);
  const std::vector<std::string> targets = built_targets();
  if (!model) return std::nullopt;
  if (std::ranges::count(targets, architecture + 'a') > 0) return model->chip;
  if (std::ranges::all_of(targets, [](const std::string& target) { return target.ends_with('a'); }))
    return std::nullopt;
  return facts_of(model->chip).base.value_or(model->chip);
}

constexpr const char* targets_variable = "LACUNA_CUDA_ARCHITECTURES";

size_t shared_bytes_of(const hipDeviceProp_t& properties) { return properties.sharedMemPerBlockOptin; }

#else

constexpr lacuna_backend backend = LACUNA_BACKEND_AMD_GPU;

std::string architecture_of(const hipDeviceProp_t& properties) { return without_features(properties.gcnArchName); }

std::optional<Chip> built_for(const std::string& architecture) {
  const std::optional<Model> model = model_named(architecture);
  return model && std::ranges::count(built_targets(), architecture) > 0 ? std::optional(model->chip) : std::nullopt;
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
  std::optional<int> best;
  int best_rank = 0;
  for (int ordinal = 0, count = gpu_count(); ordinal < count; ++ordinal) {
    const hipDeviceProp_t properties = properties_of(ordinal);
    const std::string architecture = architecture_of(properties);
    // One that only this build lacks comes last, but before the host: opening it tells the user what to build.
    int rank = model_named(architecture) ? 1 : 0;
    if (built_for(architecture)) rank = properties.integrated != 0 ? 2 : 3;
    if (rank > best_rank) {
      best = ordinal;
      best_rank = rank;
    }
  }
  return best;
}

Gpu query_gpu(int ordinal) {
  const hipDeviceProp_t properties = properties_of(ordinal);
  const std::string architecture = architecture_of(properties);
  const std::optional<Chip> chip = built_for(architecture);
  const std::optional<Model> model = model_named(architecture);
  if (!chip || !model) {
    fail(LACUNA_NOT_SUPPORTED, "GPU ", ordinal, " is ", architecture,
         ", but this build of Lacuna has kernels for " LACUNA_GPU_TARGETS,
         model ? std::string(": add it to ") + targets_variable : "");
  }
  const double memory_ghz = attribute(hipDeviceAttributeMemoryClockRate, ordinal) / 1e6;
  const double bus_bits = attribute(hipDeviceAttributeMemoryBusWidth, ordinal);
  const double infinity_cache_bytes = 1024 * bus_bits * model->target.infinity_cache_kib_per_bus_bit;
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
                     .memory_gbps = memory_gbps_of(model->target.memory, memory_ghz, bus_bits)}};
}

}  // namespace lacuna::arch
