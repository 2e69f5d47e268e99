#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "bench/probes.hpp"
#include "bench/timer.hpp"
#include "common/peers/graph.hpp"

namespace lacuna::clients::bench {
namespace {

using Event = Owned<LACUNA_GPU(Event_t), LACUNA_GPU(EventDestroy)>;

constexpr double quick_launch_us = 100;  // no limit on the copies or the launches applies below this
constexpr double slow_copy_us = 25e3;

class GpuTimer final : public Timer {
 public:
  explicit GpuTimer(Device& device) : device_(&device) {
    gpu::check(LACUNA_GPU(SetDevice)(device.info().device), "choosing the GPU");
    gpu::check(LACUNA_GPU(StreamCreate)(stream_.out()), "creating a stream");
    for (Event& event : events_) gpu::check(LACUNA_GPU(EventCreate)(event.out()), "creating an event");
    device.synchronize();
    device.set_stream(stream_.get());
  }
  ~GpuTimer() override { lacuna_set_stream(device_->handle(), nullptr); }

  [[nodiscard]] std::string method() const override {
    return "Each time is the median of up to 7 replays of a graph whose launches rotate over copies of the operands.";
  }

  // Only a second launch tells a slow one from one that had to load its code.
  double warm_up(const Launch& launch) override {
    const double first_us = clocked_microseconds(*device_, launch);
    return first_us < quick_launch_us ? first_us : std::min(first_us, clocked_microseconds(*device_, launch));
  }

  [[nodiscard]] size_t copies(const Footprint& each, double launch_us) const override {
    return copies_to_rotate(device_->info(), each, launch_us);
  }

  double microseconds(const Launch& launch, size_t copies, Repeats repeats) override {
    const Graph graph(
        stream_.get(),
        [&] {
          for (size_t i = 0; i < repeats.launches; ++i) launch(i % copies);
        },
        LACUNA_GPU(StreamCaptureModeRelaxed));

    // All replays are queued at once, so that the GPU never waits for the host.
    for (size_t replay = 0; replay <= repeats.replays; ++replay) {
      if (replay > 0 || repeats.warm_up) graph.launch();
      gpu::check(LACUNA_GPU(EventRecord)(events_.at(replay).get(), stream_.get()), "recording an event");
    }
    gpu::check(LACUNA_GPU(StreamSynchronize)(stream_.get()), "running a graph");

    std::vector<double> samples;
    for (size_t replay = 0; replay < repeats.replays; ++replay) {
      float ms = 0;
      gpu::check(LACUNA_GPU(EventElapsedTime)(&ms, events_[replay].get(), events_[replay + 1].get()), "reading a time");
      samples.push_back(1e3 * ms / static_cast<double>(repeats.launches));
    }
    return median(samples);
  }

  // The copy grows for as long as it is quick, which keeps it small under an emulator.
  double copy_gb_per_s() override {
    const auto most = std::min<int64_t>(std::bit_floor<uint64_t>(device_->info().memory_bytes / 16), 1 << 30);
    for (int64_t bytes = std::min<int64_t>(most, 1 << 18);; bytes = std::min(4 * bytes, most)) {
      if (const std::optional<double> us = copy_microseconds(bytes, bytes == most)) return 2e-3 * bytes / *us;
    }
  }

 private:
  // The better of the runtime's copy and a plain kernel; empty if there is time for a larger copy.
  std::optional<double> copy_microseconds(int64_t bytes, bool is_largest) {
    const Buffer from = device_->allocate(bytes);
    const Buffer to = device_->allocate(bytes);
    device_->fill(from.get(), std::byte{1}, bytes);
    const Launch by_runtime = [&](size_t /*copy*/) {
      gpu::check(LACUNA_GPU(MemcpyAsync)(to.get(), from.get(), bytes, LACUNA_GPU(MemcpyDeviceToDevice), stream_.get()),
                 "copying");
    };
    const Launch by_kernel = [&](size_t /*copy*/) {
      launch_copy_kernel(to.get(), from.get(), bytes, stream_.get());
      gpu::check(LACUNA_GPU(GetLastError)(), "launching a copy");
    };
    const double launch_us = warm_up(by_kernel);
    if (!is_largest && launch_us < slow_copy_us) return std::nullopt;
    const Repeats few = affordable({.launches = 4}, 1, launch_us);
    return std::min(microseconds(by_runtime, 1, few), microseconds(by_kernel, 1, few));
  }

  Device* device_;
  Owned<gpu::Stream, LACUNA_GPU(StreamDestroy)> stream_;
  std::array<Event, Repeats{}.replays + 1> events_;
};

}  // namespace

std::unique_ptr<Timer> make_gpu_timer(Device& device) { return std::make_unique<GpuTimer>(device); }

}  // namespace lacuna::clients::bench
