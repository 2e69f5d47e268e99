// A device's memory. It is shared, since a sparse matrix may outlive the handle that allocated it.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "formats/conversion.hpp"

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

// Arrays that are released together. Those that fit lie in the spare memory, which is aligned and stays its owner's.
class Storage final : public Arena {
 public:
  explicit Storage(std::shared_ptr<Memory> memory, std::span<std::byte> spare = {})
      : memory_(std::move(memory)), spare_(spare) {}

  [[nodiscard]] std::byte* allocate(int64_t count, int64_t element_bytes) override;
  [[nodiscard]] int64_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<Memory> memory_;
  std::span<std::byte> spare_;
  std::vector<Buffer> buffers_;
  int64_t bytes_ = 0;
};

}  // namespace lacuna
