// The count of cycles, on patterns whose cost is known.
#include <fstream>

#include "device.hpp"
#include "instructions.hpp"

namespace wavesim::test {
namespace {

// Of one access by one wave.
LdsCost cost_of(LdsInstruction instruction, int (*offset_of)(int lane), const char* target = "gfx942") {
  const auto kernel = [&] {
    const std::byte* address = shared_memory(65536) + offset_of(static_cast<int>(threadIdx.x));
    (instruction.writes ? note_shared_write : note_shared_read)(address, instruction.bytes);
  };
  return count_cycles([&] { EXPECT_EQ(run(target, 1, 64, kernel), ""); }).lds.at(instruction);
}

TEST(LdsCycles, ContiguousAccessesMove128BytesEach) {
  for (const bool writes : {false, true}) {
    EXPECT_EQ(cost_of({writes, 4}, [](int lane) { return 4 * lane; }).cycles, 2);
    EXPECT_EQ(cost_of({writes, 8}, [](int lane) { return 8 * lane; }).cycles, 4);
    EXPECT_EQ(cost_of({writes, 16}, [](int lane) { return 16 * lane; }).cycles, 8);
  }
}

TEST(LdsCycles, LanesShareAWordButNotABank) {
  EXPECT_EQ(cost_of({false, 2}, [](int lane) { return lane % 2 * 2; }).cycles, 2);
  const LdsCost one_bank = cost_of({false, 4}, [](int lane) { return 128 * lane; });
  EXPECT_EQ(one_bank.instructions, 1);
  EXPECT_EQ(one_bank.cycles, 64);
  EXPECT_EQ(one_bank.conflict_cycles, 62);
}

TEST(LdsCycles, EachPhaseConflictsWithItselfAlone) {
  EXPECT_EQ(cost_of({false, 8}, [](int lane) { return 128 * lane; }).conflict_cycles, 4 * 15);
  EXPECT_EQ(cost_of({false, 16}, [](int lane) { return 128 * lane; }).conflict_cycles, 8 * 7);
  // Lanes 0 to 3 and 20 to 23 are read in one phase, so they may differ from the rest for free.
  const auto first_phase_apart = [](int lane) { return lane / 4 == 0 || lane / 4 == 5 ? 128 : 0; };
  EXPECT_EQ(cost_of({false, 16}, first_phase_apart).conflict_cycles, 0);
  EXPECT_EQ(cost_of({true, 16}, first_phase_apart).conflict_cycles, 2);
}

// Lane 16q + r takes chunk q of row r, and rows have 128 bytes.
TEST(LdsCycles, WideReadsAndWritesGroupTheLanesDifferently) {
  const auto plain = [](int lane) { return lane % 16 * 128 + lane / 16 * 16; };
  EXPECT_EQ(cost_of({false, 16}, plain).cycles, 4 * 8);
  EXPECT_EQ(cost_of({true, 16}, plain).cycles, 8 * 8);
  const auto swizzled = [](int lane) { return lane % 16 * 128 + ((lane / 16) ^ (lane % 8)) * 16; };
  EXPECT_EQ(cost_of({false, 16}, swizzled).conflict_cycles, 0);
  EXPECT_EQ(cost_of({true, 16}, swizzled).conflict_cycles, 0);
}

TEST(LdsCycles, Gfx950ReadsFrom64BanksButWritesTo32) {
  EXPECT_EQ(cost_of({false, 4}, [](int lane) { return 4 * lane; }, "gfx950").cycles, 1);
  EXPECT_EQ(cost_of({false, 8}, [](int lane) { return 8 * lane; }, "gfx950").cycles, 2);
  EXPECT_EQ(cost_of({false, 16}, [](int lane) { return 16 * lane; }, "gfx950").cycles, 4);
  EXPECT_EQ(cost_of({true, 16}, [](int lane) { return 16 * lane; }, "gfx950").cycles, 8);
  const auto first_phase_apart = [](int lane) {
    return lane < 4 || lane / 4 == 3 || (lane >= 20 && lane < 28) ? 256 : 0;
  };
  EXPECT_EQ(cost_of({false, 16}, first_phase_apart, "gfx950").conflict_cycles, 0);
  const auto half_of_it_apart = [](int lane) { return lane / 4 == 0 || lane / 4 == 5 ? 256 : 0; };
  EXPECT_EQ(cost_of({false, 16}, half_of_it_apart, "gfx950").conflict_cycles, 1);
}

TEST(LdsCycles, TransposingReadsTakeHalfAWaveAtATime) {
  const auto cycles_with_rows_of = [](size_t bytes) {
    const auto kernel = [=] {
      const size_t lane = threadIdx.x;
      __builtin_amdgcn_ds_read_tr16_b64_v4i16(shared_memory(4096) + lane / 4 * bytes + lane % 4 * 8);
    };
    return count_cycles([&] { EXPECT_EQ(run("gfx950", 1, 64, kernel), ""); }).lds.at({false, 8}).cycles;
  };
  EXPECT_EQ(cycles_with_rows_of(32), 2);
  EXPECT_EQ(cycles_with_rows_of(256), 2 * 8);
}

TEST(MatrixCycles, AreThoseOfAmdsTable) {
  if (std::string_view(LACUNA_TEST_DATA).empty()) GTEST_SKIP() << "LACUNA_TEST_DATA is not set";
  std::ifstream table(LACUNA_TEST_DATA "/amd/layouts/cycles.csv");
  int compared = 0;
  for (std::string line; std::getline(table, line);) {
    for (const Instruction& instruction : all_instructions()) {
      if (line.substr(5, instruction.name.size() + 4) != ",v_" + instruction.name + ",") continue;
      if (!line.starts_with("cdna2") && !line.starts_with("cdna3")) continue;
      const char* target = line.starts_with("cdna2") ? "gfx90a" : "gfx942";
      std::vector<LaneOperands> lanes(64, {.index = {0x4444}});
      const Cycles cycles = count_cycles([&] { EXPECT_EQ(execute(instruction, target, lanes), ""); });
      EXPECT_EQ(cycles.matrix, std::stoi(line.substr(line.rfind(',') + 1))) << instruction.name;
      ++compared;
    }
  }
  EXPECT_GT(compared, 0);
}

TEST(Cycles, AreNotCountedForAnotherChip) {
  count_cycles([] { EXPECT_TRUE(mentions(run("gfx1201", 1, 64, [] {}), "gfx950 alone")); });
}

}  // namespace
}  // namespace wavesim::test
