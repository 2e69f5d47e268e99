// Fills the registers as AMD's tables say, and expects the product where they say.
#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <random>
#include <sstream>

#include "device.hpp"
#include "instructions.hpp"

namespace wavesim::test {
namespace {

constexpr int side = 16;
constexpr int max_k = 128;

// A field of a register, and the element there. For a sparse A or its index, the first element of the group.
struct Cell {
  int lane = 0;
  int word = 0;
  int low_bit = 0;
  int row = 0;
  int column = 0;
};

std::vector<std::string> fields_of(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> fields;
  for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
  return fields;
}

std::vector<int> numbers_in(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter < '0' || letter > '9'; }, ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<int>(stream), {}};
}

std::vector<Cell> read_table(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> header = fields_of(line);
  std::vector<Cell> cells;
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = fields_of(line);
    for (size_t i = 1; i < fields.size(); ++i) {
      const std::vector<int> field = numbers_in(header.at(i));  // "v1", "v1.[31:16]" or "v[3:2]"
      const std::vector<int> element = numbers_in(fields[i]);   // "B[2][3]"
      cells.push_back({.lane = std::stoi(fields[0]),
                       .word = field.at(field.size() == 2 ? 1 : 0),
                       .low_bit = field.size() > 2 ? field.at(2) : 0,
                       .row = element.at(0),
                       .column = element.at(1)});
    }
  }
  EXPECT_FALSE(cells.empty()) << path;
  return cells;
}

// The path, less ".A.csv", of the instruction's own tables, or else of those for its shape and width of elements.
std::optional<std::string> tables_of(const Instruction& instruction) {
  static const std::map<std::string, std::string> folders = {{"gfx90a", "cdna2"},
                                                             {"gfx942", "cdna3"},
                                                             {"gfx950", "cdna4_derived"},
                                                             {"gfx1100", "rdna3"},
                                                             {"gfx1201", "rdna4"}};
  const std::string folder = LACUNA_TEST_DATA "/amd/layouts/" + folders.at(instruction.target) + "/v_";
  if (instruction.has_full_precision()) {  // CDNA 3 has the same instructions, under longer names
    return LACUNA_TEST_DATA "/amd/layouts/cdna3/v_mfma_" + instruction.a_format + "_16x16x4_" + instruction.a_format;
  }
  const std::string own = instruction.name.substr(0, instruction.name.find("_w32"));
  const size_t shape_at = own.find("16x16x");
  const std::string shape = own.substr(shape_at, own.find_first_not_of("0123456789x", shape_at) - shape_at);
  const std::string form = own.substr(0, own.find('_'));
  const std::string floats = form + "_f32_" + shape;
  const std::string integers = form + "_i32_" + shape;
  const auto names = bits_of(instruction.a_format) == 16 ? std::array{own, floats + "_f16", floats + "f16"}
                                                         : std::array{own, integers + "_i8", integers + "_iu8"};
  for (const std::string& name : names) {
    if (std::filesystem::exists(folder + name + ".A.csv")) return folder + name;
  }
  return std::nullopt;
}

uint64_t sum_bits(int sum, const std::string& input_format) {
  if (input_format == "f64") return std::bit_cast<uint64_t>(static_cast<double>(sum));
  return input_format == "i8" ? sum : std::bit_cast<uint32_t>(static_cast<float>(sum));
}

void put(Operand& operand, const Cell& cell, uint64_t bits) {
  operand.at(cell.word) |= bits << cell.low_bit;
  if (bits >> 32 != 0) operand.at(cell.word + 1) = bits >> 32;
}

// Of the integers from -7 to 7, which every format holds.
std::map<int, uint64_t> small_codes(const std::string& format, const std::string& target) {
  std::map<int, uint64_t> codes;
  if (bits_of(format) >= 32) {
    for (int value = -7; value <= 7; ++value) codes[value] = sum_bits(value, format);
    return codes;
  }
  for (uint32_t code = 0; code < 1U << bits_of(format); ++code) {
    const double value = value_of(code, format, target);
    if (std::abs(value) <= 7 && value == std::round(value)) codes.emplace(static_cast<int>(value), code);
  }
  return codes;
}

class Layout : public testing::TestWithParam<Instruction> {
 protected:
  void SetUp() override {
    if (std::string_view(LACUNA_TEST_DATA).empty()) GTEST_SKIP() << "LACUNA_TEST_DATA is not set";
    ASSERT_TRUE(std::filesystem::exists(LACUNA_TEST_DATA "/amd/layouts"));
    const std::optional<std::string> tables = tables_of(instruction_);
    if (!tables) GTEST_SKIP() << "LACUNA_TEST_DATA has no table for " << instruction_.name;
    tables_ = *tables;
    for (int i = 0; i < side; ++i) {
      for (int k = 0; k < max_k; ++k) a_[i][k] = draw(), b_[k][i] = draw();
      for (int j = 0; j < side; ++j) c_[i][j] = 100 * draw();
      for (int k = 0; instruction_.sparse() && k < max_k; k += 4) prune(i, k);
    }
  }

  std::vector<LaneOperands> fill_registers() {
    std::vector<LaneOperands> lanes(instruction_.lanes());
    const auto a_codes = small_codes(instruction_.a_format, instruction_.target);
    const auto b_codes = small_codes(instruction_.b_format, instruction_.target);
    for (const Cell& cell : table("A")) {
      const int* group = &a_[cell.row][cell.column];
      const uint32_t kept = positions_[cell.row][cell.column / 4];
      uint64_t bits = a_codes.at(group[kept % 4]);
      if (instruction_.sparse()) bits |= a_codes.at(group[kept / 4]) << bits_of(instruction_.a_format);
      put(lanes.at(cell.lane).a, cell, bits);
    }
    for (const Cell& cell : instruction_.sparse() ? table("K") : std::vector<Cell>{}) {
      lanes.at(cell.lane).index.at(cell.word) |= positions_[cell.row][cell.column / 4] << cell.low_bit;
    }
    for (const Cell& cell : table("B")) {
      put(lanes.at(cell.lane).b, cell, b_codes.at(b_[cell.row][cell.column]));
      k_ = std::max(k_, cell.row + 1);
    }
    for (const Cell& cell : table("D")) {
      put(lanes.at(cell.lane).d, cell, sum_bits(c_[cell.row][cell.column], instruction_.a_format));
    }
    return lanes;
  }

  int wrong_elements(std::vector<LaneOperands> lanes) {
    EXPECT_EQ(execute(instruction_, instruction_.target, lanes), "");
    const std::vector<Cell> cells = table("D");
    EXPECT_EQ(cells.size(), side * side);
    int wrong = 0;
    for (const Cell& cell : cells) {
      int sum = c_[cell.row][cell.column];
      for (int k = 0; k < k_; ++k) sum += a_[cell.row][k] * b_[k][cell.column];
      uint64_t found = lanes[cell.lane].d[cell.word];
      if (instruction_.a_format == "f64") found |= uint64_t{lanes[cell.lane].d.at(cell.word + 1)} << 32;
      if (found != sum_bits(sum, instruction_.a_format)) ++wrong;
    }
    return wrong;
  }

 private:
  int draw() { return static_cast<int>(random_() % 15) - 7; }

  void prune(int row, int k) {
    constexpr std::array<uint32_t, 6> ascending = {0x4, 0x8, 0xC, 0x9, 0xD, 0xE};
    const uint32_t kept = positions_[row][k / 4] = ascending[random_() % ascending.size()];
    for (uint32_t position = 0; position < 4; ++position) {
      if (position != kept % 4 && position != kept / 4) a_[row][k + position] = 0;
    }
  }

  [[nodiscard]] std::vector<Cell> table(const char* operand) const {
    return read_table(tables_ + "." + operand + ".csv");
  }

  const Instruction& instruction_ = GetParam();
  std::string tables_;
  std::mt19937_64 random_{std::hash<std::string>{}(instruction_.name)};
  int k_ = 0;
  int a_[side][max_k]{};
  int b_[max_k][side]{};
  int c_[side][side]{};
  uint32_t positions_[side][max_k / 4]{};
};

TEST_P(Layout, IsThatOfTheTables) { EXPECT_EQ(wrong_elements(fill_registers()), 0); }

INSTANTIATE_TEST_SUITE_P(Every, Layout, testing::ValuesIn(all_instructions()), testing::PrintToStringParamName());

}  // namespace
}  // namespace wavesim::test
