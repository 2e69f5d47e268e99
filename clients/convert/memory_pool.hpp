// The host's memory, reused: touching fresh pages takes as long as pruning what they hold.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <map>

namespace lacuna::convert {

class MemoryPool {
 public:
  MemoryPool();
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool() { free_spares(); }

  // For a handle that allocates here. The pool must outlive it and all that it makes.
  [[nodiscard]] lacuna_options options();

 private:
  void* allocate(size_t bytes);
  void release(void* memory);
  void free_spares();

  std::multimap<size_t, void*> spare_;  // by size
  std::map<void*, size_t> large_;       // in use
};

}  // namespace lacuna::convert
