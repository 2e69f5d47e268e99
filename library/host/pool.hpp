// Threads that help a caller with its tasks. No task belongs to a thread until that thread claims it, so the caller
// waits only for tasks in progress, and does all of them itself if no helper gets a core.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cfenv>
#include <cstdint>
#include <memory>

namespace lacuna::host {

// Runs the tasks from first up to end, and does not throw. The caller is thread 0.
struct Work {
  void (*run)(const void* context, int64_t first, int64_t end, int thread);
  const void* context;
};

// It has one caller at a time.
class Pool {
 public:
  explicit Pool(int most_threads);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // The helpers of an inherited pool stayed in the parent process. It can only be destroyed.
  [[nodiscard]] bool is_inherited() const;
  // On at most so many threads, the caller included, and on fewer if the system grants no more.
  void run(int64_t tasks, int threads, Work work);

 private:
  using Flag = std::atomic<uint32_t>;

  struct alignas(64) Helper {
    Pool* pool = nullptr;
    int thread = 0;
    pthread_t id{};
    Flag is_asleep = 0;
  };

  void start_helpers(int threads);
  void serve(Helper& helper);
  [[nodiscard]] bool has_tasks_for(int thread) const;
  void take_tasks(int thread);
  void wake_two_helpers();

  uint32_t generation_;
  std::unique_ptr<Helper[]> helpers_;  // by thread, so the first is unused
  int started_ = 1;
  std::atomic<bool> is_closing_ = false;

  // A helper reads these only while it holds a task, which keeps the caller from changing them.
  Work work_{};
  int64_t first_task_ = 0;
  std::fenv_t rounding_{};

  // Tasks are numbered on from one run to the next, so a claim that a late helper makes for an earlier run fails.
  alignas(64) std::atomic<int64_t> next_task_ = 0;
  std::atomic<int64_t> end_task_ = 0;
  std::atomic<int> threads_ = 0;
  std::atomic<int> next_to_wake_ = 0;
  alignas(64) std::atomic<int64_t> finished_ = 0;
  Flag is_caller_asleep_ = 0;
};

}  // namespace lacuna::host
