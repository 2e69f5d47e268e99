#include "grid.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "fault.hpp"
#include "hip/hip_runtime.h"
#include "lds.hpp"
#include "wave.hpp"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace wavesim {
namespace {

std::recursive_mutex one_launch;
Cycles* counted_cycles = nullptr;

std::mt19937_64& random_source() {
  static std::mt19937_64 source = [] {
    const char* seed = std::getenv("WAVESIM_SEED");
    return std::mt19937_64(seed != nullptr ? std::strtoull(seed, nullptr, 0) : 0);
  }();
  return source;
}

// Mostly one wave runs all the way before the next starts, which bares the most races. Otherwise they mingle.
void run_to_barrier(std::span<Wave> waves, std::mt19937_64& random) {
  const bool mingle = random() % 4 == 0;
  std::vector<Wave*> runnable;
  for (Wave& wave : waves) {
    if (wave.count(State::ready) > 0) runnable.push_back(&wave);
  }
  while (!runnable.empty()) {
    const auto wave = runnable.begin() + static_cast<ptrdiff_t>(random() % runnable.size());
    try {
      bool goes_on = (*wave)->advance();
      while (goes_on && (!mingle || random() % 8 != 0)) goes_on = (*wave)->advance();
      if (!goes_on) runnable.erase(wave);
    } catch (const Fault& fault) {
      throw Fault("wave ", (*wave)->index(), ": ", fault.what());
    }
  }
}

void run_block(const Launch& launch, std::span<Wave> waves, int threads) {
  reset_lds(launch.chip);
  for (int index = 0; Wave& wave : waves) wave.start(launch, index++);
  while (true) {
    run_to_barrier(waves, launch.random);
    int waiting = 0;
    for (const Wave& wave : waves) waiting += wave.count(State::at_barrier);
    if (waiting == 0) return;
    if (waiting != threads) throw Fault("a barrier is reached by ", waiting, " of the block's ", threads, " threads");
    for (Wave& wave : waves) wave.pass_barrier();
  }
}

}  // namespace

void run_grid(const Chip& chip, dim3 grid, dim3 block, const std::function<void()>& kernel) {
  const std::scoped_lock lock(one_launch);
  if (counted_cycles != nullptr && chip.architecture != cdna3) throw Fault("cycles are counted for gfx942 alone");
  const Launch launch{.chip = chip, .kernel = kernel, .random = random_source(), .cycles = counted_cycles};
  const int threads = static_cast<int>(block.x * block.y * block.z);
  std::vector<Wave> waves((threads + chip.lanes - 1) / chip.lanes);
  std::vector<unsigned> order(size_t{grid.x} * grid.y * grid.z);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, launch.random);

  gridDim = grid;
  blockDim = block;
  for (const unsigned index : order) {
    blockIdx = {index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y};
    try {
      run_block(launch, waves, threads);
    } catch (const Fault& fault) {
      for (Wave& wave : waves) wave.abandon();
      throw Fault("block ", index, ": ", fault.what());
    }
  }
}

void set_seed(uint64_t seed) {
  const std::scoped_lock lock(one_launch);
  random_source().seed(seed);
}

Cycles count_cycles(const std::function<void()>& work) {
  const std::scoped_lock lock(one_launch);
  Cycles cycles;
  counted_cycles = &cycles;
  const std::unique_ptr<Cycles, void (*)(Cycles*)> stop(&cycles, [](Cycles*) { counted_cycles = nullptr; });
  work();
  return cycles;
}

}  // namespace wavesim
