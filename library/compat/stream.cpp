#include "compat/stream.hpp"

#include "common/calls.hpp"

namespace lacuna::compat {

void check_runtime(hipError_t error, const char* action) {
  if (error == hipSuccess) return;
  static_cast<void>(hipGetLastError());  // or the next launch would be blamed for it
  fail(error == hipErrorOutOfMemory ? LACUNA_OUT_OF_MEMORY : LACUNA_DEVICE_ERROR, action,
       " failed: ", hipGetErrorString(error));
}

bool Stream::is_captured() const {
  if (is_host) return false;
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  check_runtime(hipStreamIsCapturing(id, &status), "asking whether the stream is captured");
  return status != hipStreamCaptureStatusNone;
}

Scratch::Scratch(const Stream& stream, size_t bytes) : stream_(stream) {
  if (bytes == 0) return;
  if (stream.is_host) {
    succeed(lacuna_allocate(stream.handle, bytes, &memory_));
  } else {
    check_runtime(hipMallocAsync(&memory_, bytes, stream.id), "allocating scratch memory");
  }
}

Scratch::~Scratch() {
  if (memory_ == nullptr) return;
  if (stream_.is_host) {
    lacuna_free(stream_.handle, memory_);
  } else {
    static_cast<void>(hipFreeAsync(memory_, stream_.id));
  }
}

}  // namespace lacuna::compat
