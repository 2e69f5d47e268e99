#include <algorithm>
#include <cstring>

#include "bench/timer.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double shortest_replay_us = 1e3;  // well above the clock's resolution
constexpr double budget_us = 30e3;          // so that a sweep of long products ends soon

class HostTimer final : public Timer {
 public:
  HostTimer(Device& device, Launches how) : Timer(how), device_(&device) {}

  [[nodiscard]] std::string method() const override {
    return launches == Launches::apart ? "Calls are timed apart, by the clock: a little foreign work runs before each."
                                       : "Calls are timed chained, by the clock: each follows the last at once.";
  }

  double warm_up(const Launch& launch) override { return clocked_microseconds(*device_, launch); }

  // Arithmetic limits these products, not the caches.
  [[nodiscard]] size_t copies(const Footprint& /*each*/, double /*launch_us*/) const override { return 1; }

  Recording record(const Launch& launch, size_t copies, Repeats repeats) override {
    return [this, launch, copies, repeats] {
      const Stopwatch total;
      std::vector<double> samples;
      while (samples.empty() || (samples.size() < repeats.replays && total.microseconds() < budget_us)) {
        samples.push_back(replay(launch, copies, repeats.launches));
      }
      return median(samples);
    };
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
    return 2e-3 * piece * pieces / record(copy, 1, {})();
  }

 private:
  double replay(const Launch& launch, size_t copies, size_t most_launches) {
    double us = 0;
    size_t done = 0;
    while (done < most_launches && us < shortest_replay_us) {
      if (launches == Launches::apart) {
        for (float& value : foreign_data_) value += 1;
      }
      const Stopwatch watch;
      launch(done++ % copies);
      us += watch.microseconds();
    }
    return us / static_cast<double>(done);
  }

  Device* device_;
  std::vector<float> foreign_data_ = std::vector<float>(1 << 15);
};

}  // namespace

std::unique_ptr<Timer> make_host_timer(Device& device, Launches launches) {
  return std::make_unique<HostTimer>(device, launches);
}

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
