// What only a simulated chip can show of the library.
#include <lacuna/lacuna.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <vector>

#include "device.hpp"

namespace wavesim::test {
namespace {

TEST(Handle, IsRefusedOnAGpuThatTheLibraryWasNotBuiltFor) {
  lacuna_handle handle = nullptr;
  EXPECT_EQ(lacuna_create(&handle, ordinal_of("gfx1036")), LACUNA_NOT_SUPPORTED);
  EXPECT_EQ(handle, nullptr);
  for (const char* target : {"gfx1036", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"}) {
    EXPECT_TRUE(mentions(lacuna_last_error(), target));
  }
}

void require(lacuna_status status) {
  if (status != LACUNA_SUCCESS) throw std::runtime_error(lacuna_last_error());
}

lacuna_device_info info_of(int device) {
  lacuna_handle handle = nullptr;
  require(lacuna_create(&handle, device));
  const std::shared_ptr<lacuna_handle_s> owner(handle, lacuna_destroy);
  lacuna_device_info info = lacuna_empty_device_info();
  require(lacuna_get_device_info(handle, &info));
  return info;
}

TEST(Handle, DefaultsToTheCardBehindTwoIntegratedGpus) {
  EXPECT_EQ(info_of(LACUNA_DEVICE_DEFAULT).device, ordinal_of("gfx942"));
}

// The sizes are those of AMD's data sheets for the cards that wavesim describes.
TEST(Handle, ReportsTheLastCache) {
  const std::map<std::string, int64_t> mebibytes{{"gfx90a", 8},   {"gfx942", 256}, {"gfx950", 256}, {"gfx1100", 96},
                                                 {"gfx1101", 64}, {"gfx1102", 32}, {"gfx1103", 2},  {"gfx1150", 2},
                                                 {"gfx1151", 32}, {"gfx1200", 32}, {"gfx1201", 64}, {"gfx908", 8},
                                                 {"gfx1030", 128}};
  for (const auto& [target, size] : mebibytes) EXPECT_EQ(info_of(ordinal_of(target)).cache_bytes, size << 20) << target;
}

std::shared_ptr<void> f16_zeros(int64_t count) {
  void* memory = nullptr;
  EXPECT_EQ(hipMalloc(&memory, 2 * count), hipSuccess);
  EXPECT_EQ(hipMemset(memory, 0, 2 * count), hipSuccess);
  return {memory, hipFree};
}

// Of one tile. The addresses that a kernel touches in LDS do not depend on the values.
Cycles cycles_of(const std::string& target, const std::string& kernel_name, int64_t k) {
  constexpr int64_t tile = 128;
  lacuna_handle handle = nullptr;
  require(lacuna_create(&handle, ordinal_of(target)));
  const std::shared_ptr<lacuna_handle_s> handle_owner(handle, lacuna_destroy);

  const auto input = f16_zeros(tile * k);
  const auto output = f16_zeros(tile * tile);
  const lacuna_dense dense_a = lacuna_row_major(input.get(), LACUNA_F16, tile, k, k);
  const lacuna_dense b = kernel_name.ends_with("_k") ? lacuna_col_major(input.get(), LACUNA_F16, k, tile, k)
                                                     : lacuna_row_major(input.get(), LACUNA_F16, k, tile, tile);
  const lacuna_dense d = lacuna_row_major(output.get(), LACUNA_F16, tile, tile, tile);
  lacuna_sparse a = nullptr;
  require(lacuna_sparse_from_dense(handle, &dense_a, LACUNA_FORMAT_2_4, LACUNA_PRUNE_NONE, &a));
  const std::shared_ptr<lacuna_sparse_s> a_owner(a, lacuna_sparse_destroy);

  lacuna_kernel kernel;
  require(lacuna_kernel_init(&kernel, sizeof kernel));
  kernel.name = kernel_name.c_str();
  kernel.splits = 1;
  require(lacuna_force_kernel(handle, &kernel));
  return count_cycles([&] { require(lacuna_spmm(handle, a, &b, &d, nullptr)); });
}

using MainLoop = testing::TestWithParam<std::pair<std::string, std::string>>;

// A compute unit has one LDS, and four SIMDs with a matrix core each.
TEST_P(MainLoop, HasNoBankConflictsAndLeavesLdsIdleForAFifthOfTheMatrixCycles) {
  constexpr int simds = 4;
  constexpr int k = 64;
  const auto& [target, kernel] = GetParam();
  Cycles shorter = cycles_of(target, kernel, k);
  const Cycles longer = cycles_of(target, kernel, 2 * k);

  std::cout << target << ' ' << kernel << ", for " << k << " more of K:\n";
  int64_t lds = 0;
  for (const auto& [instruction, cost] : longer.lds) {
    const LdsCost& before = shorter.lds[instruction];
    if (cost.instructions == before.instructions) continue;
    lds += cost.cycles - before.cycles;
    std::cout << "  " << cost.instructions - before.instructions << (instruction.writes ? " writes of " : " reads of ")
              << instruction.bytes << " bytes: " << cost.cycles - before.cycles << " cycles, "
              << cost.conflict_cycles - before.conflict_cycles << " of them for conflicts\n";
    EXPECT_EQ(cost.conflict_cycles, before.conflict_cycles);
  }
  const int64_t matrix = (longer.matrix - shorter.matrix) / simds;
  std::cout << "  LDS: " << lds << " cycles; one SIMD's matrix core: " << matrix << " cycles\n";
  EXPECT_GT(lds, 0);
  EXPECT_LE(100 * lds, 80 * matrix);
}

INSTANTIATE_TEST_SUITE_P(LargeTile, MainLoop,
                         testing::ValuesIn(std::vector<MainLoop::ParamType>{{"gfx90a", "paced_f16_256x128x64_k"},
                                                                            {"gfx90a", "paced_f16_256x128x64_n"},
                                                                            {"gfx942", "paced_f16_256x256x64_k"},
                                                                            {"gfx942", "paced_f16_256x256x64_n"},
                                                                            {"gfx950", "paced_f16_256x256x64_k"},
                                                                            {"gfx950", "paced_f16_256x256x64_n"}}));

}  // namespace
}  // namespace wavesim::test

int main(int argc, char** argv) {
  setenv("WAVESIM_DEVICES",
         "gfx1036,gfx1103,gfx942,gfx90a,gfx950,gfx1100,gfx1101,gfx1102,gfx1150,gfx1151,gfx1200,gfx1201,"
         "gfx908,gfx1030",
         1);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
