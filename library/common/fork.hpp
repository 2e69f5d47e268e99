// What it takes to go on in a forked child, which has its parent's memory but only the thread that forked.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>

namespace lacuna {

// While one lives, fork() waits, so that a child finds what it guards either unchanged or whole. It is for short steps
// that take no other lock and run none of the caller's code. Fences do not nest.
class ForkFence {
 public:
  ForkFence() { mutex_.lock(); }
  ForkFence(const ForkFence&) = delete;
  ForkFence& operator=(const ForkFence&) = delete;
  ~ForkFence() { mutex_.unlock(); }

  // The number of forks between this process and the one that loaded the library. What was made in an earlier
  // generation has been inherited.
  static uint32_t generation() { return generation_.load(std::memory_order_relaxed); }

 private:
  static void enter_child() {
    ++generation_;
    mutex_.unlock();
  }

  static inline std::mutex mutex_;
  static inline std::atomic<uint32_t> generation_;
  [[gnu::used]] static inline const int registered_ =
      pthread_atfork([] { mutex_.lock(); }, [] { mutex_.unlock(); }, enter_child);
};

// A recursive mutex that a child finds unlocked, whichever thread of its parent held it. fork() does not wait for it,
// since its holder may be in a callback that waits for the thread that forks.
class ForkSafeMutex {
 public:
  void lock() {
    if (generation_.load(std::memory_order_acquire) != ForkFence::generation()) renew();
    mutex_.lock();
  }

  void unlock() { mutex_.unlock(); }

 private:
  [[gnu::cold]] void renew() {
    const ForkFence fence;  // which also keeps two threads of the child from both renewing it
    if (generation_ == ForkFence::generation()) return;
    new (&mutex_) std::recursive_mutex;
    generation_ = ForkFence::generation();
  }

  std::recursive_mutex mutex_;
  std::atomic<uint32_t> generation_ = ForkFence::generation();
};

}  // namespace lacuna
