#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "bench/probes.hpp"
#include "bench/timer.hpp"
#include "common/peers/graph.hpp"

namespace lacuna::clients::bench {
namespace {

using Event = Owned<LACUNA_GPU(Event_t), LACUNA_GPU(EventDestroy)>;

class GpuTimer final : public Timer {
 public:
  explicit GpuTimer(Device& device) : device_(&device) {
    gpu::check(LACUNA_GPU(SetDevice)(device.info().device), "choosing the GPU");
    gpu::check(LACUNA_GPU(StreamCreate)(stream_.out()), "creating a stream");
    for (Event& event : events_) gpu::check(LACUNA_GPU(EventCreate)(event.out()), "creating an event");
    require_success(lacuna_synchronize(device.handle()));
    require_success(lacuna_set_stream(device.handle(), stream_.get()));
  }
  ~GpuTimer() override { lacuna_set_stream(device_->handle(), nullptr); }

  [[nodiscard]] std::string method() const override {
    return "Each time is the median of 7 replays of a graph of 20 launches, which rotate over copies of the operands.";
  }

  // Twice the last cache, so that no launch finds its operands there.
  [[nodiscard]] size_t copies(double bytes) const override {
    const double wanted = std::ceil(2.0 * device_->info().cache_bytes / bytes);
    return static_cast<size_t>(std::clamp<double>(wanted, 1, Repeats{}.launches));
  }

  double microseconds(const Launch& launch, size_t copies, Repeats repeats) override {
    const Graph graph(
        stream_.get(),
        [&] {
          for (size_t i = 0; i < repeats.launches; ++i) launch(i % copies);
        },
        LACUNA_GPU(StreamCaptureModeRelaxed));

    // Replay 0 warms up. All are queued at once, so that the GPU never waits for the host.
    for (size_t replay = 0; replay <= repeats.replays; ++replay) {
      graph.launch();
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

  // The better of the runtime's copy and a plain kernel.
  double copy_gb_per_s() override {
    const auto bytes = std::min<int64_t>(std::bit_floor<uint64_t>(device_->info().memory_bytes / 16), 1 << 30);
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
    by_kernel(0);
    const Repeats few{.launches = 4};
    return 2e-3 * bytes / std::min(microseconds(by_runtime, 1, few), microseconds(by_kernel, 1, few));
  }

 private:
  Device* device_;
  Owned<gpu::Stream, LACUNA_GPU(StreamDestroy)> stream_;
  std::array<Event, Repeats{}.replays + 1> events_;
};

}  // namespace

std::unique_ptr<Timer> make_gpu_timer(Device& device) { return std::make_unique<GpuTimer>(device); }

}  // namespace lacuna::clients::bench
