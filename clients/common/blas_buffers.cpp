#include "common/blas_buffers.hpp"

#include <omp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <lacuna/lacuna.hpp>
#include <mutex>
#include <string_view>
#include <vector>

// OpenBLAS's own functions, which are null with any other BLAS.
extern "C" {
[[gnu::weak]] void* blas_memory_alloc(int position);
[[gnu::weak]] void blas_memory_free(void* buffer);
[[gnu::weak]] int openblas_get_num_threads();
}

namespace lacuna::clients {
namespace {

constexpr long buffer_mib = 129;  // its largest, on x86-64, rounded up

bool is_at_risk() {
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return blas_memory_alloc != nullptr && (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA));
}

// Null if so many buffers fit, and else a message. It allocates nothing, since it also runs before main.
const char* lack_of_room(long buffers) {
  const size_t bytes = static_cast<size_t>(buffers * buffer_mib) << 20;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room != MAP_FAILED) {
    munmap(room, bytes);
    return nullptr;
  }
  static char message[200];
  std::snprintf(message, sizeof message,
                "OpenBLAS needs %ld MiB more address space than is in use, which the limit does not leave: raise "
                "ulimit -v or -d, or lower OMP_NUM_THREADS",
                buffers * buffer_mib);
  return message;
}

// As it loads, OpenBLAS takes a buffer for each thread. getenv does not work yet.
void check_before_loading(int /*count*/, char** arguments, char** environment) {
  if (!is_at_risk()) return;
  cpu_set_t cpus;
  long threads = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
  constexpr std::string_view variable = "OMP_NUM_THREADS=";
  for (; *environment != nullptr; ++environment) {
    if (!std::string_view(*environment).starts_with(variable)) continue;
    const long asked = std::strtol(*environment + variable.size(), nullptr, 10);
    if (asked > 0) threads = std::min(threads, asked);
  }
  if (const char* message = lack_of_room(threads)) {
    dprintf(STDERR_FILENO, "%s: %s\n", arguments[0], message);
    _exit(1);
  }
}

// The loader calls what is in this section before the constructors of any shared library.
[[gnu::used, gnu::section(".preinit_array")]] const auto before_loading = &check_before_loading;

}  // namespace

void reserve_blas_buffers() {
  static std::mutex mutex;
  static bool reserved = !is_at_risk();
  const std::scoped_lock lock(mutex);
  if (reserved) return;
  // Each thread needs one buffer as OpenBLAS's worker, which some have had since it loaded, and one as its caller.
  const int threads = omp_get_max_threads();
  std::vector<void*> buffers(std::max(2 * threads - openblas_get_num_threads(), threads));
  if (const char* message = lack_of_room(std::ssize(buffers))) throw Error(LACUNA_OUT_OF_MEMORY, message);
  for (void*& buffer : buffers) buffer = blas_memory_alloc(0);
  for (void* buffer : buffers) blas_memory_free(buffer);  // it stays mapped, for OpenBLAS's later use
  reserved = true;
}

}  // namespace lacuna::clients
