#include "instructions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "device.hpp"

namespace wavesim::test {
namespace {

template <class T>
T as(const Operand& operand) {
  T value;
  std::memcpy(&value, operand.data(), sizeof value);
  return value;
}

std::string oldest_target(std::string_view architectures) {
  static const std::map<std::string_view, std::string> targets = {
      {"cdna2", "gfx90a"}, {"cdna3", "gfx942"}, {"cdna4", "gfx950"}, {"rdna3", "gfx1100"}, {"rdna4", "gfx1201"}};
  return targets.at(architectures.substr(0, architectures.find(' ')));
}

double float_value(uint32_t code, int exponent_bits, int mantissa_bits, int bias, bool has_infinity) {
  const int exponent = static_cast<int>(code >> mantissa_bits) % (1 << exponent_bits);
  const double fraction = std::ldexp(code % (1U << mantissa_bits), -mantissa_bits);
  const double sign = code >> (exponent_bits + mantissa_bits) != 0 ? -1 : 1;
  if (has_infinity && exponent + 1 == 1 << exponent_bits) return fraction == 0 ? sign * INFINITY : NAN;
  return sign * (exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias));
}

}  // namespace

#define MFMA_ARGUMENTS (a, b, c, 0, 0, 0)
#define MFMA_SCALE_ARGUMENTS (a, b, c, 0, 0, 0, 0, 0, 0)
#define SMFMAC_ARGUMENTS (a, b, c, as<int>(lane.index), 0, 0)
#define WMMA_ARGUMENTS (a, b, c)
#define WMMA_IU_ARGUMENTS (true, a, true, b, c, false)
#define SWMMAC_ARGUMENTS (a, b, c, as<int>(lane.index))
#define SWMMAC_IU_ARGUMENTS (true, a, true, b, c, as<int>(lane.index), false)

#define WAVESIM_INSTRUCTION(name, form, A, B, D, architectures, a_format, b_format, ...) \
  {#name, oldest_target(#architectures), #a_format, #b_format, [](LaneOperands& lane) {  \
     const auto a = as<A>(lane.a);                                                       \
     const auto b = as<B>(lane.b);                                                       \
     const auto c = as<D>(lane.d);                                                       \
     const auto d = __builtin_amdgcn_##name form##_ARGUMENTS;                            \
     std::memcpy(lane.d.data(), &d, sizeof d);                                           \
   }},

const std::vector<Instruction>& all_instructions() {
  static const std::vector<Instruction> instructions = {
#include "wavesim/instructions.def"
  };
  return instructions;
}

const Instruction& instruction_named(std::string_view name) {
  const auto& all = all_instructions();
  return all.at(std::ranges::find(all, name, &Instruction::name) - all.begin());
}

std::string execute(const Instruction& instruction, std::string_view target, std::vector<LaneOperands>& lanes) {
  return run(target, 1, lanes.size(), [&] { instruction.call(lanes[threadIdx.x]); });
}

int bits_of(std::string_view format) {
  if (format == "f32" || format == "f64") return format == "f32" ? 32 : 64;
  return format.ends_with("16") ? 16 : 8;
}

double value_of(uint32_t code, std::string_view format, std::string_view target) {
  if (format == "i8") return static_cast<int8_t>(code);
  if (format == "f16") return float_value(code, 5, 10, 15, true);
  if (format == "bf16") return float_value(code, 8, 7, 127, true);
  if (target == "gfx942") {
    if (code == 0x80) return NAN;
    return format == "e4m3" ? float_value(code, 4, 3, 8, false) : float_value(code, 5, 2, 16, false);
  }
  if (format == "e5m2") return float_value(code, 5, 2, 15, true);
  return code % 0x80 == 0x7F ? NAN : float_value(code, 4, 3, 7, false);
}

}  // namespace wavesim::test
