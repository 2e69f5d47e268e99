#include "lds.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <bit>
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
int barriers = 0;
std::vector<ChunkUse> uses;  // empty unless the chip has loads into LDS
bool has_loads = false;

int offset_in_lds(const char* access, const std::byte* address, int bytes) {
  const auto offset = static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory));
  if (offset < 0 || offset + bytes > allocated) {
    fail_lane(access, " of ", bytes, " bytes at ", offset, " is outside the block's ", allocated, " bytes of LDS");
  }
  return static_cast<int>(offset);
}

ChunkUse& use_at(int offset) {
  ChunkUse& use = uses[offset / widest_access];
  if (use.barriers != barriers) use = {.barriers = barriers, .in_flight = use.in_flight};
  return use;
}

ChunkUse& require_landed(const char* access, int offset) {
  ChunkUse& use = use_at(offset);
  if (use.in_flight) fail_lane(access, " at ", offset, " meets a load into LDS that no wait has covered");
  if (use.loader >= 0 && use.loader != running_lane->wave) {
    fail_lane(access, " at ", offset, " needs a barrier after wave ", use.loader, "'s wait for its load into LDS");
  }
  return use;
}

void note(bool writes, const std::byte* address, int bytes) {
  const char* access = writes ? "a write" : "a read";
  const int offset = offset_in_lds(access, address, bytes);
  for (int at = offset; has_loads && at < offset + bytes; at += widest_access - at % widest_access) {
    require_landed(access, at).waves |= 1U << running_lane->wave;
  }
  if (running_trace == nullptr) return;
  for (int done = 0; done < bytes; done += widest_access) {
    const LdsInstruction instruction{.writes = writes, .bytes = std::min(bytes - done, widest_access)};
    (*running_trace)[instruction][running_lane->index].push_back(offset + done);
  }
}

}  // namespace

void reset_lds(const Chip& chip) {
  limit = chip.lds_kib * 1024;
  allocated = 0;
  barriers = 0;
  has_loads = chip.architecture == cdna4;
  uses.clear();
}

void note_barrier() { ++barriers; }

void note_load_started(std::byte* destination) {
  const int offset = offset_in_lds("a load", destination, widest_access);
  if (offset % widest_access != 0) fail_lane("a load into LDS at ", offset, " is not at a multiple of 16");
  ChunkUse& use = require_landed("a load", offset);
  if (const uint32_t others = use.waves & ~(1U << running_lane->wave); others != 0) {
    fail_lane("a load into LDS at ", offset, " needs a barrier after wave ", std::countr_zero(others), "'s access");
  }
  use.in_flight = true;
  std::memset(destination, garbage, widest_access);
}

void land_load(std::byte* destination, const U32x4& data, int bytes) {
  ChunkUse& use = use_at(static_cast<int>(destination - memory));
  use.in_flight = false;
  use.loader = running_lane->wave;
  std::memcpy(destination, &data, bytes);
}

SavedLds save_lds() { return {{memory, memory + allocated}, uses, barriers}; }

void restore_lds(const SavedLds& saved) {
  allocated = 0;
  std::ranges::copy(saved.contents, shared_memory(static_cast<int>(saved.contents.size())));
  uses = saved.uses;
  barriers = saved.barriers;
}

std::byte* shared_memory(int bytes) {
  if (bytes == allocated) return memory;
  if (allocated != 0) fail_lane("LDS is allocated twice, with ", allocated, " and ", bytes, " bytes");
  if (bytes > limit) fail_lane(bytes, " bytes of LDS are more than the chip's ", limit);
  allocated = bytes;
  if (has_loads) uses.resize((bytes + widest_access - 1) / widest_access);
  __asan_poison_memory_region(memory, sizeof memory);
  __asan_unpoison_memory_region(memory, bytes);
  std::memset(memory, garbage, bytes);
  return memory;
}

void note_shared_read(const std::byte* address, int bytes) { note(false, address, bytes); }
void note_shared_write(const std::byte* address, int bytes) { note(true, address, bytes); }

}  // namespace wavesim
