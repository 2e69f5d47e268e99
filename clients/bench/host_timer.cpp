#include <algorithm>
#include <cstring>

#include "bench/timer.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double shortest_replay_us = 1e3;  // well above the clock's resolution
constexpr double budget_us = 150e3;         // so that a sweep of long products ends soon

class HostTimer final : public Timer {
 public:
  explicit HostTimer(Device& device) : device_(&device) {}

  [[nodiscard]] std::string method() const override {
    return "Each time is the median of up to 7 runs after a warm-up, by the clock.";
  }

  double warm_up(const Launch& launch) override { return clocked_microseconds(*device_, launch); }

  // Arithmetic limits these products, not the caches.
  [[nodiscard]] size_t copies(const Footprint& /*each*/, double /*launch_us*/) const override { return 1; }

  double microseconds(const Launch& launch, size_t copies, Repeats repeats) override {
    const Stopwatch total;
    std::vector<double> samples;
    while (samples.empty() || (samples.size() < repeats.replays && total.microseconds() < budget_us)) {
      const Stopwatch replay;
      size_t launches = 0;
      while (launches == 0 || (launches < repeats.launches && replay.microseconds() < shortest_replay_us)) {
        launch(launches++ % copies);
      }
      samples.push_back(replay.microseconds() / static_cast<double>(launches));
    }
    return median(samples);
  }

  double copy_gb_per_s() override {
    constexpr int64_t piece = 1 << 20;
    constexpr int64_t pieces = 256;
    const Buffer from = device_->allocate(piece * pieces);
    const Buffer to = device_->allocate(piece * pieces);
    device_->fill(from.get(), std::byte{1}, piece * pieces);
    const auto copy = [&](size_t /*copy*/) {
#pragma omp parallel for
      for (int64_t i = 0; i < pieces; ++i) std::memcpy(to.get() + (i * piece), from.get() + (i * piece), piece);
    };
    copy(0);
    return 2e-3 * piece * pieces / microseconds(copy, 1, {});
  }

 private:
  Device* device_;
};

}  // namespace

std::unique_ptr<Timer> make_host_timer(Device& device) { return std::make_unique<HostTimer>(device); }

double clocked_microseconds(const Device& device, const Launch& launch) {
  const Stopwatch watch;
  launch(0);
  device.synchronize();
  return std::max(watch.microseconds(), 1.0);
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

}  // namespace lacuna::clients::bench
