#include "wavesim/builtins.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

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
  if (has_modifiers)
    fail_lane(instruction.name, ": cbsz, abid, blgp, scales, clamping and unsigned inputs are not modelled");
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

// The 8 bytes of each of 16 lanes make a matrix with rows of 16 elements, and each lane gets a column.
template <class Element>
auto read_transposed(const void* address) {
  using Elements = std::array<Element, 8 / sizeof(Element)>;
  constexpr size_t count = Elements().size();
  require_gfx950("a transposing read");
  if (reinterpret_cast<uintptr_t>(address) % 8 != 0) fail_lane("a transposing read is not at a multiple of 8");
  note_shared_read(static_cast<const std::byte*>(address), 8);
  Registers::Operand& words = running_lane->registers->a;
  const int lane = running_lane->index;
  Elements elements;
  std::memcpy(&elements, address, sizeof elements);
  write_operand(words, lane, elements);
  wait_for_wave(State::at_transpose);
  for (size_t row = 0; row < count; ++row) {
    const size_t element = 16 * row + lane % 16;
    const size_t source = lane - lane % 16 + element / count;
    elements[row] = std::bit_cast<Elements>(std::array{words[0][source], words[1][source]})[element % count];
  }
  __builtin_amdgcn_wave_barrier();
  return elements;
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
void __builtin_amdgcn_s_barrier() { __syncthreads(); }
void __builtin_amdgcn_wave_barrier() { wavesim::wait_for_wave(wavesim::State::at_wave_barrier); }

wavesim::I16x4 __builtin_amdgcn_ds_read_tr16_b64_v4i16(const void* address) {
  return std::bit_cast<wavesim::I16x4>(wavesim::read_transposed<uint16_t>(address));
}

wavesim::I32x2 __builtin_amdgcn_ds_read_tr8_b64_v2i32(const void* address) {
  return std::bit_cast<wavesim::I32x2>(wavesim::read_transposed<uint8_t>(address));
}

int __any(int condition) {
  auto& votes = wavesim::running_lane->registers->index;
  votes[wavesim::running_lane->index] = condition;
  __builtin_amdgcn_wave_barrier();
  bool any = false;
  for (int lane = 0; lane < wavesim::running_lane->lanes; ++lane) any |= votes[lane] != 0;
  __builtin_amdgcn_wave_barrier();
  return any ? 1 : 0;
}

uint32_t __builtin_amdgcn_alignbit(uint32_t high, uint32_t low, uint32_t shift) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> shift % 32);
}

// A lane that does not take part reads as 0 on a GPU. No kernel relies on that, and here it is garbage.
int __builtin_amdgcn_ds_bpermute(int address, int value) {
  auto& values = wavesim::running_lane->registers->index;
  values[wavesim::running_lane->index] = value;
  __builtin_amdgcn_wave_barrier();
  const int received = static_cast<int>(values[address / 4 % wavesim::running_lane->lanes]);
  __builtin_amdgcn_wave_barrier();
  return received;
}

int __builtin_amdgcn_readfirstlane(int value) {
  wavesim::running_lane->registers->index[wavesim::running_lane->index] = value;
  wavesim::wait_for_wave(wavesim::State::at_readfirstlane);
  return value;
}

// The last two arguments of issue(), from the parameters of each form.
#define WAVESIM_MFMA_REST 0, (cbsz | abid | blgp) != 0
#define WAVESIM_MFMA_SCALE_REST 0, (cbsz | blgp | a_byte | a_scale | b_byte | b_scale) != 0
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
