/* HIP's runtime where the one device is the host. Every call has ended when it returns, so all streams are alike. */
#ifndef LACUNA_HIP_ON_HOST_H
#define LACUNA_HIP_ON_HOST_H

#include <stdlib.h>
#include <string.h>

typedef enum { hipSuccess = 0, hipErrorOutOfMemory = 2, hipErrorInvalidDevice = 101 } hipError_t;

typedef enum {
  hipMemcpyHostToHost = 0,
  hipMemcpyHostToDevice = 1,
  hipMemcpyDeviceToHost = 2,
  hipMemcpyDeviceToDevice = 3,
  hipMemcpyDefault = 4
} hipMemcpyKind;

typedef struct ihipStream_t* hipStream_t;
typedef enum { hipStreamCaptureStatusNone = 0, hipStreamCaptureStatusActive = 1 } hipStreamCaptureStatus;

static inline const char* hipGetErrorString(hipError_t error) {
  if (error == hipSuccess) return "no error";
  return error == hipErrorOutOfMemory ? "out of memory" : "invalid device ordinal";
}

/* No failure comes later than its call. */
static inline hipError_t hipGetLastError(void) { return hipSuccess; }

static inline hipError_t hipGetDeviceCount(int* count) {
  *count = 1;
  return hipSuccess;
}

static inline hipError_t hipGetDevice(int* ordinal) {
  *ordinal = 0;
  return hipSuccess;
}

static inline hipError_t hipSetDevice(int ordinal) { return ordinal == 0 ? hipSuccess : hipErrorInvalidDevice; }
static inline hipError_t hipDeviceSynchronize(void) { return hipSuccess; }

static inline hipError_t hipMalloc(void** memory, size_t bytes) {
  *memory = bytes == 0 ? NULL : malloc(bytes);
  return *memory == NULL && bytes > 0 ? hipErrorOutOfMemory : hipSuccess;
}

static inline hipError_t hipFree(void* memory) {
  free(memory);
  return hipSuccess;
}

static inline hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  (void)kind;
  if (bytes > 0) memmove(to, from, bytes);
  return hipSuccess;
}

static inline hipError_t hipMemset(void* to, int value, size_t bytes) {
  if (bytes > 0) memset(to, value, bytes);
  return hipSuccess;
}

static inline hipError_t hipStreamCreate(hipStream_t* stream) {
  *stream = NULL;
  return hipSuccess;
}

static inline hipError_t hipStreamSynchronize(hipStream_t stream) {
  (void)stream;
  return hipSuccess;
}

static inline hipError_t hipStreamDestroy(hipStream_t stream) { return hipStreamSynchronize(stream); }

/* The host has no graphs. */
static inline hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  (void)stream;
  *status = hipStreamCaptureStatusNone;
  return hipSuccess;
}

static inline hipError_t hipMallocAsync(void** memory, size_t bytes, hipStream_t stream) {
  (void)stream;
  return hipMalloc(memory, bytes);
}

static inline hipError_t hipFreeAsync(void* memory, hipStream_t stream) {
  (void)stream;
  return hipFree(memory);
}

#ifdef __cplusplus
#define LACUNA_DEFAULT_STREAM = nullptr

template <class T>
hipError_t hipMalloc(T** memory, size_t bytes) {
  void* untyped = nullptr;
  const hipError_t error = hipMalloc(&untyped, bytes);
  *memory = static_cast<T*>(untyped);
  return error;
}
#else
#define LACUNA_DEFAULT_STREAM
#endif

static inline hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                        hipStream_t stream LACUNA_DEFAULT_STREAM) {
  (void)stream;
  return hipMemcpy(to, from, bytes, kind);
}

static inline hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream LACUNA_DEFAULT_STREAM) {
  (void)stream;
  return hipMemset(to, value, bytes);
}

#undef LACUNA_DEFAULT_STREAM

#endif
