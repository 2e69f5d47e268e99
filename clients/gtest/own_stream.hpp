// Streams and graphs of a real GPU runtime. LACUNA_HAS_GRAPHS is defined where the build has one.
#pragma once

#if defined(LACUNA_BACKEND_NVIDIA) || (defined(LACUNA_BACKEND_AMD) && !defined(LACUNA_WAVESIM))
#define LACUNA_HAS_GRAPHS

#include "common/peers/graph.hpp"

namespace lacuna::clients {

// The handle's stream while it lives. It does not wait for the default stream, so a launch on the wrong one shows.
class OwnStream {
 public:
  explicit OwnStream(const Device& device) : handle_(device.handle()) {
    gpu::check(LACUNA_GPU(SetDevice)(device.info().device), "choosing the GPU");
    gpu::check(LACUNA_GPU(StreamCreateWithFlags)(stream_.out(), LACUNA_GPU(StreamNonBlocking)), "creating a stream");
    check(lacuna_set_stream(handle_, get()));
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { lacuna_set_stream(handle_, nullptr); }

  [[nodiscard]] gpu::Stream get() const { return stream_.get(); }

 private:
  lacuna_handle handle_;
  Owned<gpu::Stream, LACUNA_GPU(StreamDestroy)> stream_;
};

}  // namespace lacuna::clients

#endif
