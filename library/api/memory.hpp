// A device's memory. It is shared, since a sparse matrix may outlive the handle that allocated it.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <memory>

namespace lacuna {

inline constexpr size_t memory_alignment = 256;

// The host's heap, or the caller's allocator where the options name one.
class Memory {
 public:
  explicit Memory(const lacuna_options& options) : options_(options) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  // 0 bytes give a null pointer, which release() accepts.
  [[nodiscard]] virtual void* allocate(size_t bytes) const;
  virtual void release(void* memory) const;

 private:
  [[nodiscard]] virtual void* allocate_natively(size_t bytes) const;
  virtual void release_natively(void* memory) const;

  lacuna_options options_;
};

struct Release {
  std::shared_ptr<Memory> owner;
  void operator()(std::byte* memory) const noexcept;
};

using Buffer = std::unique_ptr<std::byte, Release>;

Buffer allocate_buffer(const std::shared_ptr<Memory>& memory, size_t bytes);

}  // namespace lacuna
