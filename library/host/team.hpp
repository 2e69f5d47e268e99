// A handle's threads, and the scratch memory that each keeps from one product to the next.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace lacuna::host {

class Team {
 public:
  explicit Team(int size) : size_(size) {}

  [[nodiscard]] int size() const { return size_; }

  // Waking a thread costs about as much as this many multiplications.
  [[nodiscard]] int threads_for(double multiplications) const {
    constexpr double least_share = 1 << 18;
    return static_cast<int>(std::clamp(multiplications / least_share, 1.0, static_cast<double>(size_)));
  }

  // Gives that many threads their scratch, so that no later step of a product can fail. Returns the caller's own.
  template <class Scratch>
  Scratch& prepare(int threads) {
    reserve(threads, sizeof(Scratch));
    return *reinterpret_cast<Scratch*>(scratch_[0].memory.get());
  }

  // Calls body(task, scratch), which must not throw, for each task. The scratch holds garbage.
  template <class Scratch, class Body>
  void for_each(int64_t tasks, int threads, const Body& body) {
    threads = static_cast<int>(std::min<int64_t>(threads, tasks));
    reserve(threads, sizeof(Scratch));
#pragma omp parallel num_threads(threads)
    {
      omp_set_num_threads(1);  // for the CBLAS, within this region alone
      auto& scratch = *reinterpret_cast<Scratch*>(scratch_[omp_get_thread_num()].memory.get());
#pragma omp for schedule(guided) nowait
      for (int64_t task = 0; task < tasks; ++task) body(task, scratch);
    }
  }

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  struct Memory {
    std::unique_ptr<CacheLine[]> memory;
    size_t bytes = 0;
  };

  void reserve(size_t threads, size_t bytes) {
    if (scratch_.size() < threads) scratch_.resize(threads);
    for (size_t thread = 0; thread < threads; ++thread) {
      if (scratch_[thread].bytes >= bytes) continue;
      scratch_[thread].memory = std::make_unique_for_overwrite<CacheLine[]>(bytes / sizeof(CacheLine) + 1);
      scratch_[thread].bytes = bytes;
    }
  }

  int size_;
  std::vector<Memory> scratch_;
};

}  // namespace lacuna::host
