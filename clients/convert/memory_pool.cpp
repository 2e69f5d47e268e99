#include "convert/memory_pool.hpp"

#include <malloc.h>

#include <cstdlib>

namespace lacuna::convert {
namespace {

constexpr size_t large_bytes = size_t{2} << 20;
constexpr size_t alignment = 256;

}  // namespace

MemoryPool::MemoryPool() {
  mallopt(M_MMAP_THRESHOLD, large_bytes);  // else the heap keeps what is freed here
  mallopt(M_TRIM_THRESHOLD, 2 * large_bytes);
}

lacuna_options MemoryPool::options() {
  lacuna_options options = lacuna_default_options();
  options.allocator_context = this;
  options.allocate = [](void* pool, size_t bytes) { return static_cast<MemoryPool*>(pool)->allocate(bytes); };
  options.release = [](void* pool, void* memory) { static_cast<MemoryPool*>(pool)->release(memory); };
  return options;
}

void* MemoryPool::allocate(size_t bytes) {
  if (bytes >= large_bytes) {
    if (const auto fit = spare_.lower_bound(bytes); fit != spare_.end()) {
      const auto spare = spare_.extract(fit);
      large_[spare.mapped()] = spare.key();
      return spare.mapped();
    }
    free_spares();  // so that they do not add to the peak
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return nullptr;
  if (bytes >= large_bytes) large_[memory] = bytes;
  return memory;
}

void MemoryPool::release(void* memory) {
  const auto large = large_.extract(memory);
  if (large.empty()) return std::free(memory);
  spare_.emplace(large.mapped(), memory);
}

void MemoryPool::free_spares() {
  for (const auto& [bytes, memory] : spare_) std::free(memory);
  spare_.clear();
}

}  // namespace lacuna::convert
