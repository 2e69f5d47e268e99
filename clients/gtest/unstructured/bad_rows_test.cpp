// A GPU's product cannot refuse bad offsets and indices, so it marks their rows and gets all others right.
#include <random>

#include "model.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t cols = 256;

class BadRows : public UnstructuredTest {
 protected:
  void SetUp() override {
    if (device.is_host()) GTEST_SKIP() << "the host refuses the product";
  }

  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }

  // Below the base, past the limit, or in range in its low half alone.
  int64_t outside(int64_t base, int64_t limit, lacuna_index_type type) {
    const Integers values{base - 2, base + limit, INT32_MAX, INT32_MIN, (int64_t{1} << 32) + base, INT64_MIN};
    return values[below(type == LACUNA_INDEX_I64 ? 6 : 4)];
  }

  // B is all ones, so every element of a row is the same: its number of entries, or NaN.
  void expect_on_every_kernel(const Sparse& a, int64_t n, const Values& row_sums) {
    const lacuna_sparse_info info = a.info();
    const Matrix b = upload(info.type, cols, n, Values(cols * n, 1));
    Values expected;
    for (const double sum : row_sums) expected.insert(expected.end(), n, sum);
    const auto multiply = [&] {
      const Output d(device, packed(info.type == LACUNA_I8 ? LACUNA_F32 : info.type, info.rows, n));
      check(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr));
      EXPECT_TRUE(refused(lacuna_synchronize(handle), LACUNA_INVALID_VALUE, {"an earlier product"}));
      return download(d);
    };
    multiply();
    for (const lacuna_kernel& kernel : device.last_candidates()) {
      if (settings().small && kernel.splits > 8) continue;
      check(lacuna_force_kernel(handle, &kernel));
      EXPECT_TRUE(same_values(multiply(), expected)) << kernel.name << " in " << kernel.splits << ", N " << n;
    }
    check(lacuna_force_kernel(handle, nullptr));
  }

  // Three entries in a row, but for a few rows that are long enough to be cut among the helpers.
  Integers skewed_offsets(int64_t rows, int64_t base) {
    Integers offsets{base};
    for (int64_t row = 0; row < rows; ++row) {
      offsets.push_back(offsets.back() + (row % (rows / 3) == 7 ? unless_small(20'000, 3'000) : 3));
    }
    return offsets;
  }

 private:
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
};

TEST_P(BadRows, OfCsrBecomeNan) {
  const std::vector<IndexForm> forms = every_index_form();
  const int64_t rows = unless_small(3000, 150);
  for (int trial = 0; trial < unless_small(96, 4); ++trial) {
    SCOPED_TRACE(trial);
    const IndexForm& form = forms[below(std::ssize(forms))];
    const lacuna_type type = std::array{LACUNA_F32, LACUNA_F16, LACUNA_I8, LACUNA_F64}[trial % 4];
    Integers offsets = skewed_offsets(rows, form.base);
    const int64_t entries = offsets.back() - form.base;
    Integers indices(entries);
    for (int64_t& index : indices) index = form.base + below(cols);
    // Few values are 1, so that f16 holds every sum.
    Numbers values(entries);
    for (int64_t entry = 0; entry < entries; entry += 37) values[entry] = 1;

    offsets[below(rows + 1)] = outside(form.base, entries + 1, form.offset_type);
    for (int fault = 0; fault < trial / 4 % 8 * 3 + 2; ++fault) {
      indices[below(entries)] = outside(form.base, cols, form.index_type);
      offsets[1 + below(rows - 1)] =
          fault % 2 == 0 ? form.base + below(entries) : outside(form.base, entries + 1, form.offset_type);
    }

    Values sums(rows);
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t first = offsets[row];
      const int64_t end = offsets[row + 1];
      if (first < form.base || first > end || end > entries + form.base) sums[row] = nan;
      for (int64_t entry = first; !std::isnan(sums[row]) && entry < end; ++entry) {
        const int64_t index = indices[entry - form.base];
        sums[row] += index >= form.base && index < cols + form.base ? values[entry - form.base].real() : nan;
      }
    }
    lacuna_csr csr = lacuna_csr_shape(type, rows, cols, entries);
    csr.offset_type = form.offset_type;
    csr.index_type = form.index_type;
    csr.base = form.base;
    csr.offsets = array_of(form.offset_type, offsets);
    csr.indices = array_of(form.index_type, indices);
    csr.values = array_of(type, values);
    expect_on_every_kernel(wrap(csr), std::array{8, 1, 40}[trial % 3], sums);
  }
  EXPECT_TRUE(computes({.m = 40, .n = 24, .k = 2048}));  // the workspace's counters are back at zero
}

TEST_P(BadRows, OfBlockedEllBecomeNan) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_I8, LACUNA_F32}) {
    for (const int64_t block : unless_small(Integers{3, 16, 64, 128}, {16})) {
      const IndexForm form{.index_type = block == 64 ? LACUNA_INDEX_I64 : LACUNA_INDEX_I32,
                           .base = type == LACUNA_I8 ? 1 : 0};
      const int64_t block_cols = (cols + block - 1) / block;
      const int64_t bad = outside(form.base, block_cols, form.index_type);
      lacuna_blocked_ell ell = lacuna_blocked_ell_shape(type, 3 * block, cols, block, 2);
      ell.index_type = form.index_type;
      ell.base = form.base;
      ell.indices =
          array_of(form.index_type, {form.base, -1, form.base, bad == -1 ? -2 : bad, form.base + 1, form.base});
      ell.values = array_of(type, Numbers(6 * block * block, 1));
      Values sums;
      for (const double blocks : {1.0, nan, 2.0}) sums.insert(sums.end(), block, blocks * static_cast<double>(block));
      expect_on_every_kernel(wrap(ell), unless_small(136, 16), sums);
    }
  }
}

TEST_P(BadRows, AreReportedOnceByAnyCallThatWaits) {
  const Model good{LACUNA_F32, 2, 2, 1, {{0, 0, 1, 1}}};
  const Sparse a = wrap(csr_of({LACUNA_F32, 2, 2, 1, {{0, 0, 1, 1}, {0, 1, 2, 1}}}));
  const Sparse other = wrap(csr_of(good));
  const Matrix b = upload(LACUNA_F32, 2, 1, {3, 4});
  const Output d(device, packed(LACUNA_F32, 2, 1));
  float copied = 0;
  lacuna_sparse made = nullptr;
  const lacuna_conversion to_csr = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  const std::function<lacuna_status()> calls[] = {
      [&] { return lacuna_synchronize(handle); },
      [&] { return lacuna_copy(handle, &copied, d.view().data, sizeof copied); },
      [&] { return lacuna_sparse_validate(handle, other.get(), nullptr); },
      [&] { return lacuna_sparse_optimize(handle, other.get(), nullptr); },
      [&] { return lacuna_sparse_convert_dense(handle, &b.view, &to_csr, &made); },
      [&] { return lacuna_sparse_from_dense(handle, &b.view, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, &made); }};
  for (const auto& call : calls) {
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
    EXPECT_TRUE(refused(call(), LACUNA_INVALID_VALUE, {"an earlier product", "row 1"})) << &call - calls;
    EXPECT_TRUE(same_values(download(d), {4, nan}));
  }
  EXPECT_EQ(made, nullptr);
}

LACUNA_TEST_ON_EACH_DEVICE(BadRows);

}  // namespace
}  // namespace lacuna::clients
