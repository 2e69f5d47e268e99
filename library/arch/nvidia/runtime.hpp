// The part of the HIP runtime that Lacuna uses, in CUDA's terms.
#pragma once

#include <cuda_runtime_api.h>

using hipDeviceAttribute_t = cudaDeviceAttr;
using hipDeviceProp_t = cudaDeviceProp;
using hipError_t = cudaError_t;
using hipStream_t = cudaStream_t;

#define hipDeviceAttributeClockRate cudaDevAttrClockRate
#define hipDeviceAttributeMemoryBusWidth cudaDevAttrGlobalMemoryBusWidth
#define hipDeviceAttributeMemoryClockRate cudaDevAttrMemoryClockRate
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipHostMallocDefault cudaHostAllocDefault
#define hipSuccess cudaSuccess
#define hipDeviceGetAttribute cudaDeviceGetAttribute
#define hipFree cudaFree
#define hipGetDevice cudaGetDevice
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipHostFree cudaFreeHost
#define hipHostMalloc cudaHostAlloc
#define hipMalloc cudaMalloc
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemcpyDefault cudaMemcpyDefault
#define hipMemsetAsync cudaMemsetAsync
#define hipSetDevice cudaSetDevice
#define hipStreamSynchronize cudaStreamSynchronize
