// The handle that does the work. It reuses its memory: touching fresh pages takes as long as pruning what they hold.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <map>

namespace lacuna::convert {

class Host {
 public:
  Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  [[nodiscard]] lacuna_handle handle() const { return handle_; }

 private:
  void* allocate(size_t bytes);
  void release(void* memory);
  void free_spares();

  std::multimap<size_t, void*> spare_;  // by size
  std::map<void*, size_t> large_;       // in use
  lacuna_handle handle_ = nullptr;
};

}  // namespace lacuna::convert
