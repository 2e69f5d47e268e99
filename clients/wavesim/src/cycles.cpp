#include "cycles.hpp"

#include <algorithm>
#include <cstddef>
#include <set>

namespace wavesim {
namespace {

constexpr int banks = 32;
constexpr int bank_bytes = 4;

// An instruction is served in phases, each for as many lanes as could fill the banks once.
int phase_of(LdsInstruction instruction, int lane) {
  if (instruction.bytes <= 4) return lane / 32;
  if (instruction.bytes <= 8) return lane / 16;
  if (instruction.writes) return lane / 8;
  // ds_read_b128 takes lanes 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31, 12-15 with 24-27, and so on from 32.
  const int quad = lane % 16 / 4;
  return lane / 32 * 4 + (lane % 32 < 16 ? quad : quad ^ 1);
}

// A bank serves one word a cycle, to any number of lanes.
int phase_cycles(const std::set<int>& words) {
  std::array<int, banks> load{};
  for (const int word : words) ++load[word % banks];
  return std::ranges::max(load);
}

}  // namespace

void add_lds_cycles(const LdsTrace& trace, Cycles& cycles) {
  for (const auto& [instruction, offsets] : trace) {
    LdsCost& cost = cycles.lds[instruction];
    for (size_t n = 0;; ++n) {
      std::map<int, std::set<int>> words_by_phase;
      for (int lane = 0; lane < max_lanes; ++lane) {
        if (n >= offsets[lane].size()) continue;
        const int last_word = (offsets[lane][n] + instruction.bytes - 1) / bank_bytes;
        for (int word = offsets[lane][n] / bank_bytes; word <= last_word; ++word) {
          words_by_phase[phase_of(instruction, lane)].insert(word);
        }
      }
      if (words_by_phase.empty()) break;
      ++cost.instructions;
      for (const auto& [phase, words] : words_by_phase) {
        const int spent = phase_cycles(words);
        cost.cycles += spent;
        cost.conflict_cycles += spent - 1;
      }
    }
  }
}

}  // namespace wavesim
