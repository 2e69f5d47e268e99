// lacuna_spmm_reduce, and f32 values times 16-bit features, against a plain loop over each row.
#include <cmath>

#include "fixture.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t cols = 37;
constexpr lacuna_reduce reductions[] = {LACUNA_REDUCE_SUM, LACUNA_REDUCE_MEAN, LACUNA_REDUCE_MAX, LACUNA_REDUCE_MIN};

bool picks(lacuna_reduce reduce) { return reduce == LACUNA_REDUCE_MAX || reduce == LACUNA_REDUCE_MIN; }

struct Features {
  lacuna_type type = LACUNA_F32;
  int64_t n = 8;
  Layout layout = Layout::by_rows;  // of D and the winners too
  lacuna_type a_type = type;
  lacuna_type d_type = type;
  IndexForm form = {};  // its index_type is the winners' too
  int64_t a_batch = 1;  // stacked
  int64_t batch = a_batch;
  bool has_epilogue = false;  // -2 times the result, and a residual
};

struct Reduced {
  double value = 0;
  int64_t winner = -1;
};

Reduced reduced(const Adjacency& graph, int64_t row, lacuna_reduce reduce, const std::function<double(int64_t)>& b_at) {
  Reduced result;
  const int64_t first = graph.offsets[row];
  const int64_t end = graph.offsets[row + 1];
  for (int64_t entry = first; entry < end; ++entry) {
    const double term = (graph.values.empty() ? 1 : graph.values[entry].real()) * b_at(graph.indices[entry]);
    const bool is_better = reduce == LACUNA_REDUCE_MAX ? term > result.value : term < result.value;
    if (!picks(reduce)) {
      result.value += term;
    } else if (entry == first || is_better || (std::isnan(term) && !std::isnan(result.value))) {
      result = {term, entry};
    }
  }
  if (reduce == LACUNA_REDUCE_MEAN && end > first) result.value /= static_cast<double>(end - first);
  return result;
}

class Reduce : public TrainingTest {
 protected:
  void expect_reduced(const Adjacency& graph, lacuna_reduce reduce, const Features& features) {
    lacuna_csr csr = arrays_of(graph, features.a_type, cols, features.form);
    csr.batch_count = features.a_batch;
    csr.rows = csr.offsets_batch_stride = graph.rows() / features.a_batch;
    const Input b(device, laid_out(features.layout, features.type, cols, features.n, features.batch), 1);
    expect_reduced(wrap(csr), graph, reduce, b, features);
  }

  void expect_reduced(const Sparse& a, const Adjacency& graph, lacuna_reduce reduce, const Input& b,
                      const Features& features) {
    const int64_t m = graph.rows() / features.a_batch;
    const int64_t n = features.n;
    const lacuna_dense layout = laid_out(features.layout, features.d_type, m, n, features.batch);
    const Input residual(device, packed(LACUNA_F32, m, n), 2);
    Values expected;
    Integers expected_winners;
    for (int64_t i = 0; i < features.batch * m * n; ++i) {
      auto [value, winner] =
          reduced(graph, i / n % graph.rows(), reduce, [&](int64_t k) { return b.at(i / n / m, k, i % n).real(); });
      if (features.type != LACUNA_F64) value = round_to(LACUNA_F32, value);
      if (features.has_epilogue) value = -2 * value + residual.at(0, i / n % m, i % n).real();
      expected.push_back(round_to(features.d_type, value));
      expected_winners.push_back(winner);
    }

    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.alpha = -2;
    epilogue.residual = residual.view();
    on_every_kernel([&] {
      SCOPED_TRACE(testing::Message() << "reduction " << reduce << " of " << lacuna_type_name(features.type) << ", N "
                                      << n);
      const Output d(device, layout);
      const lacuna_type as_wide = features.form.index_type == LACUNA_INDEX_I64 ? LACUNA_F64 : LACUNA_I32;
      const Output winners(device, laid_out(features.layout, as_wide, m, n, features.batch));
      lacuna_reduction reduction = lacuna_default_reduction(reduce);
      if (picks(reduce)) reduction = with_winners(reduction, winners.view());
      ASSERT_TRUE(succeeds(lacuna_spmm_reduce(handle, a.get(), b.view(), &d.view(), &reduction,
                                              features.has_epilogue ? &epilogue : nullptr)));
      EXPECT_TRUE(same_values(download(d), expected));
      if (picks(reduce)) {
        EXPECT_TRUE(integers_in(winners) == expected_winners);
      }
    });
  }

  Integers integers_in(const Output& output) {
    const Matrix host = output.download();
    EXPECT_TRUE(passes(output.check_guards(host)));
    const lacuna_dense& view = host.view;
    Integers integers;
    for (int64_t i = 0; i < view.batch_count * view.rows * view.cols; ++i) {
      const std::byte* at = address(view, i / view.cols / view.rows, i / view.cols % view.rows, i % view.cols);
      integers.push_back(view.type == LACUNA_I32 ? *reinterpret_cast<const int32_t*>(at)
                                                 : *reinterpret_cast<const int64_t*>(at));
    }
    return integers;
  }

  const Adjacency short_rows = graph_with(random_lengths(70, 9), cols);
};

TEST_P(Reduce, TakesEveryType) {
  for (const lacuna_reduce reduce : reductions) {
    for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16, LACUNA_F32, LACUNA_F64}) {
      expect_reduced(short_rows, reduce, {.type = type, .n = 24, .has_epilogue = type != LACUNA_F16});
    }
    expect_reduced(short_rows, reduce, {.type = LACUNA_F16, .d_type = LACUNA_F32});
  }
}

TEST_P(Reduce, TakesF32ValuesOrNoneTimes16Bits) {
  Adjacency fine = short_rows;
  for (Complex& value : fine.values) value *= 4097;  // which neither 16-bit type holds
  Adjacency unweighted = short_rows;
  unweighted.values.clear();
  for (const lacuna_reduce reduce : reductions) {
    for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16}) {
      expect_reduced(fine, reduce, {.type = type, .n = 1, .a_type = LACUNA_F32, .d_type = LACUNA_F32});
      expect_reduced(fine, reduce, {.type = type, .n = 16, .a_type = LACUNA_F32, .d_type = LACUNA_F32});
      expect_reduced(unweighted, reduce, {.type = type, .n = 3, .a_type = LACUNA_F32});
    }
  }
}

TEST_P(Reduce, TakesAnyWidthAndLayout) {
  const Adjacency graph = graph_with(random_lengths(11, 40), cols);
  for (const int64_t n : {1, 5, 12, 33, 136, 530}) {
    for (const Layout layout : {Layout::by_rows, Layout::by_cols, Layout::strided}) {
      if (n > 33 && layout != Layout::by_rows && settings().small) continue;
      expect_reduced(graph, LACUNA_REDUCE_MEAN, {LACUNA_F16, n, layout});
      expect_reduced(graph, LACUNA_REDUCE_MIN, {LACUNA_F32, n, layout});
    }
  }
}

TEST_P(Reduce, TakesEveryFormOfIndexAndARangeOfRows) {
  Adjacency range = short_rows;
  range.offsets = Integers(range.offsets.begin() + 7, range.offsets.end() - 9);
  for (const IndexForm& form : every_index_form()) expect_reduced(range, LACUNA_REDUCE_MAX, {.form = form});
}

TEST_P(Reduce, TakesBatches) {
  for (const lacuna_reduce reduce : {LACUNA_REDUCE_MEAN, LACUNA_REDUCE_MAX}) {
    expect_reduced(short_rows, reduce, {.batch = 3});
    expect_reduced(graph_with({2, 0, 2500, 3, 1, 1}, cols), reduce, {.a_batch = 3});
  }
}

TEST_P(Reduce, GivesZeroForAMatrixWithoutEntries) {
  for (const lacuna_reduce reduce : reductions) expect_reduced(graph_with({0, 0, 0}, cols), reduce, {});
}

// The greatest terms lie in every piece of a long row, so a later piece must not win a tie. In the last long row they
// lie at its end alone.
TEST_P(Reduce, CutsLongRows) {
  Integers lengths = random_lengths(80, 3);
  lengths[0] = 2048;
  lengths[9] = unless_small(40'000, 3000);
  lengths[10] = 1025;
  lengths.back() = unless_small(20'000, 2100);
  Adjacency graph = graph_with(lengths, cols);
  graph.values.back() = 100;
  expect_reduced(graph, LACUNA_REDUCE_MAX, {.n = 20});
  expect_reduced(graph, LACUNA_REDUCE_MIN, {.type = LACUNA_F64, .n = 3});
  expect_reduced(graph, LACUNA_REDUCE_MEAN, {.type = LACUNA_BF16, .a_type = LACUNA_F32});
}

TEST_P(Reduce, LetsTheFirstNanWinAndKeepsInfinities) {
  Adjacency graph{{0, 3, 5, 7, 9}, {0, 1, 1, 2, 2, 3, 3, 3, 2}};
  graph.indices.insert(graph.indices.end(), 3000, 2);
  graph.offsets.push_back(std::ssize(graph.indices));
  graph.indices.insert(graph.indices.end(), 17'000 / unless_small(1, 8), 0);
  graph.indices.insert(graph.indices.end(), {1, 3, 1});
  graph.offsets.push_back(std::ssize(graph.indices));
  Input b(device, packed(LACUNA_F32, 4, 17), 1);
  for (int col = 0; col < 17; ++col) {
    for (int row = 1; row < 4; ++row) set(b.on_host.view, 0, row, col, std::array{nan, -infinity, infinity}[row - 1]);
  }
  b.on_device = copy_to_device(device, b.on_host);
  const Sparse a = wrap(arrays_of(graph, LACUNA_F32, 4));
  for (const lacuna_reduce reduce : reductions) expect_reduced(a, graph, reduce, b, {.n = 17});
}

// A dense copy would have zeros that win, and repeats that are added up.
TEST_P(Reduce, ReadsAnOptimisedMatrixAsItWasGiven) {
  Sparse a = wrap(arrays_of(short_rows, LACUNA_F32, cols));
  lacuna_optimization dense = lacuna_default_optimization();
  dense.route = LACUNA_ROUTE_DENSE;
  a.optimize(device, dense);
  for (const lacuna_reduce reduce : reductions) {
    for (const lacuna_type type : {LACUNA_F32, LACUNA_F16}) {
      if (reduce == LACUNA_REDUCE_SUM && type == LACUNA_F32) continue;
      expect_reduced(a, short_rows, reduce, Input(device, packed(type, cols, 8), 1), {.type = type});
    }
  }
}

TEST_P(Reduce, ReadsNoFactorUnderAnAlphaOfZero) {
  const Sparse a = wrap(arrays_of({{0, 1}, {0}}, LACUNA_F32, 1));
  const lacuna_dense b = packed(LACUNA_F32, 1, 2);
  const Output d(device, b);
  const Output winners(device, packed(LACUNA_F64, 1, 2));
  const lacuna_reduction max = with_winners(lacuna_default_reduction(LACUNA_REDUCE_MAX), winners.view());
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.alpha = 0;
  ASSERT_TRUE(succeeds(lacuna_spmm_reduce(handle, a.get(), &b, &d.view(), &max, &epilogue)));
  EXPECT_TRUE(same_values(download(d), {0, 0}));
  EXPECT_EQ(integers_in(winners), Integers({-1, -1}));
}

LACUNA_TEST_ON_EACH_DEVICE(Reduce);

}  // namespace
}  // namespace lacuna::clients
