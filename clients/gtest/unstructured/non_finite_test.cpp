// Optimising never changes which results are finite.
#include <array>
#include <cmath>

#include "model.hpp"

namespace lacuna::clients {
namespace {

constexpr std::array routes{LACUNA_ROUTE_AUTOMATIC, LACUNA_ROUTE_2_4, LACUNA_ROUTE_CSR, LACUNA_ROUTE_BLOCKED_ELL,
                            LACUNA_ROUTE_DENSE};

class NonFinite : public UnstructuredTest {
 protected:
  Values product_of(const Sparse& a, const lacuna_dense& b, lacuna_activation activation = LACUNA_ACTIVATION_NONE) {
    const lacuna_type type = element_bytes(b.type) < 4 ? LACUNA_F32 : b.type;
    const int64_t rows = a.info().rows;
    const Output d(device, lacuna_batched(packed(type, rows, b.cols), b.batch_count, rows * b.cols));
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.activation = activation;
    check(lacuna_spmm(handle, a.get(), &b, &d.view(), &epilogue));
    return download(d);
  }

  void reroute(const Sparse& a, lacuna_route route) {
    lacuna_optimization wishes = lacuna_default_optimization();
    wishes.route = route;
    check(lacuna_sparse_optimize(handle, a.get(), &wishes));
  }

  // Each sum is exact, so every route must give the very values that the matrix's own does.
  void expect_same_on_every_route(const Sparse& a, const lacuna_dense& b,
                                  lacuna_activation activation = LACUNA_ACTIVATION_NONE) {
    const Values before = product_of(a, b, activation);
    for (const lacuna_route route : routes) {
      reroute(a, route);
      EXPECT_TRUE(same_values(product_of(a, b, activation), before)) << "on route " << route;
    }
  }

  // Ones, but for one element of the last item.
  Matrix ones_with(const lacuna_dense& layout, int64_t row, int64_t col, double value) {
    Values values(layout.batch_count * layout.rows * layout.cols, 1);
    values[((layout.batch_count - 1) * layout.rows + row) * layout.cols + col] = value;
    return upload(layout, values);
  }

  // It fits 2:4, with groups to spare.
  static Model thinned_2_4(const Model& shape) {
    Model model = model_2_4(shape);
    std::erase_if(model.entries, [](const ModelEntry& entry) { return (entry.row + 2 * entry.col) % 3 == 0; });
    return model;
  }
};

TEST_P(NonFinite, AnInfinityReachesOnlyTheRowsThatStoreItsColumn) {
  Model model{LACUNA_F32, 4, 4, 1, {{0, 0, 0, 1}}};
  for (int64_t i = 0; i < 12; ++i) model.entries.push_back({0, i / 3, 1 + i % 3, 1});
  const Sparse a = wrap(csr_of(model));
  ASSERT_TRUE(succeeds(lacuna_sparse_optimize(handle, a.get(), nullptr)));
  EXPECT_EQ(product_of(a, ones_with(packed(LACUNA_F32, 4, 1), 0, 0, infinity).view), (Values{infinity, 3, 3, 3}));
}

// In place of an entry or a block that a row lacks, a kernel may load a neighbour's, and B's first rows.
TEST_P(NonFinite, WhatIsLoadedInPlaceOfNothingLeavesNoTrace) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_F32}) {
    Model model{type, 10, 256};
    Values sums;
    for (int64_t row = 0; row < model.rows; ++row) {
      const double value = row % 3 == 1 ? infinity : 1;
      for (int64_t i = 1; i <= row; ++i) model.entries.push_back({0, row, 16 * i, value});
      sums.push_back(value * static_cast<double>(row));
    }
    for (const int64_t n : {1, 8}) {
      Values expected;
      for (const double sum : sums) expected.insert(expected.end(), n, sum);
      const Matrix b = ones_with(packed(type, model.cols, n), 0, 0, infinity);
      EXPECT_TRUE(same_values(product_of(wrap(csr_of(model)), b.view), expected));
      const Sparse blocks = wrap(blocked_ell_of(model, 16));
      EXPECT_TRUE(same_values(product_of(blocks, b.view), expected));
      for (const lacuna_kernel& kernel : device.last_candidates()) {
        check(lacuna_force_kernel(handle, &kernel));
        EXPECT_TRUE(same_values(product_of(blocks, b.view), expected)) << kernel.name;
      }
      check(lacuna_force_kernel(handle, nullptr));
    }
  }
}

TEST_P(NonFinite, InEveryType) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16, LACUNA_F32, LACUNA_F64, LACUNA_F8_E4M3, LACUNA_F8_E5M2,
                                 LACUNA_F8_E4M3_FNUZ, LACUNA_F8_E5M2_FNUZ, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    SCOPED_TRACE(lacuna_type_name(type));
    for (const double value : {-infinity, nan}) {
      expect_same_on_every_route(wrap(csr_of(thinned_2_4({type, 6, 11}))),
                                 ones_with(packed(type, 11, 3), 10, 2, value).view);
    }
  }
}

TEST_P(NonFinite, InEveryLayoutOfB) {
  const Model model = thinned_2_4({LACUNA_F32, 6, 11, 2});
  for (const auto& [row_stride, col_stride] : {std::pair{3, 1}, {5, 1}, {1, 11}, {1, 13}, {7, 2}}) {
    const lacuna_dense layout =
        lacuna_batched(lacuna_strided(nullptr, LACUNA_F32, 11, 3, row_stride, col_stride), 2, 80);
    expect_same_on_every_route(wrap(csr_of(model)), ones_with(layout, 10, 2, infinity).view);
  }
}

TEST_P(NonFinite, FromEveryFormatAndUnderActivationsThatHideAnInfinity) {
  const Model model = thinned_2_4({LACUNA_F32, 6, 11});
  const Matrix b = ones_with(packed(LACUNA_F32, 11, 3), 5, 1, -infinity);
  for (const lacuna_activation activation : {LACUNA_ACTIVATION_RELU, LACUNA_ACTIVATION_SIGMOID}) {
    expect_same_on_every_route(wrap(csr_of(model)), b.view, activation);
    expect_same_on_every_route(wrap(blocked_ell_of(model, 1)), b.view, activation);
  }
  expect_same_on_every_route(compress(dense_of(model).view), b.view);
}

TEST_P(NonFinite, RepeatsMeetAnInfinityOneByOne) {
  // Their sum would give an infinity, which ReLU makes 0, but 2 Inf - Inf is NaN.
  const Sparse a = wrap(csr_of({LACUNA_F32, 1, 2, 1, {{0, 0, 0, 2}, {0, 0, 0, -1}, {0, 0, 1, 1}}}));
  const Matrix b = ones_with(packed(LACUNA_F32, 2, 1), 0, 0, -infinity);
  EXPECT_TRUE(std::isnan(product_of(a, b.view, LACUNA_ACTIVATION_RELU)[0]));
  expect_same_on_every_route(a, b.view, LACUNA_ACTIVATION_RELU);
}

TEST_P(NonFinite, AKernelThatIsForcedForTheCopyIsNoObstacle) {
  const Sparse a = wrap(csr_of({LACUNA_F32, 2, 2, 1, {{0, 0, 0, 1}, {0, 1, 1, 1}}}));
  reroute(a, LACUNA_ROUTE_DENSE);
  product_of(a, upload(LACUNA_F32, 2, 1, {1, 1}).view);
  for (const lacuna_kernel& kernel : device.last_candidates()) {
    check(lacuna_force_kernel(handle, &kernel));
    EXPECT_EQ(product_of(a, upload(LACUNA_F32, 2, 1, {infinity, 2}).view), (Values{infinity, 2})) << kernel.name;
  }
}

TEST_P(NonFinite, PrunedEntriesNeverMeetB) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_F8_E5M2, LACUNA_F32, LACUNA_COMPLEX_F64}) {
    const Model model{type, 2, 4, 1, {{0, 0, 0, 1}, {0, 0, 1, 1}, {0, 1, 1, 2}, {0, 1, 3, 3}}};
    const Sparse a = compress(dense_of(model).view);
    const Values d = product_of(a, ones_with(packed(type, 4, 1), 0, 0, nan).view);
    EXPECT_TRUE(std::isnan(d.front())) << lacuna_type_name(type);
    EXPECT_EQ(d[d.size() / 2], 5) << lacuna_type_name(type);
  }
}

// The workspace holds only a part of the expanded bitmap, so its rows are not those of the kernels that multiply it.
TEST_P(NonFinite, OnEveryKernelOfABitmapCopy) {
  const Sparse a = wrap(csr_of(thinned_2_4({LACUNA_F16, 136, 64})));
  const Matrix b = ones_with(packed(LACUNA_F16, 64, 3), 61, 2, infinity);
  const Values expected = product_of(a, b.view);
  constexpr size_t bytes = 16 << 10;
  const Buffer workspace = device.allocate(bytes);
  check(lacuna_set_workspace(handle, workspace.get(), bytes));
  reroute(a, LACUNA_ROUTE_BITMAP);
  product_of(a, b.view);
  for (const lacuna_kernel& kernel : device.last_candidates()) {
    check(lacuna_force_kernel(handle, &kernel));
    EXPECT_TRUE(same_values(product_of(a, b.view), expected)) << kernel.name << " in " << kernel.splits;
  }
}

// Several tiles, with and without an infinity, into B's own type: the fastest stores take that.
TEST_P(NonFinite, OnEveryKernelOfEveryRoute) {
  const int64_t m = unless_small(328, 24);
  const int64_t k = unless_small(1024, 160);
  for (const lacuna_type type : {LACUNA_F16, LACUNA_F32}) {
    const Sparse a = wrap(csr_of(thinned_2_4({type, m, k})));
    for (const int64_t n : {int64_t{1}, unless_small<int64_t>(264, 8)}) {
      for (const bool by_rows : unless_small(std::vector{true, false}, {type == LACUNA_F16})) {
        const auto layout = [&](int64_t rows) {
          return by_rows ? packed(type, rows, n) : lacuna_col_major(nullptr, type, rows, n, rows);
        };
        const Matrix b = ones_with(layout(k), k - 3, n - 1, infinity);
        const auto product = [&] {
          const Output d(device, layout(m));
          check(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr));
          return download(d);
        };
        reroute(a, LACUNA_ROUTE_CSR);
        const Values expected = product();
        for (const lacuna_route route : {LACUNA_ROUTE_2_4, LACUNA_ROUTE_BLOCKED_ELL, LACUNA_ROUTE_DENSE}) {
          reroute(a, route);
          product();
          for (const lacuna_kernel& kernel : device.last_candidates()) {
            if (kernel.splits > 2) continue;
            check(lacuna_force_kernel(handle, &kernel));
            EXPECT_TRUE(same_values(product(), expected)) << kernel.name << " in " << kernel.splits << ", N " << n;
          }
          check(lacuna_force_kernel(handle, nullptr));
        }
      }
    }
  }
}

LACUNA_TEST_ON_EACH_DEVICE(NonFinite);

}  // namespace
}  // namespace lacuna::clients
