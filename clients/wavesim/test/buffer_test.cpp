// Buffer instructions, loads straight into LDS, and transposing reads.
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "device.hpp"

namespace wavesim::test {
namespace {

Buffer buffer_of(std::vector<uint32_t>& words, size_t bytes) {
  return __builtin_amdgcn_make_buffer_rsrc(words.data(), 0, bytes, 0);
}

std::vector<uint32_t> counted_from_one(size_t count) {
  std::vector<uint32_t> words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

TEST(Buffer, ReadsZeroAndWritesNothingOutOfRange) {
  std::vector<uint32_t> words = counted_from_one(6);
  std::vector<uint32_t> seen(3);
  const auto kernel = [&] {
    const uint32_t offset = threadIdx.x < 2 ? 4 * threadIdx.x : 16;
    seen[threadIdx.x] = __builtin_amdgcn_raw_buffer_load_b32(buffer_of(words, 16), offset, 4, 0);
    __builtin_amdgcn_raw_buffer_store_b32(9, buffer_of(words, 16), offset, 4, 0);
  };
  EXPECT_EQ(run("gfx1100", 1, 3, kernel), "");
  EXPECT_EQ(seen, (std::vector<uint32_t>{2, 3, 0}));
  EXPECT_EQ(words, (std::vector<uint32_t>{1, 9, 9, 4, 5, 6}));
}

// Of 16 bytes, from an allocation of 64.
std::string load(uint32_t bytes, uint32_t lane_offset, uint32_t wave_offset) {
  std::vector<uint32_t> words(16);
  U32x4 value;
  return run("gfx942", 1, 1, [&] {
    value = __builtin_amdgcn_raw_buffer_load_b128(buffer_of(words, bytes), lane_offset, wave_offset, 0);
  });
}

TEST(Buffer, RefusesWhatChipsDisagreeOn) {
  EXPECT_EQ(load(64, 32, 16), "");
  EXPECT_EQ(load(64, 64, 16), "");
  EXPECT_TRUE(mentions(load(64, 52, 0), "straddles its end"));
  EXPECT_TRUE(mentions(load(64, 48, 16), "only if the wave's offset counts"));
  EXPECT_TRUE(mentions(load(64, 0xFFFFFFF0, 16), "overflows 32 bits"));
}

TEST(BufferDeathTest, RangeLargerThanTheAllocation) {
  EXPECT_EQ(load(80, 48, 0), "");
  EXPECT_DEATH(load(80, 64, 0), "heap-buffer-overflow");
}

TEST(Buffer, HasScalarsThatAllLanesShare) {
  std::vector<uint32_t> words(16);
  const auto some_skip_the_first = [&] {
    if (threadIdx.x % 2 == 0) __builtin_amdgcn_raw_buffer_load_b32(buffer_of(words, 64), 0, 4, 0);
    __builtin_amdgcn_raw_buffer_load_b32(buffer_of(words, 64), 0, 8 + threadIdx.x / 32 * 4, 0);
  };
  EXPECT_EQ(run("gfx1201", 1, 64, some_skip_the_first), "");
  EXPECT_TRUE(mentions(run("gfx942", 1, 64, some_skip_the_first), "lanes 0 and 32 differ"));
  const auto own_ranges = [&] { __builtin_amdgcn_raw_buffer_load_b32(buffer_of(words, 4 + threadIdx.x), 0, 0, 0); };
  EXPECT_TRUE(mentions(run("gfx942", 1, 2, own_ranges), "lanes 0 and 1 differ"));
}

void await_loads_but(int pending) { __builtin_amdgcn_s_waitcnt(0x0f70 | pending % 16 | pending / 16 << 14); }

// Two waves pass stages through a ring in LDS, and each reads what the other loaded. The defaults are correct.
struct Ring {
  int slots = 3;
  int ahead = 2;  // stages that are asked for before the first is read
  int left_pending = 1;
  bool waits = true;
  bool has_barrier = true;
  bool waits_at_the_end = true;
  const char* target = "gfx950";

  [[nodiscard]] std::string fault() const {
    constexpr unsigned threads = 128;
    constexpr unsigned stage_bytes = 16 * threads;
    constexpr unsigned stages = 24;
    std::vector<uint32_t> words = counted_from_one(stages * stage_bytes / 4);
    int wrong = 0;
    const auto kernel = [&] {
      std::byte* lds = shared_memory(slots * static_cast<int>(stage_bytes));
      const auto slot_of = [&](size_t stage) { return lds + stage % slots * stage_bytes; };
      const auto ask_for = [&](unsigned stage) {
        __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer_of(words, 4 * words.size()),
                                                 slot_of(stage) + size_t{threadIdx.x} / 64 * 1024, 16,
                                                 stage * stage_bytes + 16 * threadIdx.x, 0, 0, 0);
      };
      for (int stage = 0; stage < ahead; ++stage) ask_for(stage);
      // The last stage is out of range.
      for (unsigned stage = 0; stage <= stages; ++stage) {
        if (waits) await_loads_but(left_pending);
        if (has_barrier) __builtin_amdgcn_s_barrier();
        ask_for(stage + ahead);
        const size_t other = threadIdx.x ^ 65;
        const std::byte* address = slot_of(stage) + 16 * other + 12;
        note_shared_read(address, 4);
        uint32_t word = 0;
        std::memcpy(&word, address, 4);
        if (word != (stage < stages ? stage * stage_bytes / 4 + 4 * other + 4 : 0)) ++wrong;
      }
      if (waits_at_the_end) await_loads_but(0);
    };
    const std::string message = run(target, 1, threads, kernel);
    return message.empty() && wrong != 0 ? "wrong data" : message;
  }
};

TEST(LoadIntoLds, FillsARing) {
  EXPECT_EQ(Ring{}.fault(), "");
  EXPECT_EQ((Ring{.slots = 20, .ahead = 19, .left_pending = 18}.fault()), "");
}

TEST(LoadIntoLds, NeedsAWait) { EXPECT_TRUE(mentions(Ring{.waits = false}.fault(), "no wait has covered")); }

TEST(LoadIntoLds, NeedsAWaitThatCoversIt) {
  EXPECT_TRUE(mentions(Ring{.left_pending = 2}.fault(), "no wait has covered"));
  EXPECT_TRUE(mentions(Ring{.slots = 20, .ahead = 19, .left_pending = 19}.fault(), "no wait has covered"));
}

TEST(LoadIntoLds, EndsBeforeTheKernel) {
  EXPECT_TRUE(mentions(Ring{.waits_at_the_end = false}.fault(), "the kernel ends before a load into LDS is awaited"));
}

TEST(LoadIntoLds, IsGfx950s) { EXPECT_TRUE(mentions(Ring{.target = "gfx942"}.fault(), "needs gfx950")); }

TEST(LoadIntoLds, NeedsBarriersInARingInEveryOrder) {
  for (int attempt = 0; attempt < 16; ++attempt) {
    EXPECT_NE(Ring{.has_barrier = false}.fault(), "");
    EXPECT_NE(Ring{.slots = 2}.fault(), "");
  }
}

// Wave 0 loads and waits, and wave 1 reads those bytes. Whichever runs first, a barrier is missing.
TEST(LoadIntoLds, NeedsABarrierOnEitherSideForOtherWaves) {
  std::vector<uint32_t> words(4);
  const auto kernel = [&] {
    std::byte* lds = shared_memory(1024);
    if (threadIdx.x >= 64) return note_shared_read(lds, 4);
    __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer_of(words, 16), lds, 16, 0, 0, 0, 0);
    await_loads_but(0);
  };
  std::string faults;
  for (int attempt = 0; attempt < 32; ++attempt) {
    const std::string fault = run("gfx950", 1, 128, kernel);
    EXPECT_NE(fault, "");
    faults += fault;
  }
  EXPECT_TRUE(mentions(faults, "a read at 0 needs a barrier after wave 0's wait"));
  EXPECT_TRUE(mentions(faults, "a load into LDS at 0 needs a barrier after wave 1's access"));
}

TEST(LoadIntoLds, ArrivesOnlyAtTheWait) {
  std::vector<uint32_t> words = counted_from_one(4);
  const auto kernel = [&] {
    std::byte* lds = shared_memory(1024);
    lds[0] = std::byte{7};
    __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer_of(words, 16), lds, 16, 0, 0, 0, 0);
    __syncthreads();
    EXPECT_EQ(lds[0], std::byte{0xFF});
    await_loads_but(0);
    note_shared_read(lds, 1);
    EXPECT_EQ(lds[0], std::byte{1});
  };
  EXPECT_EQ(run("gfx950", 1, 64, kernel), "");
}

TEST(LoadIntoLds, OfOneWordALaneIsWatchedToo) {
  std::vector<uint32_t> words = counted_from_one(64);
  const auto read_after = [&](int left_pending) {
    return run("gfx950", 1, 64, [&] {
      std::byte* lds = shared_memory(256);
      __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer_of(words, 256), lds, 4, 4 * (63 - threadIdx.x), 0, 0, 0);
      await_loads_but(left_pending);
      note_shared_read(lds + 252, 4);
      EXPECT_EQ(reinterpret_cast<uint32_t*>(lds)[threadIdx.x], 64 - threadIdx.x);
    });
  };
  EXPECT_EQ(read_after(0), "");
  EXPECT_TRUE(mentions(read_after(1), "no wait has covered"));
}

// Each group of 16 lanes reads its own columns of a matrix with rows of 64 elements.
template <class Element, class Read>
void expect_columns(Read read) {
  constexpr unsigned count = 8 / sizeof(Element);
  const auto value = [](unsigned row, unsigned column) { return static_cast<Element>(row * 31 + column * 3); };
  const auto kernel = [&] {
    auto* matrix = reinterpret_cast<Element*>(shared_memory(512));
    const unsigned lane = threadIdx.x;
    for (unsigned row = 0; row < count; ++row) matrix[64 * row + lane] = value(row, lane);
    __builtin_amdgcn_wave_barrier();
    const unsigned first = lane % 16 * count;
    const auto column =
        std::bit_cast<std::array<Element, count>>(read(&matrix[first / 16 * 64 + lane / 16 * 16 + first % 16]));
    for (unsigned row = 0; row < count; ++row) EXPECT_EQ(column[row], value(row, lane));
  };
  EXPECT_EQ(run("gfx950", 1, 64, kernel), "");
}

TEST(TransposingRead, GivesEachLaneAColumn) {
  expect_columns<uint16_t>(__builtin_amdgcn_ds_read_tr16_b64_v4i16);
  expect_columns<uint8_t>(__builtin_amdgcn_ds_read_tr8_b64_v2i32);
}

TEST(TransposingRead, NeedsAWholeWaveOfGfx950AndAlignment) {
  const auto at = [](int offset) {
    return [=] { __builtin_amdgcn_ds_read_tr8_b64_v2i32(shared_memory(16) + offset); };
  };
  EXPECT_EQ(run("gfx950", 1, 64, at(8)), "");
  EXPECT_TRUE(mentions(run("gfx950", 1, 63, at(8)), "63 of the wave's 64"));
  EXPECT_TRUE(mentions(run("gfx942", 1, 64, at(8)), "needs gfx950"));
  EXPECT_TRUE(mentions(run("gfx950", 1, 64, at(4)), "not at a multiple of 8"));
}

}  // namespace
}  // namespace wavesim::test
