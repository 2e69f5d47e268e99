// A wave runs in rounds: each ready lane in turn goes on until it needs the others.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "chips.hpp"
#include "cycles.hpp"
#include "fault.hpp"
#include "fiber.hpp"
#include "hip/hip_runtime_api.h"
#include "matrix.hpp"
#include "wavesim/buffers.hpp"

namespace wavesim {

// Where a lane stands. When a wave has diverged, the lanes in the earliest of these states go first.
enum class State : uint8_t { ready, at_readfirstlane, at_wave_barrier, at_transpose, at_matrix, at_barrier, finished };

// What a buffer instruction takes from scalar registers.
struct ScalarOperands {
  Buffer buffer;
  uint32_t wave_offset;
  const std::byte* lds = nullptr;

  bool operator==(const ScalarOperands&) const = default;
};

struct PendingLoad {
  std::byte* destination;
  U32x4 data;
  int bytes;
};

struct Lane {
  Context context = nullptr;
  Registers* registers = nullptr;  // the wave's
  const MatrixInstruction* instruction = nullptr;
  dim3 thread;
  int index = 0;
  int lanes = 0;  // that its wave has
  int wave = 0;
  const Chip* chip = nullptr;
  State state = State::ready;
  std::vector<ScalarOperands> scalars = {};  // of this round
  std::vector<PendingLoad> loads = {};       // into LDS, the oldest first
};

// What all waves of a launch share.
struct Launch {
  const Chip& chip;
  const std::function<void()>& kernel;
  std::mt19937_64& random;
  Cycles* cycles;  // null unless they are counted
};

class Wave {
 public:
  // Becomes wave `index` of the block that blockDim describes, whose threads take the stacks from `first_stack` on.
  void start(const Launch& launch, int index, int first_stack);
  // Runs one round, and the operation that ends it. False once the wave has finished or waits at a barrier.
  bool advance();
  void pass_barrier();
  void abandon();

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] int count(State state) const;

 private:
  void run_ready_lanes();
  void release(State state);
  void require_uniform_value() const;
  void require_uniform_scalars();
  void require_all_lanes(const char* instruction, int64_t present) const;
  void execute_matrix_instruction();

  Registers registers_{};
  std::vector<Lane> lanes_;
  const Launch* launch_ = nullptr;
  int index_ = 0;
  int first_stack_ = 0;
};

// These are for code that runs on a lane.
extern Lane* running_lane;
extern LdsTrace* running_trace;  // null unless cycles are counted
void wait_for_wave(State state);
[[noreturn]] void stop_lane();
std::string& lane_fault();

// No exception can leave a lane's stack, so the wave throws for it.
template <class... Parts>
[[noreturn]] void fail_lane(const Parts&... parts) {
  lane_fault() = join("lane ", running_lane->index, ": ", parts...);
  stop_lane();
}

inline void require_gfx950(const char* feature) {
  if (running_lane->chip->architecture != cdna4) fail_lane(feature, " needs gfx950");
}

}  // namespace wavesim
