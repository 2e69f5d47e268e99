#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>

#include "bench/probes.hpp"
#include "bench/timer.hpp"
#include "common/peers/graph.hpp"

namespace lacuna::clients::bench {
namespace {

using Event = Owned<LACUNA_GPU(Event_t), LACUNA_GPU(EventDestroy)>;

constexpr double quick_launch_us = 100;  // no limit on the copies or the launches applies below this
constexpr double slow_copy_us = 25e3;
constexpr size_t rough_launches = 32;
constexpr double least_us = 1e-3;  // a difference of two times may be noise alone, and ratios divide by it

class GpuTimer final : public Timer {
 public:
  GpuTimer(Device& device, Launches how)
      : Timer(how), device_(&device), foreign_data_(device.allocate(foreign_bytes(device.info().compute_units))) {
    gpu::check(LACUNA_GPU(SetDevice)(device.info().device), "choosing the GPU");
    gpu::check(LACUNA_GPU(StreamCreate)(stream_.out()), "creating a stream");
    for (Event& event : events_) gpu::check(LACUNA_GPU(EventCreate)(event.out()), "creating an event");
    device.fill(foreign_data_.get(), std::byte{0}, foreign_bytes(device.info().compute_units));
    device.synchronize();
    device.set_stream(stream_.get());
    if (launches == Launches::apart) launch_foreign();  // a first launch loads its code
  }
  ~GpuTimer() override { lacuna_set_stream(device_->handle(), nullptr); }

  [[nodiscard]] std::string method() const override {
    return launches == Launches::apart
               ? "Launches are timed apart: as in a model, a foreign kernel runs before each. Its time is subtracted."
               : "Launches are timed chained: each may start while the last one drains, which a model seldom allows.";
  }

  // Only a second launch tells a slow one from one that had to load its code.
  double warm_up(const Launch& launch) override {
    const double first_us = clocked_microseconds(*device_, launch);
    return first_us < quick_launch_us ? first_us : std::min(first_us, clocked_microseconds(*device_, launch));
  }

  [[nodiscard]] size_t copies(const Footprint& each, double launch_us) const override {
    return copies_to_rotate(device_->info(), each, launch_us);
  }

  Recording record(const Launch& launch, size_t copies, Repeats repeats) override {
    // A graph through a thousand copies takes ten times as long to build and run.
    repeats.is_rough &= copies > rough_launches;
    if (repeats.is_rough) repeats.launches = rough_launches;
    if (launches == Launches::chained) return record_chained(launch, copies, repeats);
    const auto after_foreign = [&](size_t copy) {
      launch_foreign();
      launch(copy);
    };
    return [both = record_chained(after_foreign, copies, repeats), foreign_us = foreign_microseconds(repeats)] {
      return std::max(both() - foreign_us, least_us);
    };
  }

  // The copy grows for as long as it is quick, which keeps it small under an emulator.
  double copy_gb_per_s() override {
    const auto most = std::min<int64_t>(std::bit_floor<uint64_t>(device_->info().memory_bytes / 16), 1 << 30);
    for (int64_t bytes = std::min<int64_t>(most, 1 << 18);; bytes = std::min(4 * bytes, most)) {
      if (const std::optional<double> us = copy_microseconds(bytes, bytes == most)) return 2e-3 * bytes / *us;
    }
  }

 private:
  void launch_foreign() {
    launch_foreign_kernel(foreign_data_.get(), device_->info().compute_units, stream_.get());
    gpu::check(LACUNA_GPU(GetLastError)(), "launching a foreign kernel");
  }

  // In a graph of as many launches, so that the start of a replay cancels too.
  double foreign_microseconds(Repeats repeats) {
    double& us = foreign_us_[{repeats.launches, repeats.is_rough}];
    if (repeats.warm_up) repeats.replays = Repeats{}.replays;
    if (us == 0) us = record_chained([this](size_t /*copy*/) { launch_foreign(); }, 1, repeats)();
    return us;
  }

  Recording record_chained(const Launch& launch, size_t copies, Repeats repeats) {
    const auto enqueue = [&] {
      for (size_t i = 0; i < repeats.launches; ++i) launch(i % copies);
    };
    const auto graph = std::make_shared<const Graph>(stream_.get(), enqueue, LACUNA_GPU(StreamCaptureModeRelaxed));
    return [this, graph, repeats] { return replay(*graph, repeats); };
  }

  // By reading alone, so that the next launches find nothing to write back.
  void clear_cache() {
    const int64_t bytes = 2 * device_->info().cache_bytes;
    if (!cache_filler_) {
      cache_filler_ = device_->allocate(bytes);
      device_->fill(cache_filler_.get(), std::byte{0}, bytes);
    }
    launch_read_kernel(cache_filler_.get(), bytes, stream_.get());
    gpu::check(LACUNA_GPU(GetLastError)(), "clearing the cache");
  }

  // All replays are queued at once, so that the GPU never waits for the host.
  double replay(const Graph& graph, Repeats repeats) {
    const auto mark = [&](size_t event) {
      gpu::check(LACUNA_GPU(EventRecord)(events_.at(event).get(), stream_.get()), "recording an event");
    };
    if (repeats.warm_up) graph.launch();
    for (size_t i = 0; i < repeats.replays; ++i) {
      if (repeats.is_rough) clear_cache();
      mark(2 * i);
      graph.launch();
      mark((2 * i) + 1);
    }
    gpu::check(LACUNA_GPU(StreamSynchronize)(stream_.get()), "running a graph");

    std::vector<double> samples;
    for (size_t i = 0; i < repeats.replays; ++i) {
      float ms = 0;
      gpu::check(LACUNA_GPU(EventElapsedTime)(&ms, events_[2 * i].get(), events_[(2 * i) + 1].get()), "reading a time");
      samples.push_back(1e3 * ms / static_cast<double>(repeats.launches));
    }
    return median(samples);
  }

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
    return std::min(record_chained(by_runtime, 1, few)(), record_chained(by_kernel, 1, few)());
  }

  Device* device_;
  Buffer foreign_data_;
  Buffer cache_filler_;
  std::map<std::pair<size_t, bool>, double> foreign_us_;  // by the launches in a replay, and whether it is rough
  Owned<gpu::Stream, LACUNA_GPU(StreamDestroy)> stream_;
  std::array<Event, 2 * Repeats{}.replays> events_;
};

}  // namespace

std::unique_ptr<Timer> make_gpu_timer(Device& device, Launches launches) {
  return std::make_unique<GpuTimer>(device, launches);
}

}  // namespace lacuna::clients::bench
