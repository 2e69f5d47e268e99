// Devices, launches and the orders of execution.
#include <algorithm>
#include <array>
#include <set>
#include <thread>
#include <vector>

#include "device.hpp"

namespace wavesim::test {
namespace {

TEST(Runtime, ShowsEightChips) {
  int count = 0;
  ASSERT_EQ(hipGetDeviceCount(&count), hipSuccess);
  EXPECT_EQ(count, 8);
  for (int ordinal = 0; const char* target : {"gfx90a:", "gfx942:sramecc+:xnack-", "gfx950:", "gfx1100", "gfx1201",
                                              "gfx908:", "gfx1030", "gfx1250"}) {
    EXPECT_EQ(ordinal_of(target), ordinal++);
  }
  EXPECT_EQ(hipSetDevice(count), hipErrorInvalidDevice);
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST(Runtime, RefusesImpossibleRequests) {
  void* pointer = nullptr;
  EXPECT_EQ(hipMalloc(&pointer, size_t{1} << 50), hipErrorOutOfMemory);
  EXPECT_TRUE(mentions(run("gfx942", 0, 64, [] {}), "invalid size"));
  EXPECT_TRUE(mentions(run("gfx942", 1, 1025, [] {}), "invalid size"));
}

__global__ void add_to_own_element(int* elements, int amount) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  __syncthreads();
  elements[block * blockDim.x * blockDim.y * blockDim.z + thread] += amount;
}

TEST(Runtime, RunsEveryThreadOnceForEachOfSeveralHostThreads) {
  std::array<std::jthread, 5> hosts;
  for (int ordinal = 0; std::jthread& host : hosts) {
    host = std::jthread([device = ordinal++] {
      std::vector<int> elements(size_t{2 * 3 * 4} * 5 * 7 * 3);
      int* pointer = elements.data();
      int amount = device + 1;
      void* arguments[] = {static_cast<void*>(&pointer), &amount};
      ASSERT_EQ(hipSetDevice(device), hipSuccess);
      ASSERT_EQ(hipLaunchKernel(add_to_own_element, {2, 3, 4}, {5, 7, 3}, arguments, 0, nullptr), hipSuccess);
      EXPECT_EQ(elements, std::vector(elements.size(), amount));
    });
  }
}

TEST(Runtime, GivesEachBlockGarbageInLds) {
  int fresh = 0;
  const auto kernel = [&] { fresh += std::exchange(*shared_memory(16), std::byte{0}) == std::byte{0xFF} ? 1 : 0; };
  EXPECT_EQ(run("gfx942", 3, 1, kernel), "");
  EXPECT_EQ(fresh, 3);
}

TEST(Runtime, CountsTheVotesOfEachWaveApart) {
  std::vector<int> results(64);
  EXPECT_EQ(run("gfx1201", 1, 64, [&] { results[threadIdx.x] = __any(threadIdx.x == 37 ? 1 : 0); }), "");
  for (int thread = 0; thread < 64; ++thread) EXPECT_EQ(results[thread], thread / 32) << thread;
}

// The threads of two blocks of two waves of 32, as they pass each of `steps` wave barriers.
std::vector<unsigned> order_with(uint64_t seed, int steps = 1) {
  std::vector<unsigned> order;
  const auto kernel = [&] {
    for (int step = 0; step < steps; ++step) {
      order.push_back(blockIdx.x * blockDim.x + threadIdx.x);
      __builtin_amdgcn_wave_barrier();
    }
  };
  set_seed(seed);
  EXPECT_EQ(run("gfx1201", 2, 64, kernel), "");
  return order;
}

TEST(Order, FollowsFromTheSeed) {
  EXPECT_EQ(order_with(1), order_with(1));
  EXPECT_NE(order_with(1), order_with(2));
}

TEST(Order, LetsAnyBlockWaveAndLaneGoFirst) {
  std::set<unsigned> firsts;
  for (uint64_t seed = 0; seed < 2000; ++seed) firsts.insert(order_with(seed).front());
  EXPECT_EQ(firsts.size(), 128);
}

TEST(Order, LetsWavesRunFarAheadOrMingle) {
  constexpr int steps = 50;
  std::set<bool> ran_alone;
  for (uint64_t seed = 0; seed < 32; ++seed) {
    const std::vector<unsigned> order = order_with(seed, steps);
    const auto other = std::ranges::find_if(order, [&](unsigned thread) { return thread / 32 != order[0] / 32; });
    ran_alone.insert(other - order.begin() == 32 * steps);
  }
  EXPECT_EQ(ran_alone.size(), 2);
}

}  // namespace
}  // namespace wavesim::test
