// What the instructions compute, apart from where their operands lie.
#include <bit>
#include <cmath>
#include <limits>

#include "device.hpp"
#include "instructions.hpp"

namespace wavesim::test {
namespace {

// D[0][0], where A[0][0], B[0][0] and C[0][0] are all that is not zero. Each is the first element of lane 0.
double first_element(const Instruction& instruction, std::string_view target, uint32_t a, uint32_t b, uint32_t c = 0) {
  std::vector<LaneOperands> lanes(instruction.lanes(), {.index = {0x44444444}});
  lanes[0].a[0] = a;
  lanes[0].b[0] = b;
  if (target == "gfx1100") lanes[16] = lanes[0];
  lanes[0].d[0] = c;
  EXPECT_EQ(execute(instruction, target, lanes), "");
  if (instruction.a_format == "i8") return static_cast<int32_t>(lanes[0].d[0]);
  return std::bit_cast<float>(lanes[0].d[0]);
}

uint32_t code_of_one(std::string_view format, std::string_view target) {
  uint32_t code = 0;
  while (value_of(code, format, target) != 1) ++code;
  return code;
}

// In a builtin's name, fp8 is e4m3 and bf8 is e5m2; A's comes first.
std::string format_in_name(const std::string& name, bool of_b) {
  if (name.find("_i32_") != std::string::npos) return "i8";
  if (name.ends_with("f8f6f4")) return "e4m3";  // format 0
  const size_t first = std::min(name.find("fp8"), name.find("bf8"));
  if (first != std::string::npos) return name.substr(first + (of_b ? 4 : 0), 3) == "fp8" ? "e4m3" : "e5m2";
  return name.find("bf16") != std::string::npos ? "bf16" : "f16";
}

double as_computed(uint32_t code, std::string_view format, std::string_view target) {
  const double value = value_of(code, format, target);
  const double smallest_normal = format == "f16" ? 0x1p-14 : 0x1p-126;
  return target == "gfx90a" && std::abs(value) < smallest_normal ? 0 : value;
}

using Arithmetic = testing::TestWithParam<Instruction>;

// All 8-bit codes; of 16 bits, every high byte with the low bytes 0 and 0xA5.
TEST_P(Arithmetic, DecodesBothOperands) {
  const Instruction& instruction = GetParam();
  const std::string& target = instruction.target;
  for (const bool of_b : {false, true}) {
    const std::string format = format_in_name(instruction.name, of_b);
    const uint32_t one = code_of_one(format_in_name(instruction.name, !of_b), target);
    const bool wide = bits_of(format) == 16;
    for (uint32_t i = 0; i < (wide ? 512U : 256U); ++i) {
      const uint32_t code = wide ? i / 2 * 256 + i % 2 * 0xA5 : i;
      const double expected = as_computed(code, format, target);
      const double actual = first_element(instruction, target, of_b ? one : code, of_b ? code : one);
      ASSERT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected)))
          << format << " code " << code << " gave " << actual << ", not " << expected;
    }
  }
}

std::vector<Instruction> narrow_instructions() {
  std::vector<Instruction> instructions = all_instructions();
  std::erase_if(instructions, [](const Instruction& instruction) { return instruction.has_full_precision(); });
  return instructions;
}

INSTANTIATE_TEST_SUITE_P(Every, Arithmetic, testing::ValuesIn(narrow_instructions()),
                         testing::PrintToStringParamName());

TEST(FullPrecision, KeepsEveryBitOfTheProduct) {
  const auto code = std::bit_cast<uint32_t>(1 + 0x1p-23F);
  EXPECT_EQ(first_element(instruction_named("mfma_f32_16x16x4f32"), "gfx942", code, code,
                          std::bit_cast<uint32_t>(-1 - 0x1p-22F)),
            0x1p-46);
}

TEST(Fp8, IsFnuzOnGfx942AndOcpOnGfx950) {
  const Instruction& instruction = instruction_named("smfmac_f32_16x16x64_fp8_bf8");
  EXPECT_EQ(first_element(instruction, "gfx942", 0x7F, 0x7F), 240.0 * 57344);
  EXPECT_EQ(first_element(instruction, "gfx950", 0x7E, 0x7B), 448.0 * 57344);
}

TEST(Subnormals, AreFlushedOnGfx90aAlone) {
  const Instruction& instruction = instruction_named("mfma_f32_16x16x16f16");
  EXPECT_EQ(first_element(instruction, "gfx90a", 0x0001, 0x3C00), 0);
  EXPECT_EQ(first_element(instruction, "gfx942", 0x0001, 0x3C00), 0x1p-24);
}

TEST(Integers, AreSummedExactlyAndWrap) {
  const Instruction& instruction = instruction_named("smfmac_i32_16x16x64_i8");
  EXPECT_EQ(first_element(instruction, "gfx942", 127, 127, 2'000'000'001), 2'000'016'130);
  EXPECT_EQ(first_element(instruction, "gfx942", 1, 1, 0x7FFFFFFF), std::numeric_limits<int32_t>::min());
}

TEST(Perm, SelectsBytesSignsAndConstants) {
  EXPECT_EQ(__builtin_amdgcn_perm(0x77665544, 0x33221100, 0x07000502), 0x77005522U);
  EXPECT_EQ(__builtin_amdgcn_perm(0x80000000, 0x00008000, 0x0B0A0908), 0xFF0000FFU);
  EXPECT_EQ(__builtin_amdgcn_perm(0x77665544, 0x33221100, 0x0C0D0CFF), 0x00FF00FFU);
}

}  // namespace
}  // namespace wavesim::test
