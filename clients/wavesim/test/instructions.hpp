// Every matrix builtin behind one signature.
#pragma once

#include <array>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace wavesim::test {

using Operand = std::array<uint32_t, 8>;

struct LaneOperands {
  Operand a{};
  Operand b{};
  Operand d{};
  Operand index{};
};

struct Instruction {
  std::string name;
  std::string target;  // the oldest chip that has it
  std::string a_format;
  std::string b_format;
  void (*call)(LaneOperands&);

  [[nodiscard]] int lanes() const { return name.find("_w32") != std::string::npos ? 32 : 64; }
  [[nodiscard]] bool has_full_precision() const { return a_format == "f32" || a_format == "f64"; }
  [[nodiscard]] bool sparse() const { return name.starts_with('s'); }
};

inline std::ostream& operator<<(std::ostream& stream, const Instruction& instruction) {
  return stream << instruction.name;
}

const std::vector<Instruction>& all_instructions();
const Instruction& instruction_named(std::string_view name);

// Executes it once, on one wave of `target`. Returns what went wrong, or nothing.
std::string execute(const Instruction& instruction, std::string_view target, std::vector<LaneOperands>& lanes);

// The number that `code` stands for, from the formats' definitions.
double value_of(uint32_t code, std::string_view format, std::string_view target);
int bits_of(std::string_view format);

}  // namespace wavesim::test
