#include "host/pool.hpp"

#include <linux/futex.h>
#include <omp.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>

#include "common/fork.hpp"
#include "host/cpu.hpp"

namespace lacuna::host {
namespace {

// Long enough to bridge the gap between the products of a loop, since waking a thread takes tens of microseconds.
constexpr std::chrono::microseconds spin_time{200};
// The default of 8 MiB for each would use up a capped address space.
constexpr size_t stack_bytes = 1 << 20;

// Spins for a moment and then sleeps. Whoever makes the condition true calls wake() afterwards.
template <class Condition, class Pause>
void wait_until(std::atomic<uint32_t>& is_asleep, const Condition& condition, const Pause& pause) {
  while (!condition()) {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    do {
      pause();
      if (condition()) return;
    } while (std::chrono::steady_clock::now() < deadline);
    is_asleep = 1;
    if (!condition()) syscall(SYS_futex, &is_asleep, FUTEX_WAIT_PRIVATE, 1, nullptr);
    is_asleep = 0;
  }
}

// Returns whether the thread was asleep.
bool wake(std::atomic<uint32_t>& is_asleep) {
  if (is_asleep == 0 || is_asleep.exchange(0) == 0) return false;
  syscall(SYS_futex, &is_asleep, FUTEX_WAKE_PRIVATE, 1);
  return true;
}

// OMP_PROC_BIND pins the caller to one place, which its helpers would inherit. They may use all of OpenMP's places.
void allow_all_places(pthread_attr_t& attributes) {
  if (omp_get_proc_bind() == omp_proc_bind_false) return;
  cpu_set_t cpus{};
  std::array<int, CPU_SETSIZE> ids{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, ids.data());
    for (int i = 0; i < count; ++i) CPU_SET(ids[i], &cpus);
  }
  if (CPU_COUNT(&cpus) > 0) pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
}

// The program's signals are for its own threads, but a fault can only be handled where it happens.
sigset_t asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&signals, fault);
  return signals;
}

}  // namespace

Pool::Pool(int most_threads)
    : generation_(ForkFence::generation()), helpers_(std::make_unique<Helper[]>(most_threads)) {}

Pool::~Pool() {
  if (is_inherited()) return;
  is_closing_ = true;
  for (int thread = 1; thread < started_; ++thread) wake(helpers_[thread].is_asleep);
  for (int thread = 1; thread < started_; ++thread) pthread_join(helpers_[thread].id, nullptr);
}

bool Pool::is_inherited() const { return generation_ != ForkFence::generation(); }

void Pool::run(int64_t tasks, int threads, Work work) {
  if (started_ < threads) start_helpers(threads);
  work_ = work;
  first_task_ = end_task_;
  std::fegetenv(&rounding_);
  threads_ = std::min(threads, started_);
  next_to_wake_ = 1;
  const int64_t end = first_task_ + tasks;
  end_task_ = end;
  take_tasks(0);
  // Yielding here could give another program the caller's core for a whole time slice.
  wait_until(is_caller_asleep_, [&] { return finished_ == end; }, cpu::spin_pause);
}

// Not std::thread, which cannot be given a stack size.
void Pool::start_helpers(int threads) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return;
  pthread_attr_setstacksize(&attributes, stack_bytes);
  allow_all_places(attributes);
  const sigset_t blocked = asynchronous_signals();
  sigset_t callers;
  pthread_sigmask(SIG_SETMASK, &blocked, &callers);
  const auto main = [](void* argument) -> void* {
    Helper& helper = *static_cast<Helper*>(argument);
    helper.pool->serve(helper);
    return nullptr;
  };
  for (; started_ < threads; ++started_) {
    Helper& helper = helpers_[started_];
    helper.pool = this;
    helper.thread = started_;
    if (pthread_create(&helper.id, &attributes, main, &helper) != 0) break;
  }
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  pthread_attr_destroy(&attributes);
}

// An idle helper yields, so that on a shared core it loses its turn between tasks rather than within one.
void Pool::serve(Helper& helper) {
  while (!is_closing_) {
    take_tasks(helper.thread);
    wait_until(helper.is_asleep, [&] { return is_closing_ || has_tasks_for(helper.thread); }, sched_yield);
  }
}

bool Pool::has_tasks_for(int thread) const { return next_task_ < end_task_ && thread < threads_; }

// Claims shrink with the tasks that are left, so that the threads end together.
void Pool::take_tasks(int thread) {
  int64_t adopted_end = 0;
  while (true) {
    int64_t first = next_task_;
    const int64_t end = end_task_;
    const int threads = threads_;
    if (first >= end || thread >= threads) return;
    const int64_t count = std::max<int64_t>((end - first) / (2 * threads), 1);
    if (!next_task_.compare_exchange_weak(first, first + count)) continue;
    // The caller's rounding mode and its treatment of subnormals decide the bits, whichever thread has the task.
    if (thread != 0 && adopted_end != end) std::fesetenv(&rounding_);
    adopted_end = end;
    if (first + count < end) wake_two_helpers();
    work_.run(work_.context, first - first_task_, first - first_task_ + count, thread);
    if (finished_.fetch_add(count) + count == end) wake(is_caller_asleep_);
  }
}

// Every thread that claims tasks passes the news on, so the helpers wake as a tree does, and not one after another.
void Pool::wake_two_helpers() {
  for (int woken = 0; woken < 2 && next_to_wake_ < threads_;) {
    const int thread = next_to_wake_++;
    if (thread < threads_ && wake(helpers_[thread].is_asleep)) ++woken;
  }
}

}  // namespace lacuna::host
