// Optimising and updating.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>

#include "../counting_allocator.hpp"
#include "model.hpp"

namespace lacuna::clients {
namespace {

constexpr std::array routes{LACUNA_ROUTE_2_4, LACUNA_ROUTE_CSR, LACUNA_ROUTE_BLOCKED_ELL, LACUNA_ROUTE_DENSE,
                            LACUNA_ROUTE_BITMAP};

class Routes : public UnstructuredTest {
 protected:
  lacuna_status optimize(const Sparse& sparse) { return lacuna_sparse_optimize(handle, sparse.get(), &wishes); }

  static lacuna_route_info route_of(const Sparse& sparse) {
    lacuna_route_info info = lacuna_empty_route_info();
    check(lacuna_sparse_get_route(sparse.get(), &info));
    return info;
  }

  lacuna_route chosen_for(const Model& model) {
    const Sparse sparse = wrap(csr_of(model));
    EXPECT_TRUE(succeeds(optimize(sparse)));
    EXPECT_GT(route_of(sparse).estimated_us, 0);
    EXPECT_TRUE(multiplies(sparse, model));
    return route_of(sparse).route;
  }

  lacuna_optimization wishes = lacuna_default_optimization();
};

Model with_other_values(Model model) {
  for (ModelEntry& entry : model.entries) entry.value = static_cast<double>(1 + (entry.row + entry.col) % 3);
  return model;
}

TEST_P(Routes, EveryFormatTakesEveryRoute) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_I8, LACUNA_F8_E4M3, LACUNA_COMPLEX_F32}) {
    const Model model = model_2_4({type, 21, 38, 2});
    for (const Sparse& sparse : {wrap(csr_of(model)), wrap(blocked_ell_of(model, 1)), compress(dense_of(model).view)}) {
      const lacuna_sparse_info before = sparse.info();
      for (const lacuna_route route : routes) {
        SCOPED_TRACE(testing::Message() << "format " << before.format << ", route " << route);
        wishes.route = route;
        if (route == LACUNA_ROUTE_BITMAP && type != LACUNA_F16) {
          EXPECT_TRUE(refused(optimize(sparse), LACUNA_NOT_SUPPORTED, {"bitmap", "f16, bf16 or f32"}));
          continue;
        }
        ASSERT_TRUE(succeeds(optimize(sparse)));
        EXPECT_EQ(route_of(sparse).route, route);
        EXPECT_EQ(sparse.info().format, before.format);
        EXPECT_EQ(sparse.info().owned_bytes, before.owned_bytes + route_of(sparse).repacked_bytes);
        EXPECT_TRUE(multiplies(sparse, model, 1));
        EXPECT_TRUE(multiplies(sparse, model, 20));
      }
    }
  }
}

TEST_P(Routes, TheLeastEstimateDecides) {
  wishes.expected_n = 1 << 16;
  const Model shape{LACUNA_F16, 128, 256};
  for (const Model& model : {random_model(shape, 0.002), random_model(shape, 0.6), random_model(shape, 0.1, 32)}) {
    const Sparse sparse = wrap(csr_of(model));
    const auto estimate_us = [&](lacuna_route route) {
      wishes.route = route;
      check(optimize(sparse));
      return route_of(sparse).estimated_us;
    };
    const double own = estimate_us(LACUNA_ROUTE_CSR);
    const double copy = std::min(estimate_us(LACUNA_ROUTE_BLOCKED_ELL), estimate_us(LACUNA_ROUTE_DENSE));
    const double chosen = estimate_us(LACUNA_ROUTE_AUTOMATIC);
    EXPECT_LE(chosen, 1.15 * copy < own ? copy : own);
  }
}

TEST_P(Routes, ThePatternDecides) {
  if (!device.is_host()) GTEST_SKIP() << "these sizes are too small to tell a GPU's routes apart";
  const Model shape{LACUNA_F32, 128, 256};
  // The number of threads must not, since the route decides the last bits.
  for (const int64_t threads : {1, 16, 192}) {
    lacuna_options options = lacuna_default_options();
    options.host_threads = threads;
    const Device team(GetParam(), Memory::exact, options);
    handle = team.handle();
    EXPECT_EQ(chosen_for(random_model(shape, 0.02)), LACUNA_ROUTE_CSR) << threads;
    EXPECT_EQ(chosen_for(random_model(shape, 0.95)), LACUNA_ROUTE_DENSE) << threads;
    EXPECT_EQ(chosen_for(random_model(shape, 0.2, 16)), LACUNA_ROUTE_BLOCKED_ELL) << threads;
    handle = device.handle();
  }
}

TEST_P(Routes, ATuningNamesTheRoute) {
  const Model model = random_model({LACUNA_F32, 9, 9}, 0.5);
  const Sparse csr = wrap(csr_of(model));
  const std::string path = testing::TempDir() + "lacuna-route-tuning-" + std::to_string(getpid());
  ASSERT_TRUE(multiplies(csr, model));
  const lacuna_kernel slowest = device.last_candidates().back();
  ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, &slowest)));
  ASSERT_TRUE(multiplies(csr, model));
  ASSERT_TRUE(succeeds(lacuna_record_tuning(handle)));
  ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, nullptr)));
  ASSERT_TRUE(succeeds(lacuna_save_tuning(handle, path.c_str())));
  EXPECT_TRUE(succeeds(lacuna_load_tuning(handle, path.c_str())));
  std::filesystem::remove(path);

  EXPECT_TRUE(multiplies(csr, model));
  EXPECT_STREQ(device.last_kernel().name, slowest.name);
  EXPECT_TRUE(multiplies(wrap(blocked_ell_of(model, 4)), model));
  EXPECT_STREQ(device.last_kernel().name, device.last_candidates().front().name);
}

TEST_P(Routes, AMatrixBeginsOnTheRouteOfItsFormat) {
  const lacuna_route_info info = route_of(wrap(blocked_ell_of(random_model({LACUNA_F32, 9, 9}, 0.5), 3)));
  EXPECT_EQ(info.route, LACUNA_ROUTE_BLOCKED_ELL);
  EXPECT_EQ(info.block_size, 3);
  EXPECT_EQ(info.repacked_bytes, 0);
  EXPECT_EQ(info.stored_entries_only, 1);
}

TEST_P(Routes, TheMemoryLimitIsExact) {
  const Model model = model_2_4({LACUNA_F16, 37, 50, 2});
  const Sparse sparse = wrap(blocked_ell_of(model, 1));
  for (const lacuna_route route : {LACUNA_ROUTE_2_4, LACUNA_ROUTE_CSR, LACUNA_ROUTE_DENSE, LACUNA_ROUTE_BITMAP}) {
    wishes.route = route;
    wishes.memory_limit_bytes = INT64_MAX;
    ASSERT_TRUE(succeeds(optimize(sparse)));
    wishes.memory_limit_bytes = route_of(sparse).repacked_bytes;
    EXPECT_TRUE(succeeds(optimize(sparse)));
    --wishes.memory_limit_bytes;
    EXPECT_TRUE(refused(optimize(sparse), LACUNA_NOT_SUPPORTED, {"memory_limit_bytes"}));
    EXPECT_EQ(route_of(sparse).route, route);
  }
  wishes.route = LACUNA_ROUTE_AUTOMATIC;
  wishes.memory_limit_bytes = -1;
  EXPECT_TRUE(refused(optimize(sparse), LACUNA_INVALID_SIZE, {"memory_limit_bytes is -1"}));
  wishes.memory_limit_bytes = 0;
  ASSERT_TRUE(succeeds(optimize(sparse)));
  EXPECT_EQ(sparse.info().owned_bytes, 0);
}

TEST_P(Routes, ARangeOfRowsNeedsLessMemoryThanItsArraysHold) {
  lacuna_csr arrays = csr_of(random_model({LACUNA_F32, 256, 128}, 1));
  arrays.rows = 2;
  CountingAllocator allocator{handle};
  lacuna_options options = allocator.options();
  options.workspace_bytes = 0;
  const Device own(GetParam(), Memory::exact, options);
  ASSERT_TRUE(succeeds(lacuna_sparse_optimize(own.handle(), wrap(arrays).get(), nullptr)));
  EXPECT_LT(allocator.total_bytes, 8 * arrays.entries);
}

TEST_P(Routes, StoredEntriesOnlyKeepsANanInItsRows) {
  Model model = random_model({LACUNA_F32, 64, 64}, 1);
  std::erase_if(model.entries, [](const ModelEntry& entry) { return entry.row > 0 && entry.col == 7; });
  const Sparse sparse = wrap(csr_of(model));
  wishes.route = LACUNA_ROUTE_DENSE;
  ASSERT_TRUE(succeeds(optimize(sparse)));
  EXPECT_EQ(route_of(sparse).stored_entries_only, 0);

  wishes.route = LACUNA_ROUTE_AUTOMATIC;
  wishes.stored_entries_only = 1;
  ASSERT_TRUE(succeeds(optimize(sparse)));
  EXPECT_EQ(route_of(sparse).stored_entries_only, 1);
  Values column(64, 0);
  column[7] = nan;
  const Matrix b = upload(LACUNA_F32, 64, 1, column);
  const Output d(device, packed(LACUNA_F32, 64, 1));
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, sparse.get(), &b.view, &d.view(), nullptr)));
  std::swap(column[0], column[7]);
  EXPECT_TRUE(same_values(download(d), column));

  wishes.route = LACUNA_ROUTE_DENSE;
  EXPECT_TRUE(refused(optimize(sparse), LACUNA_NOT_SUPPORTED, {"dense", "stored_entries_only"}));

  // Whole blocks add no entries, even at ragged edges. At this size only the host prefers them unasked.
  wishes.route = device.is_host() ? LACUNA_ROUTE_AUTOMATIC : LACUNA_ROUTE_BLOCKED_ELL;
  EXPECT_EQ(chosen_for(random_model({LACUNA_F32, 62, 250}, 0.2, 16)), LACUNA_ROUTE_BLOCKED_ELL);
}

TEST_P(Routes, RepeatsAreNeverRoundedToANarrowType) {
  Model model = random_model({LACUNA_I8, 32, 32}, 1);
  model.entries.insert(model.entries.end(), 2, {0, 3, 4, 127});
  EXPECT_EQ(chosen_for(model), LACUNA_ROUTE_CSR);
  wishes.route = LACUNA_ROUTE_DENSE;
  EXPECT_TRUE(refused(optimize(wrap(csr_of(model))), LACUNA_NOT_SUPPORTED, {"repeated"}));
  model.type = LACUNA_F32;
  EXPECT_EQ(chosen_for(model), LACUNA_ROUTE_DENSE);
}

TEST_P(Routes, RepeatsWhoseSumOverflowsAreNotCopied) {
  Model model = random_model({LACUNA_F32, 32, 32}, 1);
  model.entries.insert(model.entries.end(), 2, {0, 3, 4, 0x1p127});
  const Sparse sparse = wrap(csr_of(model));
  ASSERT_TRUE(succeeds(optimize(sparse)));
  EXPECT_EQ(route_of(sparse).route, LACUNA_ROUTE_CSR);
  wishes.route = LACUNA_ROUTE_DENSE;
  EXPECT_TRUE(refused(optimize(sparse), LACUNA_INVALID_VALUE, {"row 3, column 4"}));
}

TEST_P(Routes, StoredZerosCountAgainst2_4) {
  wishes.route = LACUNA_ROUTE_2_4;
  const Sparse sparse = wrap(csr_of({LACUNA_F32, 1, 8, 1, {{0, 0, 4, 1}, {0, 0, 7, 0}, {0, 0, 5, 1}}}));
  EXPECT_TRUE(refused(optimize(sparse), LACUNA_NOT_SUPPORTED, {"not 2:4"}));
}

TEST_P(Routes, AnUpdateReachesEveryRoute) {
  Model first = model_2_4({LACUNA_F16, 21, 38, 2});
  const Model second = with_other_values(first);
  for (size_t i = 0; i < first.entries.size(); i += 2) first.entries[i].value = 0;
  for (const lacuna_route route : routes) {
    wishes.route = route;
    const lacuna_csr csr = csr_of(first);
    const lacuna_blocked_ell ell = blocked_ell_of(first, 1);
    const std::array matrices{wrap(csr), wrap(ell)};
    const std::array<void*, 2> values{csr_of(second).values, blocked_ell_of(second, 1).values};
    for (const int i : {0, 1}) {
      ASSERT_TRUE(succeeds(optimize(matrices[i])));
      ASSERT_TRUE(succeeds(lacuna_sparse_update(handle, matrices[i].get(), values[i])));
      EXPECT_EQ(route_of(matrices[i]).route, route);
      EXPECT_TRUE(multiplies(matrices[i], second));
      EXPECT_TRUE(holds(matrices[i], second));
    }
    EXPECT_EQ(matrices[0].arrays_csr().values, csr.values);

    device.copy(csr.values, csr_of(first).values, 2 * csr.entries);
    ASSERT_TRUE(succeeds(lacuna_sparse_update(handle, matrices[0].get(), nullptr)));
    EXPECT_TRUE(multiplies(matrices[0], first));
  }
}

TEST_P(Routes, AnUpdateAddsUpRepeatsInABitmap) {
  Model first = random_model({LACUNA_F32, 9, 300, 2}, 0.4);
  first.entries.insert(first.entries.end(), 2, {1, 8, 299, 1});
  const Model second = with_other_values(first);
  const Sparse sparse = wrap(csr_of(first));
  wishes.route = LACUNA_ROUTE_BITMAP;
  ASSERT_TRUE(succeeds(optimize(sparse)));
  EXPECT_TRUE(multiplies(sparse, first));
  ASSERT_TRUE(succeeds(lacuna_sparse_update(handle, sparse.get(), csr_of(second).values)));
  EXPECT_EQ(route_of(sparse).route, LACUNA_ROUTE_BITMAP);
  EXPECT_TRUE(multiplies(sparse, second));
}

TEST_P(Routes, ABitmapKeepsItsOwn) {
  const Model model = random_model({LACUNA_F32, 9, 20}, 0.5);
  const Sparse sparse = wrap(csr_of(model)).converted(device, lacuna_default_conversion(LACUNA_FORMAT_BITMAP));
  ASSERT_TRUE(succeeds(optimize(sparse)));
  EXPECT_EQ(route_of(sparse).route, LACUNA_ROUTE_BITMAP);
  EXPECT_EQ(route_of(sparse).repacked_bytes, 0);
  EXPECT_EQ(route_of(sparse).stored_entries_only, 0);
  wishes.stored_entries_only = 1;
  EXPECT_TRUE(refused(optimize(sparse), LACUNA_NOT_SUPPORTED, {"stored_entries_only"}));
  wishes.route = LACUNA_ROUTE_DENSE;
  EXPECT_TRUE(refused(optimize(sparse), LACUNA_NOT_SUPPORTED, {"dense", "keeps its own"}));
}

TEST_P(Routes, AnUpdateOf2_4KeepsItsStrides) {
  const Model first = model_2_4({LACUNA_F16, 5, 20, 2});
  const Model second = with_other_values(first);
  const WrappedMatrix matrix(device, dense_of(first).view, LACUNA_PACKING_ALIGNED);
  const WrappedMatrix source(device, dense_of(second).view, LACUNA_PACKING_ALIGNED);
  wishes.route = LACUNA_ROUTE_DENSE;
  ASSERT_TRUE(succeeds(optimize(matrix.sparse)));
  ASSERT_TRUE(succeeds(lacuna_sparse_update(handle, matrix.sparse.get(), source.arrays.values)));
  EXPECT_TRUE(multiplies(matrix.sparse, second));
  EXPECT_TRUE(holds(matrix.sparse, second));
}

TEST_P(Routes, AFailedUpdateLeavesNoStaleCopy) {
  if (!device.is_host()) GTEST_SKIP() << "a stream-ordered update cannot report a changed pattern";
  Model model{LACUNA_F32, 1, 40, 1, {{0, 0, 0, 1}, {0, 0, 1, 2}}};
  const lacuna_csr arrays = csr_of(model);
  const Sparse sparse = wrap(arrays);
  wishes.route = LACUNA_ROUTE_BLOCKED_ELL;
  ASSERT_TRUE(succeeds(optimize(sparse)));
  model.entries[1].col = 39;
  device.copy(const_cast<void*>(arrays.indices), csr_of(model).indices, 8);
  EXPECT_TRUE(refused(lacuna_sparse_update(handle, sparse.get(), nullptr), LACUNA_INVALID_VALUE, {"pattern"}));
  EXPECT_TRUE(multiplies(sparse, model));
}

LACUNA_TEST_ON_EACH_DEVICE(Routes);

}  // namespace
}  // namespace lacuna::clients
