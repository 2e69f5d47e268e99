/* HIP's names for CUDA's runtime. */
#ifndef LACUNA_HIP_ON_CUDA_H
#define LACUNA_HIP_ON_CUDA_H

#include <cuda_runtime.h>

typedef cudaError_t hipError_t;
typedef enum cudaMemcpyKind hipMemcpyKind;
typedef cudaStream_t hipStream_t;
typedef enum cudaStreamCaptureStatus hipStreamCaptureStatus;

#define hipSuccess cudaSuccess
#define hipErrorInvalidDevice cudaErrorInvalidDevice
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipMemcpyHostToHost cudaMemcpyHostToHost
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipMemcpyDeviceToDevice cudaMemcpyDeviceToDevice
#define hipMemcpyDefault cudaMemcpyDefault
#define hipStreamCaptureStatusNone cudaStreamCaptureStatusNone
#define hipStreamCaptureStatusActive cudaStreamCaptureStatusActive

#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDevice cudaGetDevice
#define hipSetDevice cudaSetDevice
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipMalloc cudaMalloc
#define hipMallocAsync cudaMallocAsync
#define hipFree cudaFree
#define hipFreeAsync cudaFreeAsync
#define hipMemcpy cudaMemcpy
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemset cudaMemset
#define hipMemsetAsync cudaMemsetAsync
#define hipStreamCreate cudaStreamCreate
#define hipStreamDestroy cudaStreamDestroy
#define hipStreamIsCapturing cudaStreamIsCapturing
#define hipStreamSynchronize cudaStreamSynchronize

#endif
