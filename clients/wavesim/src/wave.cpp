#include "wave.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "hip/hip_runtime.h"

namespace wavesim {

Lane* running_lane = nullptr;
LdsTrace* running_trace = nullptr;

namespace {

Context host = nullptr;
Lane* const* rest_of_round = nullptr;  // ends with null
const std::function<void()>* running_kernel = nullptr;

Context make_current(Lane* lane) {
  running_lane = lane;
  threadIdx = lane->thread;
  return lane->context;
}

void run_lane() {
  (*running_kernel)();
  if (!running_lane->loads.empty()) fail_lane("the kernel ends before a load into LDS is awaited");
  wait_for_wave(State::finished);
}

}  // namespace

void wait_for_wave(State state) {
  Lane* const lane = running_lane;
  Lane* const next = *rest_of_round++;
  lane->state = state;
  switch_context(&lane->context, next != nullptr ? make_current(next) : host);
}

void stop_lane() {
  switch_context(&running_lane->context, host);
  __builtin_unreachable();
}

std::string& lane_fault() {
  static std::string message;
  return message;
}

void Wave::start(const Launch& launch, int index, int first_stack) {
  launch_ = &launch;
  index_ = index;
  const int first = index * launch.chip.lanes;
  first_stack_ = first_stack + first;
  lanes_.resize(std::min(launch.chip.lanes, static_cast<int>(blockDim.x * blockDim.y * blockDim.z) - first));
  for (int lane = 0; std::cmp_less(lane, lanes_.size()); ++lane) {
    const unsigned thread = first + lane;
    lanes_[lane] = {.context = make_fiber(first_stack_ + lane, run_lane),
                    .registers = &registers_,
                    .thread = {thread % blockDim.x, thread / blockDim.x % blockDim.y, thread / blockDim.x / blockDim.y},
                    .index = lane,
                    .lanes = static_cast<int>(lanes_.size()),
                    .wave = index,
                    .chip = &launch.chip};
  }
}

bool Wave::advance() {
  run_ready_lanes();
  require_uniform_scalars();
  const State earliest = std::ranges::min_element(lanes_, {}, &Lane::state)->state;
  if (earliest >= State::at_barrier) return false;
  if (earliest == State::at_readfirstlane) require_uniform_value();
  if (earliest == State::at_transpose) require_all_lanes("a transposing read", count(earliest));
  if (earliest == State::at_matrix) execute_matrix_instruction();
  release(earliest);
  return true;
}

void Wave::pass_barrier() { release(State::at_barrier); }

void Wave::abandon() {
  for (const Lane& lane : lanes_) abandon_fiber(first_stack_ + lane.index, lane.context);
}

int Wave::count(State state) const { return static_cast<int>(std::ranges::count(lanes_, state, &Lane::state)); }

void Wave::run_ready_lanes() {
  // Any start and any odd step visit every lane, and put either of two lanes first equally often.
  const uint64_t draw = launch_->random();
  const uint64_t step = (draw >> 32) | 1;
  const uint64_t size = launch_->chip.lanes;
  std::array<Lane*, max_lanes + 1> order;
  Lane** end = order.data();
  for (uint64_t i = 0; i < size; ++i) {
    const uint64_t lane = (draw + i * step) & (size - 1);
    if (lane < lanes_.size() && lanes_[lane].state == State::ready) *end++ = &lanes_[lane];
  }
  *end = nullptr;

  static LdsTrace trace;
  running_trace = launch_->cycles != nullptr ? &trace : nullptr;
  if (running_trace != nullptr) trace.clear();
  running_kernel = &launch_->kernel;
  rest_of_round = &order[1];
  enter_fibers(&host, make_current(order[0]));
  rest_of_round = nullptr;
  if (!lane_fault().empty()) throw Fault(std::exchange(lane_fault(), {}));
  if (running_trace != nullptr) add_lds_cycles(trace, launch_->chip.architecture, *launch_->cycles);
}

void Wave::release(State state) {
  for (Lane& lane : lanes_) {
    if (lane.state == state) lane.state = State::ready;
  }
}

void Wave::require_uniform_value() const {
  const int first = std::ranges::find(lanes_, State::at_readfirstlane, &Lane::state)->index;
  for (const Lane& lane : lanes_) {
    if (lane.state == State::at_readfirstlane && registers_.index[lane.index] != registers_.index[first]) {
      throw Fault("readfirstlane of a value that is ", registers_.index[first], " in lane ", first, " but ",
                  registers_.index[lane.index], " in lane ", lane.index);
    }
  }
}

// A lane may skip buffer instructions, but those that it runs must be among those of the lane that runs the most.
void Wave::require_uniform_scalars() {
  const Lane& busiest = *std::ranges::max_element(lanes_, {}, [](const Lane& lane) { return lane.scalars.size(); });
  if (busiest.scalars.empty()) return;
  for (const Lane& lane : lanes_) {
    auto next = busiest.scalars.begin();
    for (const ScalarOperands& operands : lane.scalars) {
      next = std::find(next, busiest.scalars.end(), operands);
      if (next == busiest.scalars.end()) {
        throw Fault("lanes ", busiest.index, " and ", lane.index,
                    " differ in a buffer, in the wave's offset or in the wave's address in LDS");
      }
      ++next;
    }
  }
  for (Lane& lane : lanes_) lane.scalars.clear();
}

void Wave::require_all_lanes(const char* instruction, int64_t present) const {
  if (present != launch_->chip.lanes) {
    throw Fault(instruction, " is reached by ", present, " of the wave's ", launch_->chip.lanes, " lanes");
  }
}

void Wave::execute_matrix_instruction() {
  const MatrixInstruction* instruction = std::ranges::find(lanes_, State::at_matrix, &Lane::state)->instruction;
  const auto present = std::ranges::count_if(
      lanes_, [&](const Lane& lane) { return lane.state == State::at_matrix && lane.instruction == instruction; });
  require_all_lanes(instruction->name, present);
  execute(*instruction, launch_->chip, registers_);
  if (launch_->cycles != nullptr) launch_->cycles->matrix += matrix_cycles(*instruction, launch_->chip.architecture);
}

}  // namespace wavesim
