#include "runtime/memory.hpp"

#include <cstdint>
#include <cstdlib>

#include "common/barrier.hpp"

namespace lacuna {

void* Memory::allocate(size_t bytes) const {
  if (bytes == 0) return nullptr;
  if (bytes > PTRDIFF_MAX) fail(LACUNA_OUT_OF_MEMORY, bytes, " bytes are more than the address space holds");
  if (options_.allocate == nullptr) return allocate_natively(bytes);
  void* memory = options_.allocate(options_.allocator_context, bytes);
  if (memory == nullptr) fail(LACUNA_OUT_OF_MEMORY, "options.allocate returned NULL for ", bytes, " bytes");
  if (reinterpret_cast<uintptr_t>(memory) % memory_alignment != 0) {
    options_.release(options_.allocator_context, memory);
    fail(LACUNA_INVALID_POINTER, "options.allocate returned memory not aligned to ", memory_alignment, " bytes");
  }
  return memory;
}

void Memory::release(void* memory) const {
  if (memory == nullptr) return;
  if (options_.release == nullptr) {
    release_natively(memory);
  } else {
    options_.release(options_.allocator_context, memory);
  }
}

void* Memory::allocate_natively(size_t bytes) const {
  void* memory = nullptr;
  if (posix_memalign(&memory, memory_alignment, bytes) != 0) {
    fail(LACUNA_OUT_OF_MEMORY, "the host has no memory for ", bytes, " bytes");
  }
  return memory;
}

void Memory::release_natively(void* memory) const { std::free(memory); }

// A GPU that has failed, or whose runtime has shut down, refuses this too, and a destructor can do nothing about it.
void Release::operator()(std::byte* memory) const noexcept {
  guarded([&] { owner->release(memory); });
}

Buffer allocate_buffer(const std::shared_ptr<Memory>& memory, size_t bytes) {
  return {static_cast<std::byte*>(memory->allocate(bytes)), Release{memory}};
}

std::byte* Storage::allocate(int64_t count, int64_t element_bytes) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes)) {
    fail(LACUNA_OUT_OF_MEMORY, count, " x ", element_bytes, " bytes are more than the address space holds");
  }
  if (bytes > 0 && static_cast<size_t>(bytes) + memory_alignment <= spare_.size()) {
    return std::exchange(spare_, spare_.subspan(round_up<size_t>(bytes, memory_alignment))).data();
  }
  buffers_.push_back(allocate_buffer(memory_, bytes));
  bytes_ += bytes;
  return buffers_.back().get();
}

}  // namespace lacuna
