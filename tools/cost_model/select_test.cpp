// The selector is a pure function, so every chip's choices are tested on every machine.
#include "select/select.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <ostream>
#include <set>
#include <string>

#include "kernels/burst/plan.hpp"
#include "kernels/estimate/occupancy.hpp"
#include "kernels/estimate/realignment.hpp"
#include "kernels/expansion.hpp"

namespace lacuna {
namespace {

constexpr int64_t mib = 1 << 20;

struct Card {
  const char* name;
  DeviceTraits traits;

  friend std::ostream& operator<<(std::ostream& out, const Card& card) { return out << card.name; }
};

// NOLINTBEGIN(modernize-use-designated-initializers): a table
constexpr Card cards[] = {
    {"MI210", {Chip::gfx90a, 104, 64 << 10, 8 * mib, 1.7, 1638}},
    {"MI300X", {Chip::gfx942, 304, 64 << 10, 4 * mib, 2.1, 5325}},
    {"MI355X", {Chip::gfx950, 256, 160 << 10, 4 * mib, 2.4, 8000}},
    {"RX7900XTX", {Chip::gfx1100, 48, 64 << 10, 6 * mib, 2.5, 960}},
    {"RX7600", {Chip::gfx1100, 16, 64 << 10, 2 * mib, 2.66, 288}},
    {"Radeon780M", {Chip::gfx1100, 6, 64 << 10, 2 * mib, 2.7, 90}},
    {"RX9070XT", {Chip::gfx12, 32, 64 << 10, 8 * mib, 2.97, 640}},
    {"A100", {Chip::sm80, 108, 163 << 10, 40 * mib, 1.41, 2039}},
    {"RTX4090", {Chip::sm80, 128, 99 << 10, 72 * mib, 2.52, 1008}},
    {"H100", {Chip::sm90, 132, 227 << 10, 50 * mib, 1.98, 3352}},
};
// NOLINTEND(modernize-use-designated-initializers)

Shape sized(int64_t m, int64_t n, int64_t k) {
  return {.m = m, .n = n, .k = k, .batch = 1, .workspace_bytes = 32 * mib};
}

Shape typed(Shape shape, lacuna_type a, lacuna_type b) {
  shape.a_type = a;
  shape.b_type = b;
  return shape;
}

Shape on_route(Shape shape, lacuna_route route, double density, int64_t block_size) {
  shape.route = route;
  if (route == LACUNA_ROUTE_CSR || route == LACUNA_ROUTE_BLOCKED_ELL) {
    shape.terms = static_cast<int64_t>(density * static_cast<double>(shape.m * shape.k));
  }
  if (route == LACUNA_ROUTE_BLOCKED_ELL) shape.block_size = block_size;
  return shape;
}

// Half of a bitmap is stored.
Shape compact(Shape shape, lacuna_route route, lacuna_codes codes) {
  shape.route = route;
  shape.codes = codes;
  shape.terms = route == LACUNA_ROUTE_BITMAP ? shape.m * shape.k / 2 : 0;
  shape.scale_bytes = codes == LACUNA_CODES_NONE ? 0 : 2;
  return shape;
}

constexpr std::pair<lacuna_route, lacuna_codes> compact_forms[] = {{LACUNA_ROUTE_2_4, LACUNA_CODES_I4},
                                                                   {LACUNA_ROUTE_2_4, LACUNA_CODES_E4M3},
                                                                   {LACUNA_ROUTE_BITMAP, LACUNA_CODES_NONE},
                                                                   {LACUNA_ROUTE_BITMAP, LACUNA_CODES_I8}};

class Selector : public testing::TestWithParam<Card> {
 protected:
  const DeviceTraits device = GetParam().traits;

  [[nodiscard]] Choice choice(const Shape& shape) const { return choose(shape, device).value_or(Choice{.splits = 0}); }
  [[nodiscard]] const KernelSpec& kernel(const Shape& shape) const { return KernelPlace(choice(shape).kernel).spec(); }
};

TEST_P(Selector, HasAKernelThatFitsForEveryShapeTypeAndLayout) {
  const std::vector<int> own = kernels_of(device);
  for (const Shape& size : {sized(1, 1, 0), sized(1, 1, 1), sized(17, 4099, 333), sized(int64_t{1} << 31, 3, 8)}) {
    for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16, LACUNA_I8, LACUNA_F8_E4M3, LACUNA_F8_E5M2_FNUZ}) {
      for (int variant = 0; variant < 8; ++variant) {
        Shape shape = typed(size, type, type);
        shape.b_along_k = (variant & 1) != 0;
        shape.b_aligned = shape.values_aligned = (variant & 2) != 0;
        shape.workspace_bytes = (variant & 4) != 0 ? 32 * mib : 0;
        SCOPED_TRACE(testing::Message() << "M " << shape.m << ", type " << type << ", variant " << variant);

        const Choice chosen = choice(shape);
        ASSERT_GE(chosen.splits, 1);
        EXPECT_TRUE(std::isfinite(chosen.estimated_us) && chosen.estimated_us > 0);
        EXPECT_EQ(std::ranges::count(own, chosen.kernel), 1);
        EXPECT_EQ(kernel(shape).b_along_k, shape.b_along_k);
        EXPECT_LE(kernel(shape).shared_bytes, device.shared_bytes);
      }
    }
  }
}

TEST_P(Selector, HasNoKernelForMixedHalves) {
  EXPECT_FALSE(choose(typed(sized(64, 64, 64), LACUNA_F16, LACUNA_BF16), device));
}

TEST_P(Selector, HasEveryRouteInEveryType) {
  for (const lacuna_route route : {LACUNA_ROUTE_DENSE, LACUNA_ROUTE_CSR, LACUNA_ROUTE_BLOCKED_ELL}) {
    for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16, LACUNA_I8, LACUNA_F8_E4M3, LACUNA_F8_E5M2_FNUZ, LACUNA_F32,
                                   LACUNA_F64, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
      for (const Shape& size : {sized(1, 1, 0), sized(17, 4099, 333), sized(int64_t{1} << 31, 3, 8)}) {
        for (int variant = 0; variant < 8; ++variant) {
          Shape shape = on_route(typed(size, type, type), route, 0.5, 16);
          shape.b_along_k = (variant & 1) != 0;
          shape.a_along_k = (variant & 2) != 0 || route != LACUNA_ROUTE_DENSE;
          shape.workspace_bytes = (variant & 4) != 0 ? 32 * mib : 0;
          const float us = choice(shape).estimated_us;
          EXPECT_TRUE(std::isfinite(us) && us > 0)
              << "route " << route << ", type " << type << ", M " << shape.m << ", variant " << variant;
        }
      }
    }
  }
}

TEST_P(Selector, HasAKernelForEveryCompactProduct) {
  for (const auto& [route, codes] : compact_forms) {
    for (const Shape& size : {sized(1, 1, 0), sized(17, 4099, 333), sized(int64_t{1} << 31, 3, 64)}) {
      for (int variant = 0; variant < 8; ++variant) {
        const lacuna_type type = (variant & 1) != 0 ? LACUNA_F32 : LACUNA_BF16;
        Shape shape = compact(typed(size, type, type), route, codes);
        shape.operation = (variant & 2) != 0 ? Operation::multiply_groups : Operation::multiply;
        shape.workspace_bytes = (variant & 4) != 0 ? 32 * mib : 0;
        const float us = choice(shape).estimated_us;
        EXPECT_TRUE(std::isfinite(us) && us > 0) << "route " << route << ", M " << shape.m << ", variant " << variant;
      }
    }
  }
}

TEST_P(Selector, DecodesCompactWeightsForFewColumnsAndExpandsThemForMany) {
  for (const auto& [route, codes] : compact_forms) {
    const auto name = [&, route = route, codes = codes](int64_t n) {
      return std::string(kernel_name(choice(compact(sized(14336, n, 4096), route, codes)).kernel));
    };
    const bool has_own_loop = device.chip == Chip::sm90 && route == LACUNA_ROUTE_2_4;
    for (const int64_t n : {1, 16}) {
      const bool decodes_in_own_loop = has_own_loop && name(n).find("xf16_") != std::string::npos;
      EXPECT_TRUE(name(n).starts_with("decoding_") || decodes_in_own_loop) << name(n);
    }
    if (device.chip == Chip::sm80) continue;  // its other loops have the same instructions, and gain little
    EXPECT_FALSE(name(4096).starts_with("decoding_") || name(4096).starts_with("segments")) << name(4096);
  }
}

TEST_P(Selector, RanksTheRoutesByTheirWork) {
  const auto us = [&](lacuna_route route, double density) {
    Shape shape = on_route(sized(4096, 1024, 4096), route, density, 64);
    shape.b_along_k = false;  // or CSR would gather B by elements
    return choice(shape).estimated_us;
  };
  const float dense = us(LACUNA_ROUTE_DENSE, 1);
  EXPECT_LT(us(LACUNA_ROUTE_CSR, 0.001), dense);
  EXPECT_GT(us(LACUNA_ROUTE_CSR, 0.3), dense);
  EXPECT_LT(us(LACUNA_ROUTE_BLOCKED_ELL, 0.25), dense);
  if (device.facts().cores != MatrixCores::sparse) return;  // 2:4 is expanded there
  EXPECT_LT(us(LACUNA_ROUTE_2_4, 0.5), dense);
}

TEST_P(Selector, GivesMatrixCoresTheBlocksThatSuitThem) {
  for (const int64_t size : {16, 32, 64, 128, 24, 8}) {
    const Shape shape = on_route(sized(3072, 1024, 3072), LACUNA_ROUTE_BLOCKED_ELL, 0.25, size);
    EXPECT_EQ(std::string(kernel_name(choice(shape).kernel)).starts_with("rows_"), size % 16 != 0) << size;
  }
}

TEST_P(Selector, GivesALargeProductALargeTileAndNoSplit) {
  const Shape shape = sized(8192, 8192, 8192);
  EXPECT_GE(kernel(shape).tiling.tile.m, 128);
  EXPECT_GE(kernel(shape).tiling.tile.n, 128);
  EXPECT_EQ(choice(shape).splits, 1);
}

// Its compiled code is the one that clients/inspect holds to the strictest counts.
TEST_P(Selector, GivesALargeProductTheLargestTileOnAmd) {
  if (device.facts().vendor != Vendor::amd) GTEST_SKIP() << "it is not AMD's";
  Shape shape = sized(8192, 8192, 8192);
  for (const bool b_along_k : {true, false}) {
    shape.b_along_k = b_along_k;
    EXPECT_TRUE(std::string(kernel_name(choice(shape).kernel)).starts_with("paced_"));
    const Extents& chosen = kernel(shape).tiling.tile;
    for (const Choice& other : candidates(shape, device)) {
      const Extents& tile = KernelPlace(other.kernel).spec().tiling.tile;
      EXPECT_LE(tile.m * tile.n, chosen.m * chosen.n) << kernel_name(other.kernel);
    }
  }
}

TEST_P(Selector, GivesAThinProductAThinTile) {
  EXPECT_LE(kernel(sized(14336, 4, 4096)).tiling.tile.n, 32);
  EXPECT_LE(kernel(sized(8, 14336, 4096)).tiling.tile.m, 64);
}

TEST_P(Selector, SplitsALongKOnlyWithinTheWorkspace) {
  Shape shape = sized(16, 16, 1 << 18);
  EXPECT_GE(choice(shape).splits, std::min(8, device.compute_units));
  shape.workspace_bytes = counter_bytes + 4 * sizeof(float) * 16 * 16;
  EXPECT_GT(choice(shape).splits, 1);
  EXPECT_LE(split_bytes(shape, kernel(shape), choice(shape).splits), shape.workspace_bytes);
  shape.workspace_bytes = 0;
  const bool has_clusters = device.chip == Chip::sm90;
  EXPECT_EQ(choice(shape).splits > 1, has_clusters);
  EXPECT_EQ(kernel(shape).counters_per_tile == 0, has_clusters);
}

TEST_P(Selector, SpreadsASmallProductOverTheChip) {
  const Shape shape = sized(256, 256, 1024);
  EXPECT_GE(blocks_for(shape, kernel(shape)) * choice(shape).splits, device.compute_units / 8);
}

TEST_P(Selector, NeverExpectsToOutrunTheMemory) {
  const Shape shape = sized(65536, 1, 16384);
  const double bytes = 9.0 / 8 * static_cast<double>(shape.m * shape.k);
  EXPECT_GE(choice(shape).estimated_us, bytes / (1e3 * device.memory_gbps));
}

TEST_P(Selector, ExpectsMoreWorkToTakeLonger) {
  const float base = choice(sized(2048, 2048, 2048)).estimated_us;
  Shape batched = sized(2048, 2048, 2048);
  batched.batch = 4;
  for (const Shape& more : {sized(8192, 2048, 2048), sized(2048, 8192, 2048), sized(2048, 2048, 8192), batched}) {
    EXPECT_GT(choice(more).estimated_us, 1.5 * base);
  }
}

TEST_P(Selector, ListsItsChoiceFirstAndAgreesWithItsEstimates) {
  const Shape shape = sized(200, 72, 4096);
  const std::vector<Choice> all = candidates(shape, device);
  ASSERT_GT(all.size(), 3U);
  EXPECT_EQ(all[0].kernel, choice(shape).kernel);
  EXPECT_EQ(all[0].splits, choice(shape).splits);
  EXPECT_TRUE(std::ranges::is_sorted(all, {}, &Choice::estimated_us));
  for (const Choice& one : all) {
    EXPECT_EQ(estimate(shape, device, one.kernel, one.splits).value_or(Choice{}).estimated_us, one.estimated_us);
  }
  EXPECT_FALSE(estimate(shape, device, all[0].kernel, 4096));
}

TEST_P(Selector, MultipliesFp8AsSuchOnlyInTheChipsOwnEncoding) {
  const auto is_native = [&](lacuna_type type) {
    return kernel(typed(sized(4096, 4096, 4096), type, type)).operands == Operands::e4m3;
  };
  EXPECT_EQ(is_native(LACUNA_F8_E4M3_FNUZ), device.chip == Chip::gfx942);
  EXPECT_EQ(is_native(LACUNA_F8_E4M3),
            device.chip == Chip::gfx950 || device.chip == Chip::gfx12 || device.chip == Chip::sm90);
}

TEST_P(Selector, NamesEachKernelOnce) {
  std::set<std::string> names;
  for (const int index : kernels_of(device)) EXPECT_TRUE(names.insert(kernel_name(index)).second) << kernel_name(index);
}

INSTANTIATE_TEST_SUITE_P(, Selector, testing::ValuesIn(cards), testing::PrintToStringParamName());

TEST(Chips, OfAmdMatchTheTileToTheSize) {
  for (const Card& card : {cards[1], cards[2]}) {
    SCOPED_TRACE(card.name);
    for (const lacuna_route route : {LACUNA_ROUTE_2_4, LACUNA_ROUTE_DENSE}) {
      const auto chosen = [&](const Shape& size) {
        return choose(on_route(size, route, 1, 0), card.traits).value_or(Choice{.splits = 0});
      };
      const auto area = [&](const Shape& size) {
        const Extents& tile = KernelPlace(chosen(size).kernel).spec().tiling.tile;
        return tile.m * tile.n;
      };
      EXPECT_EQ(area(sized(8192, 8192, 8192)), 256 * 256);
      EXPECT_GT(area(sized(2048, 2048, 2048)), 64 * 64);
      EXPECT_LT(area(sized(2048, 2048, 2048)), 256 * 256);
      EXPECT_EQ(chosen(sized(768, 1536, 768)).splits, 1);
    }
  }
}

// These have too few kernels for the tests of choices above.
TEST(Chips, WithoutMatrixCoresHaveEveryRouteInEveryTypeAndAreSlower) {
  for (const Chip chip : {Chip::gfx908, Chip::gfx1030, Chip::gfx1250}) {
    DeviceTraits device = cards[0].traits;
    const Shape large = sized(4096, 4096, 4096);
    const float with_cores = choose(large, device).value_or(Choice{}).estimated_us;
    device.chip = chip;
    EXPECT_GT(choose(large, device).value_or(Choice{}).estimated_us, with_cores);
    for (const Format& format : all_formats) {
      for (const OperandTypes& types : operand_types) {
        if (format.id == LACUNA_FORMAT_BITMAP && !has_compact_form(types.a)) continue;
        if (format.id != LACUNA_FORMAT_CSR && types.a == LACUNA_F32 && types.b != LACUNA_F32) continue;
        for (int layout = 0; layout < (format.id == LACUNA_FORMAT_DENSE ? 4 : 2); ++layout) {
          Shape shape = on_route(typed(sized(17, 4099, 333), types.a, types.b), format.route, 0.5, 16);
          shape.b_along_k = layout % 2 == 0;
          shape.a_along_k = layout < 2;
          EXPECT_TRUE(choose(shape, device)) << format.name << ' ' << types.name << ", layout " << layout;
        }
      }
    }
  }
}

TEST(Chips, AreKnownByTheirArchitecture) {
  const auto chip_named = [](const char* name) {
    const std::optional<Model> model = model_named(name);
    return model ? std::optional(model->chip) : std::nullopt;
  };
  EXPECT_EQ(chip_named("gfx1200"), Chip::gfx12);
  EXPECT_EQ(chip_named("sm_89"), Chip::sm80);
  EXPECT_EQ(chip_named("sm_90"), Chip::sm90);
  EXPECT_EQ(chip_named("sm_100"), Chip::sm80);
  EXPECT_FALSE(chip_named("sm_75"));
  EXPECT_FALSE(chip_named("gfx1036"));
}

void expect_sound(const burst::Plan& plan, const Candidate& candidate) {
  const auto& [spec, shape, splits, device] = candidate;
  const Extents& tile = spec.tiling.tile;
  EXPECT_TRUE(plan.rows <= tile.m && plan.cols <= tile.n && plan.rows % 8 == 0 && plan.cols % 8 == 0);
  EXPECT_EQ(plan.row_tiles, ceil_div<int64_t>(shape.m, plan.rows));
  EXPECT_EQ(plan.col_tiles, ceil_div<int64_t>(shape.n, plan.cols));
  EXPECT_TRUE((splits - 1) * plan.split_k < shape.k && splits * plan.split_k >= shape.k);
  // A wave keeps a stage while it waits for the next, so a single one would never come free.
  EXPECT_GE(plan.stages, std::min(plan.split_k / tile.k, 2));
  EXPECT_LE(plan.stages, burst::most_stages);
  EXPECT_LE(plan.resident * (plan.shared_bytes + 1024), device.shared_bytes + 1024);
  const int laps = plan.split_k > plan.stages * tile.k ? 2 : 1;
  const int loads_end = plan.positions_offset + (laps * plan.rows * plan.positions_pitch);
  EXPECT_TRUE(plan.partials_replace_stages || plan.partials_offset >= loads_end);
  EXPECT_GE(plan.shared_bytes, loads_end);
}

TEST(Bursts, CoverTheProductAndFitSharedMemory) {
  const DeviceTraits& device = std::end(cards)[-1].traits;
  int plans = 0;
  for (const Shape& shape : {sized(1, 1, 1), sized(8, 9216, 144), sized(200, 72, 4099), sized(4800, 784, 32),
                             sized(128, 8448, 1280), sized(4096, 4096, 16384)}) {
    for (const KernelSpec& spec : burst::family.catalog) {
      for (int splits = 1; splits <= burst::most_splits; ++splits) {
        const Candidate candidate{.spec = spec, .shape = shape, .splits = splits, .device = device};
        const std::optional<burst::Plan> plan = burst::plan_of(candidate);
        if (!plan) continue;
        SCOPED_TRACE(testing::Message() << burst::family.name(spec) << '/' << splits << ", M " << shape.m);
        expect_sound(*plan, candidate);
        ++plans;
      }
    }
  }
  EXPECT_FALSE(
      burst::plan_of({.spec = burst::family.catalog[0], .shape = sized(0, 8, 64), .splits = 1, .device = device}));
  EXPECT_GT(plans, 6 * std::ssize(burst::family.catalog));
}

TEST(Bursts, NarrowTheirTilesToFillTheChip) {
  const DeviceTraits& device = std::end(cards)[-1].traits;
  const auto spec = std::ranges::find(burst::family.catalog, "burst_f16_64x64x128_k", burst::family.name);
  const burst::Grid grid =
      burst::grid_of({.spec = *spec, .shape = sized(256, 1568, 512), .splits = 1, .device = device});
  EXPECT_EQ(grid.cols, 48);
  EXPECT_EQ(grid.blocks, device.compute_units);
}

TEST(Expansions, TakePanelsThatFitBehindTheirKernelsWorkspace) {
  Shape shape = compact(sized(14336, 2048, 4096), LACUNA_ROUTE_BITMAP, LACUNA_CODES_NONE);
  shape.batch = 3;
  for (const int64_t bytes : {3 * mib, 32 * mib + 1, 512 * mib}) {
    shape.workspace_bytes = bytes;
    const Panels panels = panels_of(shape).value_or(Panels{});
    EXPECT_EQ(panels.plain.m == shape.m, bytes == 512 * mib);
    EXPECT_GE(panels.plain.workspace_bytes, bytes / 8);
    EXPECT_EQ(panels.plain.workspace_bytes % 256, 0);
    EXPECT_LE(panels.plain.workspace_bytes + 2 * shape.batch * panels.plain.m * shape.k, bytes);
  }
  shape.workspace_bytes = mib;
  EXPECT_FALSE(panels_of(shape));
}

TEST(Realignments, TakeAWideBInPassesThatFitTheWorkspace) {
  Shape shape = sized(64, 10000, 1001);
  shape.b_aligned = false;
  const KernelSpec& spec = hopper::family.catalog.front();
  const auto plan = [&] { return realignment_of(shape, spec, 1).value_or(Realignment{}); };
  EXPECT_EQ(plan().pass_cols, shape.n);

  shape.workspace_bytes = 4 * mib;
  EXPECT_LT(plan().pass_cols, shape.n);
  EXPECT_GE(plan().b_bytes, 2 * shape.k * plan().pass_cols);
  EXPECT_LE(plan().offset + plan().b_bytes, shape.workspace_bytes);

  shape.workspace_bytes = 64 << 10;
  EXPECT_FALSE(realignment_of(shape, spec, 1));
}

}  // namespace
}  // namespace lacuna
