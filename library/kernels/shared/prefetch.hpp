// After a dependent launch, a kernel may not read its inputs before the previous kernel has ended, but it may ask for
// them in L2, which stays coherent whatever that kernel writes. So the memory's latency, and for a small product all of
// its reads, pass while the GPU would otherwise drain.
#pragma once

#include "kernels/shared/scheduler.hpp"

namespace lacuna {

class Prefetch {
 public:
  Prefetch() = default;
  // Only so many of the first blocks take part.
  explicit Prefetch(uint32_t blocks) : blocks_(blocks) {}

  // Adds the first line_bytes of so many lines.
  void add(const std::byte* data, int64_t line_stride, int64_t lines, int64_t line_bytes) {
    const int64_t requests = ceil_div<int64_t>(line_bytes, request_bytes);
    regions_[count_++] = {data, line_stride, Divisor(requests), static_cast<uint32_t>(requests * lines)};
  }

  // By so many threads of each block.
  LACUNA_DEVICE void request(uint32_t thread, uint32_t threads) const {
    if (blockIdx.x >= blocks_) return;
    const uint32_t all_threads = threads * (gridDim.x < blocks_ ? gridDim.x : blocks_);
    LACUNA_ROLLED
    for (int r = 0; r < count_; ++r) {
      const Region region = regions_[r];
      LACUNA_ROLLED
      for (uint32_t index = blockIdx.x * threads + thread; index < region.requests; index += all_threads) {
        uint32_t line = index;
        const uint32_t byte = region.requests_per_line.divide(line) * request_bytes;
        arch::prefetch_to_cache(region.data + (line * region.line_stride + byte));
      }
    }
  }

 private:
  static constexpr int request_bytes = 128;

  struct Region {
    const std::byte* data;
    int64_t line_stride;
    Divisor requests_per_line;
    uint32_t requests;
  };

  uint32_t blocks_ = 0;
  int count_ = 0;
  Region regions_[3] = {};
};

}  // namespace lacuna
