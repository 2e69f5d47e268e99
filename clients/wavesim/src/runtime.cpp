// HIP's host API.
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#include "chips.hpp"
#include "fault.hpp"
#include "fiber.hpp"
#include "grid.hpp"
#include "hip/hip_runtime.h"
#include "lds.hpp"

struct ihipStream_t {};

namespace {

// Memory is filled when it is allocated, so a card's worth would exhaust the host.
constexpr size_t largest_allocation = size_t{4} << 30;
constexpr size_t allocation_alignment = 256;

thread_local int current_device = 0;
thread_local hipError_t last_error = hipSuccess;
thread_local std::string last_fault;

hipError_t failed(hipError_t error) { return last_error = error; }

bool exists(int ordinal) { return ordinal >= 0 && std::cmp_less(ordinal, wavesim::visible_chips().size()); }

// A real launch takes fewer than 2^32 threads along x.
bool can_launch(dim3 grid, dim3 block) {
  const double threads = 1.0 * block.x * block.y * block.z;
  const double blocks = 1.0 * grid.x * grid.y * grid.z;
  return threads >= 1 && threads <= wavesim::max_block_threads && blocks >= 1 && blocks < 0x1p32 &&
         1.0 * grid.x * block.x < 0x1p32;
}

}  // namespace

hipError_t wavesim::launch(dim3 grid, dim3 block, const std::function<void()>& thread) {
  if (!exists(current_device)) return failed(hipErrorNoDevice);
  if (!can_launch(grid, block)) return failed(hipErrorInvalidConfiguration);
  const Chip& chip = visible_chips()[current_device];
  try {
    run_grid(chip, grid, block, thread);
    return hipSuccess;
  } catch (const Fault& fault) {
    last_fault = join("wavesim as ", chip.target, ": ", fault.what());
    return failed(hipErrorLaunchFailure);
  }
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }

const char* hipGetErrorString(hipError_t error) {
  switch (error) {
    case hipSuccess:
      return "no error";
    case hipErrorInvalidValue:
      return "invalid argument";
    case hipErrorOutOfMemory:
      return "out of memory";
    case hipErrorInvalidConfiguration:
      return "invalid size of grid or block";
    case hipErrorNoDevice:
      return "no device";
    case hipErrorInvalidDevice:
      return "invalid device ordinal";
    case hipErrorLaunchFailure:
      return last_fault.c_str();
  }
  return "unknown error";
}

hipError_t hipGetDeviceCount(int* count) {
  *count = static_cast<int>(wavesim::visible_chips().size());
  return *count > 0 ? hipSuccess : failed(hipErrorNoDevice);
}

hipError_t hipGetDevice(int* ordinal) {
  *ordinal = current_device;
  return hipSuccess;
}

hipError_t hipSetDevice(int ordinal) {
  if (!exists(ordinal)) return failed(hipErrorInvalidDevice);
  current_device = ordinal;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int ordinal) {
  if (!exists(ordinal)) return failed(hipErrorInvalidDevice);
  const wavesim::Chip& chip = wavesim::visible_chips()[ordinal];
  *properties = {.name = {},
                 .gcnArchName = {},
                 .totalGlobalMem = static_cast<size_t>(chip.memory_gib) << 30,
                 .sharedMemPerBlock = static_cast<size_t>(chip.lds_kib) << 10,
                 .warpSize = chip.lanes,
                 .multiProcessorCount = chip.processors,
                 .l2CacheSize = chip.l2_mib << 20,
                 .clockRate = chip.clock_mhz * 1000,
                 .memoryClockRate = chip.memory_clock_mhz * 1000,
                 .memoryBusWidth = chip.memory_bus_bits,
                 .integrated = chip.integrated ? 1 : 0};
  wavesim::join(chip.card, " (wavesim)").copy(properties->name, sizeof properties->name - 1);
  wavesim::join(chip.target, chip.features).copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int ordinal) {
  hipDeviceProp_t properties;
  if (const hipError_t error = hipGetDeviceProperties(&properties, ordinal); error != hipSuccess) return error;
  switch (attribute) {
    case hipDeviceAttributeClockRate:
      *value = properties.clockRate;
      break;
    case hipDeviceAttributeL2CacheSize:
      *value = properties.l2CacheSize;
      break;
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
      *value = static_cast<int>(properties.sharedMemPerBlock);
      break;
    case hipDeviceAttributeMemoryBusWidth:
      *value = properties.memoryBusWidth;
      break;
    case hipDeviceAttributeMemoryClockRate:
      *value = properties.memoryClockRate;
      break;
    case hipDeviceAttributeMultiprocessorCount:
      *value = properties.multiProcessorCount;
      break;
    case hipDeviceAttributeWarpSize:
      *value = properties.warpSize;
      break;
  }
  return hipSuccess;
}

hipError_t hipDeviceSynchronize() { return hipSuccess; }

// AddressSanitizer owns the heap, so it guards the very next byte and reports a bad or a missing hipFree.
hipError_t hipMalloc(void** pointer, size_t bytes) {
  *pointer = nullptr;
  if (bytes == 0) return hipSuccess;
  if (bytes > largest_allocation || posix_memalign(pointer, allocation_alignment, bytes) != 0) {
    return failed(hipErrorOutOfMemory);
  }
  return hipMemset(*pointer, wavesim::garbage, bytes);
}

hipError_t hipFree(void* pointer) {
  std::free(pointer);
  return hipSuccess;
}

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t /*stream*/) { return hipMalloc(pointer, bytes); }

hipError_t hipFreeAsync(void* pointer, hipStream_t /*stream*/) { return hipFree(pointer); }

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned /*flags*/) { return hipMalloc(pointer, bytes); }
hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/) {
  if (bytes == 0) return hipSuccess;
  if (to == nullptr || from == nullptr) return failed(hipErrorInvalidValue);
  std::memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t /*stream*/) {
  return hipMemcpy(to, from, bytes, kind);
}

hipError_t hipMemset(void* to, int value, size_t bytes) {
  if (bytes == 0) return hipSuccess;
  if (to == nullptr) return failed(hipErrorInvalidValue);
  std::memset(to, value, bytes);
  return hipSuccess;
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t /*stream*/) {
  return hipMemset(to, value, bytes);
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  *stream = new ihipStream_t;
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t /*stream*/) { return hipSuccess; }

hipError_t hipStreamIsCapturing(hipStream_t /*stream*/, hipStreamCaptureStatus* status) {
  *status = hipStreamCaptureStatusNone;
  return hipSuccess;
}
