#include "lds.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "wave.hpp"
#include "wavesim/wavesim.hpp"

namespace wavesim {
namespace {

constexpr int widest_access = 16;

// Larger than any chip's, so that there is always poison past the end.
alignas(256) std::byte memory[256 * 1024];
int limit = 0;
int allocated = 0;

void note(bool writes, const std::byte* address, int bytes) {
  const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory));
  if (offset < 0 || offset + bytes > allocated) {
    fail_lane(writes ? "a write" : "a read", " of ", bytes, " bytes at ", offset, " is outside the block's ", allocated,
              " bytes of LDS");
  }
  if (running_trace == nullptr) return;
  for (int done = 0; done < bytes; done += widest_access) {
    const LdsInstruction instruction{.writes = writes, .bytes = std::min(bytes - done, widest_access)};
    (*running_trace)[instruction][running_lane->index].push_back(static_cast<int>(offset) + done);
  }
}

}  // namespace

void reset_lds(const Chip& chip) {
  limit = chip.lds_kib * 1024;
  allocated = 0;
}

std::vector<std::byte> save_lds() { return {memory, memory + allocated}; }

void restore_lds(const std::vector<std::byte>& contents) {
  allocated = 0;
  std::ranges::copy(contents, shared_memory(static_cast<int>(contents.size())));
}

std::byte* shared_memory(int bytes) {
  if (bytes == allocated) return memory;
  if (allocated != 0) fail_lane("LDS is allocated twice, with ", allocated, " and ", bytes, " bytes");
  if (bytes > limit) fail_lane(bytes, " bytes of LDS are more than the chip's ", limit);
  allocated = bytes;
  __asan_poison_memory_region(memory, sizeof memory);
  __asan_unpoison_memory_region(memory, bytes);
  std::memset(memory, garbage, bytes);
  return memory;
}

void note_shared_read(const std::byte* address, int bytes) { note(false, address, bytes); }
void note_shared_write(const std::byte* address, int bytes) { note(true, address, bytes); }

}  // namespace wavesim
