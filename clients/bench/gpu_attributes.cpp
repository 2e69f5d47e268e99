#include "bench/gpu_attributes.hpp"

#include "common/peers/gpu_runtime.hpp"

#ifdef LACUNA_BACKEND_NVIDIA
#define LACUNA_ATTRIBUTE(on_nvidia, on_amd) cudaDevAttr##on_nvidia
#else
#define LACUNA_ATTRIBUTE(on_nvidia, on_amd) hipDeviceAttribute##on_amd
#endif

namespace lacuna::clients::bench {

std::vector<GpuAttribute> gpu_attributes(int ordinal) {
  const auto value_of = [ordinal](auto attribute) {
    int value = 0;
    gpu::check(LACUNA_GPU(DeviceGetAttribute)(&value, attribute, ordinal), "querying the GPU");
    return value;
  };
  return {{"compute_units", value_of(LACUNA_ATTRIBUTE(MultiProcessorCount, MultiprocessorCount))},
          {"clock_khz", value_of(LACUNA_ATTRIBUTE(ClockRate, ClockRate))},
          {"memory_clock_khz", value_of(LACUNA_ATTRIBUTE(MemoryClockRate, MemoryClockRate))},
          {"memory_bus_bits", value_of(LACUNA_ATTRIBUTE(GlobalMemoryBusWidth, MemoryBusWidth))},
          {"l2_bytes", value_of(LACUNA_ATTRIBUTE(L2CacheSize, L2CacheSize))},
          {"shared_bytes", value_of(LACUNA_ATTRIBUTE(MaxSharedMemoryPerBlockOptin, MaxSharedMemoryPerBlock))}};
}

}  // namespace lacuna::clients::bench
