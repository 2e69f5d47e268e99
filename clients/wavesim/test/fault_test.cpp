// Small kernels with one fault each, beside the same kernels without it.

#include "device.hpp"
#include "instructions.hpp"

namespace wavesim::test {
namespace {

// Multiplies the 16×16 identity by B[k][j] = k, and counts the elements of D that are not their row's number.
int wrong_after_product(bool swap_quarters_of_b) {
  int wrong = 0;
  const auto kernel = [&] {
    const int row = static_cast<int>(threadIdx.x % 16);
    const int quarter = static_cast<int>(threadIdx.x / 16);
    F16x4 a;
    F16x4 b;
    for (int i = 0; i < 4; ++i) {
      a[i] = 4 * quarter + i == row ? 1 : 0;
      b[i] = static_cast<_Float16>(4 * (swap_quarters_of_b ? quarter ^ 1 : quarter) + i);
    }
    const F32x4 d = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, F32x4{}, 0, 0, 0);
    for (int i = 0; i < 4; ++i) atomicAdd(&wrong, d[i] != static_cast<float>(4 * quarter + i) ? 1 : 0);
  };
  EXPECT_EQ(run("gfx90a", 1, 64, kernel), "");
  return wrong;
}

TEST(Fault, SwappedLaneMap) {
  EXPECT_EQ(wrong_after_product(false), 0);
  EXPECT_EQ(wrong_after_product(true), 256);
}

using Barrier = void (*)();
void no_barrier() {}

// In each of two steps, every thread publishes a number and reads that of the thread `distance` away.
int wrong_after_exchange(unsigned distance, Barrier after_write, Barrier after_read) {
  constexpr unsigned threads = 128;
  int wrong = 0;
  const auto kernel = [&] {
    auto* slots = reinterpret_cast<unsigned*>(shared_memory(threads * sizeof(unsigned)));
    const unsigned other = threadIdx.x ^ distance;
    for (unsigned step = 0; step < 2; ++step) {
      slots[threadIdx.x] = step * threads + threadIdx.x;
      after_write();
      if (slots[other] != step * threads + other) atomicAdd(&wrong, 1);
      after_read();
    }
  };
  EXPECT_EQ(run("gfx942", 1, threads, kernel), "");
  return wrong;
}

TEST(Fault, RemovedBarrier) {
  EXPECT_EQ(wrong_after_exchange(64, __syncthreads, __syncthreads), 0);
  EXPECT_GT(wrong_after_exchange(64, no_barrier, __syncthreads), 0);
  EXPECT_GT(wrong_after_exchange(64, __syncthreads, no_barrier), 0);
}

TEST(Fault, RemovedWaveBarrier) {
  EXPECT_EQ(wrong_after_exchange(1, __builtin_amdgcn_wave_barrier, __builtin_amdgcn_wave_barrier), 0);
  EXPECT_GT(wrong_after_exchange(1, no_barrier, __builtin_amdgcn_wave_barrier), 0);
  EXPECT_GT(wrong_after_exchange(1, __builtin_amdgcn_wave_barrier, no_barrier), 0);
}

// Two blocks publish a one for each thread, and the last to arrive adds them up. Counts the wrong sums of many runs.
int wrong_after_handover(Barrier before_arrival) {
  constexpr int threads = 128;
  int wrong = 0;
  for (int attempt = 0; attempt < 64; ++attempt) {
    int ones[2][threads] = {};
    int arrivals = 0;
    int sum = 0;
    const auto kernel = [&] {
      auto* is_last = reinterpret_cast<bool*>(shared_memory(1));
      ones[blockIdx.x][threadIdx.x] = 1;
      before_arrival();
      if (threadIdx.x == 0) *is_last = atomicAdd(&arrivals, 1) == 1;
      __syncthreads();
      if (*is_last) sum += ones[blockIdx.x][threadIdx.x] + ones[1 - blockIdx.x][threadIdx.x];
    };
    EXPECT_EQ(run("gfx942", 2, threads, kernel), "");
    if (sum != 2 * threads) ++wrong;
  }
  return wrong;
}

TEST(Fault, BlockThatSignalsTooEarly) {
  EXPECT_EQ(wrong_after_handover(__syncthreads), 0);
  EXPECT_GT(wrong_after_handover(no_barrier), 0);
}

TEST(Fault, BarrierThatSomeThreadsMiss) {
  const auto kernel = [] {
    if (threadIdx.x < 100) __syncthreads();
  };
  EXPECT_EQ(run("gfx942", 1, 100, kernel), "");
  EXPECT_TRUE(mentions(run("gfx942", 1, 128, kernel), "a barrier is reached by 100 of the block's 128 threads"));
}

int sum_of_bytes(const std::function<const std::byte*()>& memory, unsigned count) {
  int sum = 0;
  EXPECT_EQ(run("gfx942", 1, count, [&] { atomicAdd(&sum, static_cast<int>(memory()[threadIdx.x])); }), "");
  return sum;
}

TEST(FaultDeathTest, ReadPastDeviceMemory) {
  void* pointer = nullptr;
  ASSERT_EQ(hipMalloc(&pointer, 33), hipSuccess);
  const auto memory = [&] { return static_cast<const std::byte*>(pointer); };
  EXPECT_EQ(sum_of_bytes(memory, 33), 33 * 0xFF);
  EXPECT_DEATH(sum_of_bytes(memory, 34), "heap-buffer-overflow");
  EXPECT_EQ(hipFree(pointer), hipSuccess);
}

TEST(FaultDeathTest, ReadPastLds) {
  const auto memory = [] { return shared_memory(48); };
  EXPECT_EQ(sum_of_bytes(memory, 48), 48 * 0xFF);
  EXPECT_DEATH(sum_of_bytes(memory, 49), "use-after-poison");
}

TEST(FaultDeathTest, ReadPastALanesArray) {
  const auto kernel = [] {
    volatile int registers[4] = {};
    __syncthreads();
    static_cast<void>(int{registers[threadIdx.x]});
  };
  EXPECT_EQ(run("gfx942", 1, 4, kernel), "");
  EXPECT_DEATH(run("gfx942", 1, 5, kernel), "stack-buffer-overflow");
}

TEST(Fault, NotedAccessOutsideLds) {
  const auto kernel = [] { note_shared_write(shared_memory(64) + 16 * threadIdx.x, 16); };
  EXPECT_EQ(run("gfx942", 1, 4, kernel), "");
  EXPECT_TRUE(mentions(run("gfx942", 1, 5, kernel), "lane 4: a write of 16 bytes at 64 is outside the block's 64"));
}

TEST(Fault, MoreLdsThanTheChipHas) {
  const auto kernel = [] { shared_memory(65 * 1024); };
  EXPECT_EQ(run("gfx950", 1, 64, kernel), "");
  EXPECT_TRUE(mentions(run("gfx942", 1, 64, kernel), "66560 bytes of LDS are more than the chip's 65536"));
}

std::vector<LaneOperands> zeros(int lanes) { return {static_cast<size_t>(lanes), {.index = {0x44444444}}}; }

TEST(Fault, PositionsThatDoNotAscend) {
  for (const Instruction& instruction : all_instructions()) {
    if (!instruction.sparse()) continue;
    auto lanes = zeros(instruction.lanes());
    EXPECT_EQ(execute(instruction, instruction.target, lanes), "");
    lanes[21].index[0] = 0x44444474;
    EXPECT_TRUE(
        mentions(execute(instruction, instruction.target, lanes), "3 and 1 do not ascend in group 1 of lane 21"));
    lanes[21].index[0] = 0x44444440;
    EXPECT_TRUE(
        mentions(execute(instruction, instruction.target, lanes), "0 and 0 do not ascend in group 0 of lane 21"));
  }
}

TEST(Fault, InstructionThatTheChipLacks) {
  auto lanes = zeros(64);
  EXPECT_TRUE(mentions(execute(instruction_named("smfmac_f32_16x16x64_f16"), "gfx942", lanes),
                       "gfx942 has no smfmac_f32_16x16x64_f16"));
}

TEST(Fault, HalvesOfAWaveThatDiffer) {
  auto lanes = zeros(32);
  lanes[19].b[7] = 1;
  EXPECT_TRUE(mentions(execute(instruction_named("wmma_f32_16x16x16_f16_w32"), "gfx1100", lanes),
                       "do not repeat lanes 0 to 15 in register 7 of B"));
}

TEST(Fault, MatrixInstructionInAPartialOrDivergedWave) {
  auto lanes = zeros(60);
  EXPECT_TRUE(mentions(execute(instruction_named("mfma_f32_16x16x16f16"), "gfx90a", lanes), "60 of the wave's 64"));
  const auto diverged = [] {
    if (threadIdx.x != 7) __builtin_amdgcn_mfma_i32_16x16x16i8(0, 0, I32x4{}, 0, 0, 0);
    __syncthreads();
  };
  EXPECT_TRUE(mentions(run("gfx90a", 1, 64, diverged), "63 of the wave's 64"));
}

TEST(Fault, ModifierThatIsNotModelled) {
  const auto kernel = [] { __builtin_amdgcn_mfma_i32_16x16x16i8(0, 0, I32x4{}, 0, 0, 1); };
  EXPECT_TRUE(mentions(run("gfx90a", 1, 64, kernel), "not modelled"));
}

TEST(Fault, ReadfirstlaneOfValuesThatDiffer) {
  const auto kernel = [] { __builtin_amdgcn_readfirstlane(static_cast<int>(threadIdx.x / 32)); };
  EXPECT_EQ(run("gfx1201", 1, 128, kernel), "");
  EXPECT_TRUE(mentions(run("gfx942", 1, 64, kernel), "0 in lane 0 but 1 in lane 32"));
}

}  // namespace
}  // namespace wavesim::test
