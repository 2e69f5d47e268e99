#include "matrix.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "fault.hpp"
#include "formats.hpp"

namespace wavesim {
namespace {

constexpr int max_k = 128;

// Where the element in `slot` of the lanes 16 `part` to 16 `part` + 15 lies along K, or along M for D.
int coordinate(int run, int parts, int part, int slot) {
  const int within_run = slot & (run - 1);
  return (slot - within_run) * parts + part * run + within_run;
}

Bits load_part(const uint32_t* lanes, int part) {
  Bits bits;
  __builtin_memcpy(&bits, lanes + side * static_cast<ptrdiff_t>(part), sizeof bits);
  return bits;
}

Bits load_slot(const Registers::Operand& operand, Format format, int part, int slot) {
  const int bit = slot * bits_of(format);
  return load_part(operand[bit / 32], part) >> (bit % 32);
}

void require_repeated_halves(const MatrixInstruction& instruction, const Registers::Operand& operand, char name) {
  for (int word = 0; word < instruction.k * bits_of(instruction.a_format) / 32; ++word) {
    if (__builtin_reduce_or(load_part(operand[word], 0) != load_part(operand[word], 1)) != 0) {
      throw Fault(instruction.name, ": lanes 16 to 31 do not repeat lanes 0 to 15 in register ", word, " of ", name);
    }
  }
}

void require_ascending_positions(const MatrixInstruction& instruction, const Registers& registers, int parts) {
  for (int part = 0; part < parts; ++part) {
    for (int group = 0; group < instruction.k / 4 / parts; ++group) {
      const Bits field = load_part(registers.index, part) >> (4 * group);
      const Bits first = field & 3;
      const Bits second = (field >> 2) & 3;
      if (__builtin_reduce_or(first >= second) == 0) continue;
      int row = 0;
      while (first[row] < second[row]) ++row;
      throw Fault(instruction.name, ": positions ", uint32_t{first[row]}, " and ", uint32_t{second[row]},
                  " do not ascend in group ", group, " of lane ", side * part + row);
    }
  }
}

// Row i of A·B is the sum over t of a[t][i] · b[k[t][i]].
struct Terms {
  int count;
  alignas(Floats) float a[max_k][side];
  alignas(Bits) uint32_t k[max_k][side];
  Floats b[max_k];
};

void gather(const MatrixInstruction& instruction, Architecture architecture, const Registers& registers, int parts,
            Terms& terms) {
  const int a_slots = instruction.k / parts / (instruction.sparse ? 2 : 1);
  const int b_slots = instruction.k / parts;
  terms.count = parts * a_slots;
  for (int part = 0; part < parts; ++part) {
    for (int slot = 0; slot < a_slots; ++slot) {
      const Bits bits = load_slot(registers.a, instruction.a_format, part, slot);
      const Floats values = decode(bits, instruction.a_format, architecture);
      Bits k = coordinate(instruction.a_run, parts, part, instruction.sparse ? slot / 2 * 4 : slot);
      if (instruction.sparse) k += (load_part(registers.index, part) >> (2 * slot)) & 3;
      __builtin_memcpy(terms.a[part * a_slots + slot], &values, sizeof values);
      __builtin_memcpy(terms.k[part * a_slots + slot], &k, sizeof k);
    }
    for (int slot = 0; slot < b_slots; ++slot) {
      const Bits bits = load_slot(registers.b, instruction.b_format, part, slot);
      terms.b[coordinate(instruction.b_run, parts, part, slot)] = decode(bits, instruction.b_format, architecture);
    }
  }
}

Floats row_product(const Terms& terms, int row) {
  Floats sums[4] = {};  // several, to hide the latency of an addition
  for (int first = 0; first < terms.count; first += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += terms.a[first + i][row] * terms.b[terms.k[first + i][row]];
  }
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

Bits accumulate(Bits c, Floats product, Format format, Architecture architecture) {
  // 64 products of int8 stay under 2^24, so f32 held them exactly.
  if (format == Format::i8) return c + std::bit_cast<Bits>(__builtin_convertvector(product, Integers));
  const Floats sum = std::bit_cast<Floats>(c) + product;
  return std::bit_cast<Bits>(architecture == cdna2 ? flush_below(0x1p-126F, sum) : sum);
}

// With K = 4, lane 16 k + r holds A[r][k] and B[k][r]. The products are fused into the sum one after the other.
template <class Real>
void execute_in_full_precision(const MatrixInstruction& instruction, Registers& registers) {
  using Words = std::array<uint32_t, sizeof(Real) / 4>;
  constexpr int words = sizeof(Real) / 4;
  constexpr int parts = max_lanes / side;
  const auto load = [](const Registers::Operand& operand, int slot, int lane) {
    Words bits;
    for (int word = 0; word < words; ++word) bits[word] = operand[slot * words + word][lane];
    return std::bit_cast<Real>(bits);
  };
  Real a[max_lanes];
  Real b[max_lanes];
  for (int lane = 0; lane < max_lanes; ++lane) {
    a[lane] = load(registers.a, 0, lane);
    b[lane] = load(registers.b, 0, lane);
  }
  for (int lane = 0; lane < max_lanes; ++lane) {
    for (int slot = 0; slot < side / parts; ++slot) {
      const int row = coordinate(instruction.d_run, parts, lane / side, slot);
      Real sum = load(registers.d, slot, lane);
      for (int k = 0; k < parts; ++k) sum = std::fma(a[side * k + row], b[side * k + lane % side], sum);
      const auto bits = std::bit_cast<Words>(sum);
      for (int word = 0; word < words; ++word) registers.d[slot * words + word][lane] = bits[word];
    }
  }
}

}  // namespace

void execute(const MatrixInstruction& instruction, const Chip& chip, Registers& registers) {
  if ((instruction.architectures & chip.architecture) == 0) throw Fault(chip.target, " has no ", instruction.name);
  if (instruction.a_format == Format::f32) return execute_in_full_precision<float>(instruction, registers);
  if (instruction.a_format == Format::f64) return execute_in_full_precision<double>(instruction, registers);
  const int parts = chip.lanes / side;
  const bool repeats = chip.architecture == rdna3;
  if (repeats) {
    require_repeated_halves(instruction, registers.a, 'A');
    require_repeated_halves(instruction, registers.b, 'B');
  }
  if (instruction.sparse) require_ascending_positions(instruction, registers, parts);

  Terms terms;
  gather(instruction, chip.architecture, registers, repeats ? 1 : parts, terms);
  for (int part = 0; part < parts; ++part) {
    for (int slot = 0; slot < side / parts; ++slot) {
      const Floats product = row_product(terms, coordinate(instruction.d_run, parts, part, slot));
      const Bits d = accumulate(load_part(registers.d[slot], part), product, instruction.a_format, chip.architecture);
      __builtin_memcpy(registers.d[slot] + side * static_cast<ptrdiff_t>(part), &d, sizeof d);
    }
  }
}

}  // namespace wavesim
