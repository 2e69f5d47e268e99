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
bool round_had_atomic = false;

std::mt19937_64& random_source() {
  static std::mt19937_64 source = [] {
    const char* seed = std::getenv("WAVESIM_SEED");
    return std::mt19937_64(seed != nullptr ? std::strtoull(seed, nullptr, 0) : 0);
  }();
  return source;
}

class Grid {
 public:
  Grid(const Launch& launch, dim3 grid, dim3 block)
      : launch_(launch),
        threads_(static_cast<int>(block.x * block.y * block.z)),
        waiting_(size_t{grid.x} * grid.y * grid.z) {
    gridDim = grid;
    blockDim = block;
    std::iota(waiting_.begin(), waiting_.end(), 0);
    std::ranges::shuffle(waiting_, launch.random);
  }

  // The blocks of depth 1 are those that overtake a block of depth 0.
  void run_waiting_blocks(int depth) {
    std::vector<Wave> waves((threads_ + launch_.chip.lanes - 1) / launch_.chip.lanes);
    try {
      while (!waiting_.empty()) {
        const unsigned block = waiting_.back();
        waiting_.pop_back();
        run_block(block, waves, depth);
      }
    } catch (const Fault&) {
      for (Wave& wave : waves) wave.abandon();
      throw;
    }
  }

 private:
  void run_block(unsigned block, std::span<Wave> waves, int depth) {
    blockIdx = {block % gridDim.x, block / gridDim.x % gridDim.y, block / gridDim.x / gridDim.y};
    reset_lds(launch_.chip);
    for (int index = 0; Wave& wave : waves) wave.start(launch_, index++, depth * threads_);
    while (true) {
      run_to_barrier(block, waves, depth);
      int arrived = 0;
      for (const Wave& wave : waves) arrived += wave.count(State::at_barrier);
      if (arrived == 0) return;
      if (arrived != threads_) {
        throw Fault("block ", block, ": a barrier is reached by ", arrived, " of the block's ", threads_, " threads");
      }
      note_barrier();
      for (Wave& wave : waves) wave.pass_barrier();
    }
  }

  // Mostly one wave runs all the way before the next starts, which bares the most races. Otherwise they mingle.
  void run_to_barrier(unsigned block, std::span<Wave> waves, int depth) {
    const bool mingle = one_in(4);
    std::vector<Wave*> runnable;
    for (Wave& wave : waves) runnable.push_back(&wave);
    while (!runnable.empty()) {
      const auto wave = runnable.begin() + static_cast<ptrdiff_t>(launch_.random() % runnable.size());
      bool goes_on = advance(block, **wave, depth);
      while (goes_on && !(mingle && one_in(8))) goes_on = advance(block, **wave, depth);
      if (!goes_on) runnable.erase(wave);
    }
  }

  bool advance(unsigned block, Wave& wave, int depth) {
    bool goes_on = false;
    round_had_atomic = false;
    try {
      goes_on = wave.advance();
    } catch (const Fault& fault) {
      throw Fault("block ", block, ": wave ", wave.index(), ": ", fault.what());
    }
    if (round_had_atomic && depth == 0 && !waiting_.empty() && one_in(2)) let_others_overtake();
    return goes_on;
  }

  // Blocks signal each other by atomics. If the others act on a signal at once, one that came too early shows.
  void let_others_overtake() {
    const dim3 own_index = blockIdx;
    const SavedLds own_lds = save_lds();
    run_waiting_blocks(1);
    restore_lds(own_lds);
    blockIdx = own_index;
  }

  bool one_in(unsigned cases) { return launch_.random() % cases == 0; }

  const Launch& launch_;
  int threads_;
  std::vector<unsigned> waiting_;
};

}  // namespace

void note_atomic() { round_had_atomic = true; }

void run_grid(const Chip& chip, dim3 grid, dim3 block, const std::function<void()>& kernel) {
  const std::scoped_lock lock(one_launch);
  if (counted_cycles != nullptr && (chip.architecture & counted_architectures) == 0) {
    throw Fault("cycles are counted for gfx90a, gfx942 and gfx950 alone");
  }
  const Launch launch{.chip = chip, .kernel = kernel, .random = random_source(), .cycles = counted_cycles};
  Grid(launch, grid, block).run_waiting_blocks(0);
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
