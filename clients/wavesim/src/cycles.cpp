#include "cycles.hpp"

#include <algorithm>
#include <cstddef>
#include <set>

namespace wavesim {
namespace {

constexpr int max_banks = 64;
constexpr int bank_bytes = 4;

// gfx950 has twice the banks, but only its reads are twice as fast.
int banks_for(LdsInstruction instruction, Architecture architecture) {
  return architecture == cdna4 && !instruction.writes ? 64 : 32;
}

// An instruction is served in phases, each for as many lanes as could fill the banks once.
int phase_of(LdsInstruction instruction, int banks, int lane) {
  if (instruction.bytes <= 4) return lane / banks;
  if (instruction.bytes <= 8) return lane / (banks / 2);
  if (instruction.writes) return lane / 8;
  // ds_read_b128 takes lanes 0-3 with 20-23, 4-7 with 16-19, 8-11 with 28-31, 12-15 with 24-27, and so on from 32.
  // With 64 banks, the first of these groups goes with the last, and the second with the third.
  const int quad = lane % 16 / 4;
  const int group = lane % 32 < 16 ? quad : quad ^ 1;
  return lane / 32 * 4 + (banks == 64 ? std::min(group, 3 - group) : group);
}

// A bank serves one word a cycle, to any number of lanes.
int phase_cycles(const std::set<int>& words, int banks) {
  std::array<int, max_banks> load{};
  for (const int word : words) ++load[word % banks];
  return std::ranges::max(load);
}

}  // namespace

int matrix_cycles(const MatrixInstruction& instruction, Architecture architecture) {
  if (instruction.a_format == Format::f64 && architecture == cdna4) return 64;
  const bool full_precision = instruction.a_format == Format::f32 || instruction.a_format == Format::f64;
  return architecture == cdna2 || full_precision || (instruction.k == 128 && !instruction.sparse) ? 32 : 16;
}

void add_lds_cycles(const LdsTrace& trace, Architecture architecture, Cycles& cycles) {
  for (const auto& [instruction, offsets] : trace) {
    LdsCost& cost = cycles.lds[instruction];
    const int banks = banks_for(instruction, architecture);
    for (size_t n = 0;; ++n) {
      std::map<int, std::set<int>> words_by_phase;
      for (int lane = 0; lane < max_lanes; ++lane) {
        if (n >= offsets[lane].size()) continue;
        const int last_word = (offsets[lane][n] + instruction.bytes - 1) / bank_bytes;
        for (int word = offsets[lane][n] / bank_bytes; word <= last_word; ++word) {
          words_by_phase[phase_of(instruction, banks, lane)].insert(word);
        }
      }
      if (words_by_phase.empty()) break;
      ++cost.instructions;
      for (const auto& [phase, words] : words_by_phase) {
        const int spent = phase_cycles(words, banks);
        cost.cycles += spent;
        cost.conflict_cycles += spent - 1;
      }
    }
  }
}

}  // namespace wavesim
