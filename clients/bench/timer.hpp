// The one way in which every product is timed, ours or a peer's.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/device.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::bench {

struct Repeats {
  size_t launches = 20;  // in one replay
  size_t replays = 7;
};

class Timer {
 public:
  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  virtual ~Timer() = default;

  [[nodiscard]] virtual std::string method() const = 0;
  // The copies to rotate over, for operands of this many bytes in all.
  [[nodiscard]] virtual size_t copies(double bytes) const = 0;
  // Of one launch. It must have run once already, since a first call may load code.
  virtual double microseconds(const Launch& launch, size_t copies, Repeats repeats) = 0;
  // Bytes read plus bytes written, in a copy far larger than the caches.
  virtual double copy_gb_per_s() = 0;
};

std::unique_ptr<Timer> make_host_timer(Device& device);
// In GPU builds only. It makes the GPU current, and gives the handle a stream for as long as it lives.
std::unique_ptr<Timer> make_gpu_timer(Device& device);

double median(std::vector<double> samples);

class Stopwatch {
 public:
  [[nodiscard]] double microseconds() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lacuna::clients::bench
