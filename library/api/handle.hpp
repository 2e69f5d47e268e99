#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "common/barrier.hpp"
#include "common/fork.hpp"
#include "runtime/chooser.hpp"
#include "runtime/device.hpp"
#include "runtime/log.hpp"

struct lacuna_handle_s {
  explicit lacuna_handle_s(std::unique_ptr<lacuna::Device> opened) : device(std::move(opened)), chooser(*device) {}

  // The first call in a forked child comes here, with the mutex held.
  void adopt();

  std::unique_ptr<lacuna::Device> device;
  lacuna::Chooser chooser;
  std::unique_ptr<lacuna::Log> log = lacuna::Log::from_environment();
  lacuna::ForkSafeMutex mutex;  // recursive, since the caller's allocator may call back in
  uint32_t generation = lacuna::ForkFence::generation();
};

namespace lacuna {

// The barrier of every call that takes a handle. Threads that share the handle run their bodies one at a time.
template <class Body>
lacuna_status in_turn(lacuna_handle handle, const Body& body) noexcept {
  return guarded([&] {
    const std::scoped_lock turn(required(handle, "handle").mutex);
    if (handle->generation != ForkFence::generation()) handle->adopt();
    body();
  });
}

}  // namespace lacuna
