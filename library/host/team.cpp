// OpenMP says how many threads a program wants, but runs none of them: its regions wait for every thread to arrive, and
// hang in a forked child.
#include "host/team.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <utility>

#include "common/fork.hpp"

namespace lacuna::host {
namespace {

// Within a parallel region of the program's own, each core has a thread already.
bool may_add_threads() { return omp_get_active_level() < omp_get_max_active_levels(); }

// Under a cap on the address space, threads leave about half of it to the program. Beside its stack and its scratch
// memory, each thread that allocates makes glibc reserve 64 MiB.
int default_size() {
  constexpr rlim_t bytes_per_thread = 128 << 20;
  rlimit cap{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &cap);
  return static_cast<int>(std::clamp<rlim_t>(cap.rlim_cur / bytes_per_thread, 1, omp_get_max_threads()));
}

}  // namespace

Team::Team(int size) : size_(std::min(size == 0 ? default_size() : size, omp_get_thread_limit())) {}

void Team::prepare_pool() {
  if (pool_ && !pool_->is_inherited()) return;
  auto pool = std::make_unique<Pool>(size_);
  const ForkFence fence;
  pool_.swap(pool);
}

void Team::reserve(size_t threads, size_t bytes) {
  if (threads > 1) prepare_pool();
  if (scratch_.size() < threads) {
    const ForkFence fence;
    scratch_.resize(threads);
  }
  for (size_t thread = 0; thread < threads; ++thread) scratch_[thread].grow_to(bytes);
}

std::byte* Team::panel(size_t bytes) {
  panel_.grow_to(bytes);
  return reinterpret_cast<std::byte*>(panel_.memory.get());
}

void Team::Memory::grow_to(size_t least_bytes) {
  if (bytes >= least_bytes) return;
  Memory larger{std::make_unique_for_overwrite<CacheLine[]>(least_bytes / sizeof(CacheLine) + 1), least_bytes};
  const ForkFence fence;
  std::swap(*this, larger);
}

void Team::run(int64_t tasks, int threads, Work work) {
  if (tasks == 0) return;
  if (tasks == 1 || threads <= 1 || !may_add_threads()) return work.run(work.context, 0, tasks, 0);
  prepare_pool();
  pool_->run(tasks, static_cast<int>(std::min<int64_t>(threads, tasks)), work);
}

}  // namespace lacuna::host
