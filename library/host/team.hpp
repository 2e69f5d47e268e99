// A handle's threads, and the scratch memory that each keeps from one product to the next.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "host/pool.hpp"

namespace lacuna::host {

class Team {
 public:
  // 0 asks for as many threads as an OpenMP region would have.
  explicit Team(int size);

  [[nodiscard]] int size() const { return size_; }

  // Waking a thread costs about as much as this many multiplications.
  [[nodiscard]] int threads_for(double multiplications) const {
    constexpr double least_share = 1 << 18;
    return static_cast<int>(std::clamp(multiplications / least_share, 1.0, static_cast<double>(size_)));
  }

  [[nodiscard]] int threads_for(int64_t tasks, int64_t least_share) const {
    return static_cast<int>(std::clamp<int64_t>(tasks / least_share, 1, size_));
  }

  // Gives that many threads their scratch, so that no later step of a product can fail. Returns the caller's own.
  template <class Scratch>
  Scratch& prepare(int threads) {
    reserve(threads, sizeof(Scratch));
    return scratch_of<Scratch>(0);
  }

  // Memory for a part of an operand, which all threads share.
  [[nodiscard]] std::byte* panel(size_t bytes);

  // Calls body(first, end, thread), which must not throw, for ranges that cover the tasks.
  template <class Body>
  void for_ranges(int64_t tasks, int threads, const Body& body) {
    const auto call = [](const void* context, int64_t first, int64_t end, int thread) {
      (*static_cast<const Body*>(context))(first, end, thread);
    };
    run(tasks, threads, {call, &body});
  }

  // Calls body(task, scratch), which must not throw, for each task. The scratch holds garbage.
  template <class Scratch, class Body>
  void for_each(int64_t tasks, int threads, const Body& body) {
    threads = static_cast<int>(std::min<int64_t>(threads, tasks));
    reserve(threads, sizeof(Scratch));
    for_ranges(tasks, threads, [&](int64_t first, int64_t end, int thread) {
      for (int64_t task = first; task < end; ++task) body(task, scratch_of<Scratch>(thread));
    });
  }

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  struct Memory {
    std::unique_ptr<CacheLine[]> memory;
    size_t bytes = 0;

    void grow_to(size_t least_bytes);
  };

  template <class Scratch>
  Scratch& scratch_of(int thread) {
    return *reinterpret_cast<Scratch*>(scratch_[thread].memory.get());
  }

  void prepare_pool();
  void reserve(size_t threads, size_t bytes);
  void run(int64_t tasks, int threads, Work work);

  int size_;
  std::vector<Memory> scratch_;
  Memory panel_;
  std::unique_ptr<Pool> pool_;  // made when a second thread is first wanted
};

}  // namespace lacuna::host
