#include "wavesim/builtins.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "hip/hip_runtime.h"
#include "matrix.hpp"
#include "wave.hpp"

namespace wavesim {
namespace {

template <class T>
using WordsOf = std::array<uint32_t, sizeof(T) / 4>;

template <class T>
void write_operand(Registers::Operand& operand, int lane, const T& value) {
  const auto words = std::bit_cast<WordsOf<T>>(value);
  for (size_t word = 0; word < words.size(); ++word) operand[word][lane] = words[word];
}

template <class A, class B, class D>
D issue(const MatrixInstruction& instruction, const A& a, const B& b, const D& c, int index, bool has_modifiers) {
  if (has_modifiers) fail_lane(instruction.name, ": cbsz, abid, blgp, clamping and unsigned inputs are not modelled");
  Registers& registers = *running_lane->registers;
  const int lane = running_lane->index;
  write_operand(registers.a, lane, a);
  write_operand(registers.b, lane, b);
  write_operand(registers.d, lane, c);
  registers.index[lane] = index;
  running_lane->instruction = &instruction;
  wait_for_wave(State::at_matrix);
  WordsOf<D> d;
  for (size_t word = 0; word < d.size(); ++word) d[word] = registers.d[word][lane];
  return std::bit_cast<D>(d);
}

// The transcendental unit knows no subnormals.
float flushed(float value) { return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value; }

// Selectors from 8 to 11 spread the sign of a 16-bit half; 12 gives 0, and the rest 0xFF.
uint32_t selected_byte(uint64_t bytes, uint32_t selector) {
  if (selector < 8) return (bytes >> (8 * selector)) & 0xFF;
  if (selector < 12) return ((bytes >> (16 * (selector - 8) + 15)) & 1) * 0xFF;
  return selector == 12 ? 0 : 0xFF;
}

}  // namespace
}  // namespace wavesim

float __builtin_amdgcn_rcpf(float value) { return wavesim::flushed(1 / wavesim::flushed(value)); }
float __builtin_amdgcn_exp2f(float value) { return wavesim::flushed(std::exp2(value)); }

uint32_t __builtin_amdgcn_perm(uint32_t high, uint32_t low, uint32_t selector) {
  uint32_t result = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    result |= wavesim::selected_byte((uint64_t{high} << 32) | low, (selector >> shift) & 0xFF) << shift;
  }
  return result;
}

void __syncthreads() { wavesim::wait_for_wave(wavesim::State::at_barrier); }
void __builtin_amdgcn_wave_barrier() { wavesim::wait_for_wave(wavesim::State::at_wave_barrier); }

int __any(int condition) {
  auto& votes = wavesim::running_lane->registers->index;
  votes[wavesim::running_lane->index] = condition;
  __builtin_amdgcn_wave_barrier();
  bool any = false;
  for (int lane = 0; lane < wavesim::running_lane->lanes; ++lane) any |= votes[lane] != 0;
  __builtin_amdgcn_wave_barrier();
  return any ? 1 : 0;
}

int __builtin_amdgcn_readfirstlane(int value) {
  wavesim::running_lane->registers->index[wavesim::running_lane->index] = value;
  wavesim::wait_for_wave(wavesim::State::at_readfirstlane);
  return value;
}

// The last two arguments of issue(), from the parameters of each form.
#define WAVESIM_MFMA_REST 0, (cbsz | abid | blgp) != 0
#define WAVESIM_SMFMAC_REST index, (cbsz | abid) != 0
#define WAVESIM_WMMA_REST 0, false
#define WAVESIM_WMMA_IU_REST 0, !a_signed || !b_signed || clamp
#define WAVESIM_SWMMAC_REST index, false
#define WAVESIM_SWMMAC_IU_REST index, !a_signed || !b_signed || clamp

#define WAVESIM_INSTRUCTION(name, form, A, B, D, ...)                                                 \
  wavesim::D __builtin_amdgcn_##name WAVESIM_##form(A, B, D) {                                        \
    using enum wavesim::Architecture;                                                                 \
    using enum wavesim::Format;                                                                       \
    static constexpr wavesim::MatrixInstruction instruction{#name, sizeof a < sizeof b, __VA_ARGS__}; \
    return wavesim::issue(instruction, a, b, c, WAVESIM_##form##_REST);                               \
  }
#include "wavesim/instructions.def"
