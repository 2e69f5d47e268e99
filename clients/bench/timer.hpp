// The one way in which every product is timed, ours or a peer's.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/options.hpp"
#include "bench/rotation.hpp"
#include "common/device.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::bench {

// Runs launches that have been recorded, and gives the time of one.
using Recording = std::function<double()>;

class Timer {
 public:
  explicit Timer(Launches how) : launches(how) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  virtual ~Timer() = default;

  [[nodiscard]] virtual std::string method() const = 0;
  // Launches on the first copy, since a first call may load code. Returns the time of a launch roughly, never 0.
  virtual double warm_up(const Launch& launch) = 0;
  // The copies to rotate over.
  [[nodiscard]] virtual size_t copies(const Footprint& each, double launch_us) const = 0;
  // The launch has warmed up, and takes the copies in turn.
  virtual Recording record(const Launch& launch, size_t copies, Repeats repeats) = 0;
  // Bytes read plus bytes written, in a copy far larger than the caches.
  virtual double copy_gb_per_s() = 0;

  const Launches launches;
};

std::unique_ptr<Timer> make_host_timer(Device& device, Launches launches);
// In GPU builds only. It makes the GPU current, and gives the handle a stream for as long as it lives.
std::unique_ptr<Timer> make_gpu_timer(Device& device, Launches launches);

double median(std::vector<double> samples);

class Stopwatch {
 public:
  [[nodiscard]] double microseconds() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Of a launch on the first copy and the wait for its end, by the host's clock; at least 1.
double clocked_microseconds(const Device& device, const Launch& launch);

}  // namespace lacuna::clients::bench
