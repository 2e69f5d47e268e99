// lacuna_sddmm against a plain loop over the places that a pattern's arrays name.
#include "../own_stream.hpp"
#include "fixture.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t no_row = -1;   // the place lies outside the offsets, and stays as it was
constexpr int64_t padding = -1;  // it has no column, and gets 0

struct Place {
  int64_t row = no_row;
  int64_t col = padding;
};

struct Pattern {
  Sparse sparse;
  int64_t lines;  // of the values
  int64_t length;
  std::vector<Place> places;  // of one item, or of each
};

struct Factors {
  lacuna_type type = LACUNA_F32;
  int64_t k = 8;
  Layout a = Layout::by_rows;
  Layout b = Layout::by_cols;
  lacuna_type values_type = type;
  Layout values = Layout::by_rows;
  int64_t a_batch = 1;
  int64_t b_batch = 1;
  bool has_epilogue = false;
  bool conjugates = false;
};

class Sddmm : public TrainingTest {
 protected:
  Pattern pattern_of(const lacuna_csr& csr) {
    Pattern pattern{wrap(csr), 1, csr.entries, std::vector<Place>(csr.batch_count * csr.entries)};
    const Integers indices = integers_at(csr.indices, csr.index_type, csr.entries);
    const Integers offsets =
        integers_at(csr.offsets, csr.offset_type, (csr.batch_count - 1) * csr.offsets_batch_stride + csr.rows + 1);
    for (int64_t line = 0; line < csr.batch_count * csr.rows; ++line) {
      const int64_t item = line / csr.rows;
      const int64_t* range = &offsets[item * csr.offsets_batch_stride + line % csr.rows];
      for (int64_t entry = range[0] - csr.base; entry < range[1] - csr.base; ++entry) {
        pattern.places[item * csr.entries + entry] = {line % csr.rows, indices[entry] - csr.base};
      }
    }
    return pattern;
  }

  Pattern pattern_of(const lacuna_blocked_ell& ell) {
    const int64_t size = ell.block_size;
    const Integers indices = integers_at(ell.indices, ell.index_type, ell.batch_count * ell.indices_batch_stride);
    Pattern pattern{wrap(ell), ell.rows, ell.width * size, {}};
    for (int64_t line = 0; line < ell.batch_count * ell.rows; ++line) {
      const int64_t row = line % ell.rows;
      for (int64_t place = 0; place < pattern.length; ++place) {
        const int64_t index =
            indices[line / ell.rows * ell.indices_batch_stride + row / size * ell.width + place / size];
        const int64_t col = (index - ell.base) * size + place % size;
        pattern.places.push_back({row, index == -1 || col >= ell.cols ? padding : col});
      }
    }
    return pattern;
  }

  Pattern pattern_2_4(int64_t rows, int64_t cols, int64_t batch = 1) {
    const Matrix dense = upload_random(laid_out(Layout::by_rows, LACUNA_F16, rows, cols, batch), Data::random, 5);
    Pattern pattern{compress(dense.view, LACUNA_PRUNE_STRIP), rows, (cols + 3) / 4 * 2, {}};
    const lacuna_2_4 arrays = pattern.sparse.arrays_2_4();
    for (int64_t line = 0; line < batch * rows; ++line) {
      const int64_t start = line / rows * arrays.positions_batch_stride + line % rows * arrays.positions_row_stride;
      const std::vector<uint8_t> bytes =
          download_bytes(static_cast<const uint8_t*>(arrays.positions) + start, (cols + 7) / 8);
      for (int64_t place = 0; place < pattern.length; ++place) {
        const int64_t col = place / 2 * 4 + (bytes[place / 4] >> (place % 4 * 2) & 3);
        pattern.places.push_back({line % rows, col < cols ? col : padding});
      }
    }
    return pattern;
  }

  Pattern random_csr(int64_t rows = 21, int64_t cols = 19, const IndexForm& form = {}) {
    return pattern_of(arrays_of(graph_with(random_lengths(rows, 9), cols), LACUNA_F32, cols, form));
  }

  Pattern random_ell(int64_t rows, int64_t cols, int64_t block, int64_t batch = 1, const IndexForm& form = {}) {
    return pattern_of(blocked_ell_of(random_model({LACUNA_I8, rows, cols, batch}, 0.6, block), block, form));
  }

  // The epilogue is 2 * (A * B) - C + bias, with a ReLU in a real type, and C is the result.
  void expect_values(const Pattern& pattern, const Factors& factors) {
    const lacuna_sparse_info info = pattern.sparse.info();
    const int64_t batch = std::max({info.batch_count, factors.a_batch, factors.b_batch});
    Input a(device, laid_out(factors.a, factors.type, info.rows, factors.k, factors.a_batch), 1);
    const Input b(device, laid_out(factors.b, factors.type, factors.k, info.cols, factors.b_batch), 2);
    a.on_host.view.conjugate = a.on_device.view.conjugate = factors.conjugates ? 1 : 0;
    const lacuna_dense layout = laid_out(factors.values, factors.values_type, pattern.lines, pattern.length, batch);
    const Input c(device, layout, 3);
    const Input bias(device, packed(LACUNA_F32, 1, pattern.length), 4);
    const bool is_complex = is_complex_type(factors.type);

    Values expected;
    for (int64_t i = 0; i < batch * pattern.lines * pattern.length; ++i) {
      const auto [row, col] = pattern.places[i % std::ssize(pattern.places)];
      const int64_t item = i / pattern.length / pattern.lines;
      Complex value = 0;
      for (int64_t k = 0; col != padding && k < factors.k; ++k) value += a.at(item, row, k) * b.at(item, k, col);
      const Complex before =
          factors.has_epilogue ? c.at(item, i / pattern.length % pattern.lines, i % pattern.length) : Complex(nan, nan);
      if (factors.has_epilogue && col != padding) {
        value = 2.0 * value - before + bias.at(0, 0, i % pattern.length);
        if (!is_complex) value = std::max(value.real(), 0.0);
      }
      if (row == no_row) value = before;
      expected.push_back(round_to(real_type(factors.values_type), value.real()));
      if (is_complex) expected.push_back(value.imag());
    }

    Output values(device, layout);
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.alpha = 2;
    epilogue.beta = -1;
    epilogue.c = &values.view();
    epilogue.bias = bias.view();
    if (!is_complex) epilogue.activation = LACUNA_ACTIVATION_RELU;
    on_every_kernel([&] {
      values.poison();
      if (factors.has_epilogue) {
        const Matrix start = values.download();
        for (int64_t i = 0; i < batch * pattern.lines * pattern.length; ++i) {
          const int64_t item = i / pattern.length / pattern.lines;
          const int64_t line = i / pattern.length % pattern.lines;
          set(start.view, item, line, i % pattern.length, c.at(item, line, i % pattern.length));
        }
        values.reset_to(start.view);
      }
      ASSERT_TRUE(succeeds(lacuna_sddmm(handle, a.view(), b.view(), pattern.sparse.get(), &values.view(),
                                        factors.has_epilogue ? &epilogue : nullptr)));
      EXPECT_TRUE(same_values(download(values), expected))
          << lacuna_type_name(factors.type) << ", K " << factors.k << ", " << info.rows << " x " << info.cols;
    });
  }
};

TEST_P(Sddmm, TakesEveryTypeAndFormat) {
  const Pattern patterns[] = {random_csr(), random_ell(21, 19, 8), pattern_2_4(9, 21)};
  for (const Pattern& pattern : patterns) {
    for (const lacuna_type type :
         {LACUNA_F16, LACUNA_BF16, LACUNA_F32, LACUNA_F64, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
      expect_values(pattern, {.type = type, .k = 72, .has_epilogue = true, .conjugates = true});
    }
    expect_values(pattern, {.type = LACUNA_BF16, .k = 24, .values_type = LACUNA_F32});
  }
}

TEST_P(Sddmm, TakesEveryLayout) {
  const Pattern patterns[] = {random_csr(), random_ell(24, 40, 16), pattern_2_4(8, 24)};
  for (const Pattern& pattern : patterns) {
    for (const lacuna_type type : {LACUNA_F16, LACUNA_F32}) {
      const int64_t k = type == LACUNA_F16 ? 131 : 67;
      expect_values(pattern, {type, k, Layout::by_cols, Layout::by_rows});
      expect_values(pattern, {type, k, Layout::by_rows, Layout::by_rows, type, Layout::by_cols});
      expect_values(pattern, {type, k, Layout::strided, Layout::strided, type, Layout::strided});
    }
  }
}

TEST_P(Sddmm, TakesAnyInnerSize) {
  for (const int64_t k : {0, 1, 2, 4, 20, 128, 1100}) {
    expect_values(random_csr(), {.k = k, .has_epilogue = k < 2});
    expect_values(pattern_2_4(3, 5), {.k = k, .has_epilogue = k < 2});
  }
}

TEST_P(Sddmm, TakesEveryFormOfIndex) {
  for (const IndexForm& form : every_index_form()) {
    expect_values(random_csr(21, 19, form), {});
    if (form.offset_type == LACUNA_INDEX_I32) expect_values(random_ell(10, 17, 8, 1, form), {});
  }
}

TEST_P(Sddmm, SpansSeveralTiles) {
  const Factors factors{LACUNA_BF16, 64, Layout::by_cols, Layout::by_rows};
  expect_values(pattern_2_4(72, 264), factors);
  expect_values(random_ell(136, 200, 72), factors);
  expect_values(random_ell(40, 264, 12), factors);
  expect_values(random_ell(7, 11, 3), factors);
}

TEST_P(Sddmm, FindsTheRowsOfASkewedPattern) {
  Integers lengths = random_lengths(70'000, 0);
  std::ranges::copy(random_lengths(900, 3), lengths.begin() + 33'000);
  lengths[5] = unless_small(40'000, 17'000);
  lengths[2000] = lengths[4000] = lengths.back() = 2;
  expect_values(pattern_of(arrays_of(graph_with(lengths, 50), LACUNA_F32, 50)), {.k = 4});
}

// More columns than the host keeps copies of.
TEST_P(Sddmm, TakesAWidePattern) {
  const Pattern pattern = pattern_of(arrays_of(graph_with({700, 0, 700}, 20'000), LACUNA_F32, 20'000));
  expect_values(pattern, {LACUNA_F16, 3, Layout::by_cols, Layout::by_rows});
  expect_values(pattern, {LACUNA_F16, 3});
}

TEST_P(Sddmm, LeavesTheEntriesOutsideARangeOfRows) {
  Adjacency graph = graph_with(random_lengths(40, 9), 19);
  graph.offsets = Integers(graph.offsets.begin() + 7, graph.offsets.end() - 9);
  graph.values.clear();
  expect_values(pattern_of(arrays_of(graph, LACUNA_F64, 19)), {});
}

TEST_P(Sddmm, TakesBatches) {
  const Pattern stacked = pattern_of(csr_of(random_model({LACUNA_F32, 9, 11, 3}, 0.4)));
  expect_values(stacked, {.a_batch = 3, .has_epilogue = true});
  expect_values(random_csr(), {.a_batch = 3, .b_batch = 3});
  expect_values(random_ell(10, 17, 8, 2), {.b_batch = 2, .has_epilogue = true});
  expect_values(pattern_2_4(5, 14, 2), {.a_batch = 2});
  expect_values(pattern_2_4(5, 14), {.b_batch = 2});
}

// Its first item has far more than the mean of the entries.
TEST_P(Sddmm, FillsTheOneArrayOfAStackedBatch) {
  lacuna_csr csr = arrays_of(graph_with({600, 300, 0, 0, 1, 2}, 4), LACUNA_F32, 4);
  csr.batch_count = 3;
  csr.rows = csr.offsets_batch_stride = 2;
  const Matrix a = upload(lacuna_batched(packed(LACUNA_F32, 2, 1), 3, 2), {1, 2, 3, 4, 5, 6});
  const Matrix b = upload(LACUNA_F32, 1, 4, {10, 10, 10, 10});
  Values expected(600, 10);
  expected.insert(expected.end(), 300, 20);
  expected.insert(expected.end(), {50, 60, 60});
  for (const int64_t batch : {1, 3}) {
    const Output values(device, packed(LACUNA_F32, 1, csr.entries));
    const lacuna_dense view = lacuna_batched(values.view(), batch, 0);
    ASSERT_TRUE(succeeds(lacuna_sddmm(handle, &a.view, &b.view, wrap(csr).get(), &view, nullptr)));
    EXPECT_TRUE(same_values(download(values), expected));
  }
}

TEST_P(Sddmm, WritesThePatternsOwnValuesThoughItIsOptimised) {
  const lacuna_csr csr = arrays_of({{0, 2, 3}, {1, 0, 1}, {nan, nan, nan}}, LACUNA_F32, 2);
  Sparse pattern = wrap(csr);
  lacuna_optimization dense = lacuna_default_optimization();
  dense.route = LACUNA_ROUTE_DENSE;
  pattern.optimize(device, dense);
  const Matrix a = upload(LACUNA_F32, 2, 1, {2, 3});
  const Matrix b = upload(LACUNA_F32, 1, 2, {5, 7});
  const lacuna_dense values = lacuna_row_major(csr.values, LACUNA_F32, 1, 3, 3);
  ASSERT_TRUE(succeeds(lacuna_sddmm(handle, &a.view, &b.view, pattern.get(), &values, nullptr)));
  EXPECT_TRUE(same_values(download(values), {14, 10, 21}));
}

TEST_P(Sddmm, ReadsNoFactorUnderAnAlphaOfZero) {
  const Pattern pattern = pattern_2_4(1, 5);
  const lacuna_dense a = packed(LACUNA_F32, 1, 100);
  const lacuna_dense b = packed(LACUNA_F32, 100, 5);
  const Matrix bias = upload(LACUNA_F32, 1, 1, {7});
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.alpha = 0;
  epilogue.bias = &bias.view;
  on_every_kernel([&] {
    const Output values(device, packed(LACUNA_F32, 1, 4));
    ASSERT_TRUE(succeeds(lacuna_sddmm(handle, &a, &b, pattern.sparse.get(), &values.view(), &epilogue)));
    EXPECT_TRUE(same_values(download(values), {7, 7, 7, 0}));
  });
}

TEST_P(Sddmm, KeepsAnInfinityToItsOwnRowAndColumn) {
  const Matrix dense = upload(LACUNA_F32, 2, 4, {0, 1, 1, 0, 1, 0, 0, 1});
  const Sparse pattern = compress(dense.view);
  const Matrix a = upload(LACUNA_F32, 2, 1, {1, 2});
  const Matrix b = upload(LACUNA_F32, 1, 4, {infinity, 3, 4, 5});
  on_every_kernel([&] {
    const Output values(device, packed(LACUNA_F32, 2, 2));
    ASSERT_TRUE(succeeds(lacuna_sddmm(handle, &a.view, &b.view, pattern.get(), &values.view(), nullptr)));
    EXPECT_TRUE(same_values(download(values), {3, 4, infinity, 10}));
  });
}

TEST_P(Sddmm, IsCapturedInAGraph) {
#ifdef LACUNA_HAS_GRAPHS
  if (device.is_host()) GTEST_SKIP() << "the host has no graphs";
  const Sparse pattern = wrap(arrays_of({{0, 2}, {1, 0}}, LACUNA_F32, 2));
  const Matrix a = upload(LACUNA_F32, 1, 1, {2});
  const Matrix b = upload(LACUNA_F32, 1, 2, {5, 7});
  const Output values(device, packed(LACUNA_F32, 1, 2));
  const OwnStream stream(device);
  const Graph graph(stream.get(),
                    [&] { check(lacuna_sddmm(handle, &a.view, &b.view, pattern.get(), &values.view(), nullptr)); });
  EXPECT_TRUE(values.untouched());
  graph.launch();
  EXPECT_TRUE(same_values(download(values), {14, 10}));
#else
  GTEST_SKIP() << "this build has no real GPU runtime";
#endif
}

LACUNA_TEST_ON_EACH_DEVICE(Sddmm);

}  // namespace
}  // namespace lacuna::clients
