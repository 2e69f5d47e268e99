// The part of HIP's host API that Lacuna uses. All work is done by the time its call returns.
#pragma once

#include <cstddef>

#include "wavesim/wavesim.hpp"

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorLaunchFailure = 719,
};

enum hipMemcpyKind { hipMemcpyHostToDevice = 1, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault };

enum hipDeviceAttribute_t {
  hipDeviceAttributeClockRate,
  hipDeviceAttributeL2CacheSize,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMemoryBusWidth,
  hipDeviceAttributeMemoryClockRate,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
};

struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem;
  size_t sharedMemPerBlock;
  int warpSize;
  int multiProcessorCount;
  int l2CacheSize;
  int clockRate;        // kHz
  int memoryClockRate;  // kHz
  int memoryBusWidth;   // bits
  int integrated;
};

using hipStream_t = struct ihipStream_t*;
enum hipStreamCaptureStatus { hipStreamCaptureStatusNone, hipStreamCaptureStatusActive };

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
};

WAVESIM_API hipError_t hipGetLastError();
// For hipErrorLaunchFailure, this is what the simulator found wrong in the calling thread's last failed launch.
WAVESIM_API const char* hipGetErrorString(hipError_t error);

WAVESIM_API hipError_t hipGetDeviceCount(int* count);
WAVESIM_API hipError_t hipGetDevice(int* ordinal);
WAVESIM_API hipError_t hipSetDevice(int ordinal);
WAVESIM_API hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int ordinal);
WAVESIM_API hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int ordinal);
WAVESIM_API hipError_t hipDeviceSynchronize();

WAVESIM_API hipError_t hipMalloc(void** pointer, size_t bytes);
WAVESIM_API hipError_t hipFree(void* pointer);
WAVESIM_API hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t stream);
WAVESIM_API hipError_t hipFreeAsync(void* pointer, hipStream_t stream);
inline constexpr unsigned hipHostMallocDefault = 0;
WAVESIM_API hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned flags);
WAVESIM_API hipError_t hipHostFree(void* pointer);
WAVESIM_API hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind);
WAVESIM_API hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream);
WAVESIM_API hipError_t hipMemset(void* to, int value, size_t bytes);
WAVESIM_API hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream);

WAVESIM_API hipError_t hipStreamCreate(hipStream_t* stream);
WAVESIM_API hipError_t hipStreamDestroy(hipStream_t stream);
WAVESIM_API hipError_t hipStreamSynchronize(hipStream_t stream);
// There are no graphs, so no stream is ever captured.
WAVESIM_API hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status);
