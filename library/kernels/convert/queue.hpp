// The parallel steps that conversions are written in. Their functions run on the GPU, and take an index.
#pragma once

#include <algorithm>
#include <bit>

#include "arch/device.hpp"
#include "arch/devices.hpp"
#include "arch/primitives.hpp"
#include "common/search.hpp"
#include "formats/conversion.hpp"

namespace lacuna::gpu {

inline constexpr int threads = 256;

template <class Work>
struct Step {
  int64_t count;
  Work work;
};

template <class Work>
LACUNA_KERNEL(threads, 1, 64)
void conversion_step(const LACUNA_GRID_CONSTANT Step<Work> step) {
  for (int64_t i = int64_t{blockIdx.x} * threads + threadIdx.x; i < step.count; i += int64_t{gridDim.x} * threads) {
    arch::fresh_arguments(step).work(i);
  }
}

template <class Work>
void for_each(int64_t count, void* stream, const Work& work) {
  constexpr int64_t most_blocks = 1 << 16;
  if (count <= 0) return;
  const auto blocks = static_cast<unsigned>(std::min(ceil_div<int64_t>(count, threads), most_blocks));
  arch::launch<conversion_step<Work>>(blocks, threads, 0, stream, Step<Work>{count, work});
}

template <class T>
struct List {
  T* data = nullptr;
  int64_t count = 0;

  LACUNA_HOST_DEVICE T& operator[](int64_t i) const { return data[i]; }
  // Of a sorted list: how many are less.
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t rank_of(T value) const {
    return partition_point(count, [&](int64_t i) { return data[i] < value; });
  }
};

using Keys = List<uint64_t>;
using Places = List<int64_t>;

struct Sorted {
  Keys keys;
  Places order;  // where each key was
};

// Scratch memory must outlast it.
class Queue {
 public:
  Queue(int ordinal, void* stream, Arena& scratch) : current_(ordinal), stream_(stream), scratch_(&scratch) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  // After an error, too, no kernel may still use the scratch memory.
  ~Queue() { static_cast<void>(hipStreamSynchronize(stream())); }

  [[nodiscard]] hipStream_t stream() const { return static_cast<hipStream_t>(stream_); }
  void wait() const { arch::check(hipStreamSynchronize(stream()), "waiting for a conversion"); }

  [[nodiscard]] Arena& scratch() const { return *scratch_; }

  void fill_bytes(void* memory, int byte, int64_t bytes) const {
    if (bytes > 0) arch::check(hipMemsetAsync(memory, byte, bytes, stream()), "clearing memory");
  }

  template <class T>
  [[nodiscard]] T read(const T* on_device) const {
    T value;
    arch::check(hipMemcpyAsync(&value, on_device, sizeof value, hipMemcpyDefault, stream()), "copying");
    wait();
    return value;
  }

  template <class Work>
  void each(int64_t count, const Work& work) const {
    for_each(count, stream_, work);
  }

  template <class T, class Value>
  [[nodiscard]] List<T> list(int64_t count, const Value& value) const {
    const List<T> made{scratch_->array_of<T>(count), count};
    each(count, [=] __device__(int64_t i) { made[i] = value(i); });
    return made;
  }

  // The indices of which holds() is true, ascending. A thread takes a run of them, so that a dense matrix of zeros
  // needs next to no memory.
  template <class Holds>
  [[nodiscard]] Places where(int64_t count, const Holds& holds) const {
    if (count <= 0) return {};
    const int64_t length = std::max<int64_t>(8, count >> 22);
    const int64_t runs = ceil_div(count, length);
    auto* const counts = scratch_->array_of<int64_t>(2 * (runs + 1));
    int64_t* const starts = counts + runs + 1;
    // One kernel counts and then writes, which halves the code.
    const auto pass = [&](int64_t* found) {
      each(runs + 1, [=] __device__(int64_t run) {
        int64_t next = found != nullptr ? starts[run] : 0;
        for (int64_t i = run * length; i < (run + 1) * length && i < count; ++i) {
          if (!holds(i)) continue;
          if (found != nullptr) found[next] = i;
          ++next;
        }
        counts[run] = next;
      });
    };
    pass(nullptr);
    arch::exclusive_sums(counts, starts, runs + 1, allocator(), stream_);
    const int64_t total = read(starts + runs);
    const Places places{scratch_->array_of<int64_t>(total), total};
    if (total > 0) pass(places.data);
    return places;
  }

  // Of numbers that are not negative.
  struct Totals {
    int64_t sum;
    int64_t largest;
  };

  template <class Number>
  [[nodiscard]] Totals totals(int64_t count, const Number& number) {
    if (count <= 0) return {};
    if (totals_ == nullptr) totals_ = scratch_->array_of<Totals>(1);
    fill_bytes(totals_, 0, sizeof(Totals));
    auto* const cells = reinterpret_cast<unsigned long long*>(totals_);
    const int64_t workers = std::min<int64_t>(ceil_div<int64_t>(count, 8), 1 << 16);
    each(workers, [=] __device__(int64_t worker) {
      unsigned long long sum = 0;
      unsigned long long largest = 0;
      for (int64_t i = worker; i < count; i += workers) {
        const unsigned long long value = number(i);
        sum += value;
        largest = value > largest ? value : largest;
      }
      if (largest == 0) return;
      atomicAdd(cells, sum);
      atomicMax(cells + 1, largest);
    });
    return read(totals_);
  }

  // -1 if holds() is never true.
  template <class Holds>
  [[nodiscard]] int64_t first_where(int64_t count, const Holds& holds) {
    const int64_t from_end = totals(count, [=] __device__(int64_t i) { return holds(i) ? count - i : 0; }).largest;
    return from_end == 0 ? -1 : count - from_end;
  }

  // It is stable.
  [[nodiscard]] Sorted sort(const Keys& keys, uint64_t largest) const {
    if (keys.count == 0) return {};
    const Sorted sorted{{scratch_->array_of<uint64_t>(keys.count), keys.count},
                        {scratch_->array_of<int64_t>(keys.count), keys.count}};
    arch::sort_keys(keys.data, sorted.keys.data, sorted.order.data, keys.count, std::bit_width(largest | 1),
                    allocator(), stream_);
    return sorted;
  }

  // Where each run of equal keys begins.
  [[nodiscard]] Places firsts(const Keys& keys) const {
    return where(keys.count, [=] __device__(int64_t i) { return i == 0 || keys[i] != keys[i - 1]; });
  }

 private:
  [[nodiscard]] arch::Allocate allocator() const {
    return [this](size_t bytes) { return scratch_->allocate(static_cast<int64_t>(bytes), 1); };
  }

  arch::CurrentGpu current_;
  void* stream_;
  Arena* scratch_;
  Totals* totals_ = nullptr;
};

}  // namespace lacuna::gpu
