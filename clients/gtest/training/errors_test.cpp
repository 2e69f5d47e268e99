// What lacuna_sddmm and lacuna_spmm_reduce refuse, and what they make of bad offsets and indices.
#include <cmath>

#include "fixture.hpp"

namespace lacuna::clients {
namespace {

// Every factor is all ones, and the matrix is 3 x 4 with five entries.
class TrainingErrors : public TrainingTest {
 protected:
  Matrix ones(int64_t rows, int64_t cols, lacuna_type type = LACUNA_F32) {
    return upload(type, rows, cols, Values(rows * cols, 1));
  }

  lacuna_status sddmm(const lacuna_dense& left, const lacuna_dense& right, const lacuna_dense& to) {
    return lacuna_sddmm(handle, &left, &right, sparse.get(), &to, nullptr);
  }

  lacuna_status reduce(const lacuna_reduction& reduction, const lacuna_epilogue* epilogue = nullptr) {
    return lacuna_spmm_reduce(handle, sparse.get(), &features.view, &d.view(), &reduction, epilogue);
  }

  static lacuna_dense as(lacuna_type type, lacuna_dense view) {
    view.type = type;
    return view;
  }

  // The host refuses the call, and a GPU reports the fault later.
  void expect_fault(const std::function<lacuna_status(const lacuna_dense&)>& call, const lacuna_dense& layout,
                    const char* place, const std::function<void(const Values&)>& judge) {
    if (device.is_host()) {
      const Output output(device, layout);
      EXPECT_TRUE(refused(call(output.view()), LACUNA_INVALID_VALUE, {place}));
      EXPECT_TRUE(output.untouched());
      return;
    }
    on_every_kernel([&] {
      const Output output(device, layout);
      ASSERT_TRUE(succeeds(call(output.view())));
      EXPECT_TRUE(refused(lacuna_synchronize(handle), LACUNA_INVALID_VALUE, {"an earlier product"}));
      judge(download(output));
    });
  }

  const Adjacency graph{{0, 2, 3, 5}, {0, 3, 1, 2, 0}};
  const lacuna_csr csr = arrays_of(graph, LACUNA_F32, 4);
  Sparse sparse = wrap(csr);
  const Matrix a = ones(3, 2);
  const Matrix b = ones(2, 4);
  const Matrix features = ones(4, 2);
  const Output values{device, packed(LACUNA_F32, 1, 5)};
  const Output d{device, packed(LACUNA_F32, 3, 2)};
  const Output winners{device, packed(LACUNA_I32, 3, 2)};
  const lacuna_reduction max = with_winners(lacuna_default_reduction(LACUNA_REDUCE_MAX), winners.view());
};

TEST_P(TrainingErrors, SddmmRefusesWrongSizesAndTypes) {
  const lacuna_dense& to = values.view();
  EXPECT_TRUE(refused(sddmm(a.view, packed(LACUNA_F32, 3, 4), to), LACUNA_INVALID_SIZE, {"B has 3 rows"}));
  EXPECT_TRUE(refused(sddmm(a.view, packed(LACUNA_F32, 2, 5), to), LACUNA_INVALID_SIZE, {"pattern is 3 x 4", "3 x 5"}));
  EXPECT_TRUE(refused(sddmm(a.view, b.view, d.view()), LACUNA_INVALID_SIZE, {"values is 3 x 2", "1 x 5"}));
  EXPECT_TRUE(
      refused(sddmm(lacuna_batched(a.view, 2, 0), b.view, to), LACUNA_INVALID_SIZE, {"A.batch_count", "values"}));
  EXPECT_TRUE(refused(sddmm(a.view, b.view, lacuna_batched(to, 2, 0)), LACUNA_INVALID_SIZE, {"values.batch_stride"}));
  EXPECT_TRUE(refused(sddmm(a.view, as(LACUNA_F16, b.view), to), LACUNA_NOT_SUPPORTED, {"B.type is f16"}));
  EXPECT_TRUE(refused(sddmm(a.view, b.view, as(LACUNA_F16, to)), LACUNA_NOT_SUPPORTED, {"values.type is f16"}));
  EXPECT_TRUE(refused(sddmm(as(LACUNA_I8, a.view), as(LACUNA_I8, b.view), to), LACUNA_NOT_SUPPORTED, {"A.type is i8"}));
  EXPECT_TRUE(refused(sddmm(packed(LACUNA_F32, 3, 2), b.view, to), LACUNA_INVALID_POINTER, {"data of A"}));
  EXPECT_TRUE(
      refused(lacuna_sddmm(handle, &a.view, &b.view, nullptr, &to, nullptr), LACUNA_INVALID_POINTER, {"pattern"}));
  sparse = Sparse::from_dense(device, ones(3, 4).view, LACUNA_FORMAT_BITMAP);
  EXPECT_TRUE(refused(sddmm(a.view, b.view, to), LACUNA_NOT_SUPPORTED, {"pattern is a bitmap"}));
  EXPECT_TRUE(values.untouched());
}

TEST_P(TrainingErrors, SddmmRefusesOverlaps) {
  for (const auto& [data, name] : {std::pair<const void*, const char*>{a.view.data, "with A"},
                                   {b.view.data, "with B"},
                                   {csr.indices, "indices"},
                                   {csr.offsets, "offsets"}}) {
    EXPECT_TRUE(refused(sddmm(a.view, b.view, lacuna_row_major(data, LACUNA_F32, 1, 5, 5)), LACUNA_INVALID_VALUE,
                        {"overlap of values", name}));
  }
}

TEST_P(TrainingErrors, ReduceRefusesWrongArguments) {
  lacuna_reduction wrong = max;
  wrong.reduce = static_cast<lacuna_reduce>(7);
  EXPECT_TRUE(refused(reduce(wrong), LACUNA_INVALID_VALUE, {"reduction.reduce is 7"}));
  wrong.reduce = LACUNA_REDUCE_MEAN;
  EXPECT_TRUE(refused(reduce(wrong), LACUNA_INVALID_VALUE, {"a mean has no winner"}));
  wrong = max;
  wrong.winner_type = {};
  EXPECT_TRUE(refused(reduce(wrong), LACUNA_INVALID_VALUE, {"winner_type"}));
  wrong = max;
  wrong.winners_col_stride = 0;
  EXPECT_TRUE(refused(reduce(wrong), LACUNA_INVALID_SIZE, {"winners", "col_stride is 0"}));
  wrong = max;
  wrong.winners = static_cast<std::byte*>(max.winners) + 2;
  EXPECT_TRUE(refused(reduce(wrong), LACUNA_INVALID_POINTER, {"winners is not aligned"}));
  EXPECT_TRUE(refused(lacuna_spmm_reduce(handle, sparse.get(), &features.view, &d.view(), nullptr, nullptr),
                      LACUNA_INVALID_POINTER, {"reduction"}));

  for (const lacuna_type type : {LACUNA_I8, LACUNA_COMPLEX_F32}) {
    sparse = wrap(arrays_of(graph, type, 4));
    EXPECT_TRUE(refused(reduce(max), LACUNA_NOT_SUPPORTED, {lacuna_type_name(type), "max takes"}));
  }
  sparse = Sparse::from_dense(device, ones(3, 4).view, LACUNA_FORMAT_BLOCKED_ELL);
  EXPECT_TRUE(refused(reduce(max), LACUNA_NOT_SUPPORTED, {"blocked-ELL", "takes CSR"}));
  const lacuna_dense half = as(LACUNA_F16, features.view);
  EXPECT_TRUE(
      refused(lacuna_spmm(handle, sparse.get(), &half, &d.view(), nullptr), LACUNA_NOT_SUPPORTED, {"B.type is f16"}));
  EXPECT_TRUE(d.untouched() && winners.untouched());
}

TEST_P(TrainingErrors, ReduceRefusesWinnersThatOverlap) {
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.bias = &a.view;
  for (const auto& [data, name] : {std::pair<const void*, const char*>{d.view().data, "with D"},
                                   {features.view.data, "with B"},
                                   {a.view.data, "bias"},
                                   {csr.indices, "indices"}}) {
    lacuna_reduction wrong = max;
    wrong.winners = const_cast<void*>(data);
    EXPECT_TRUE(refused(reduce(wrong, &epilogue), LACUNA_INVALID_VALUE, {"overlap of reduction.winners", name}));
  }
}

TEST_P(TrainingErrors, SddmmMarksABadIndex) {
  const auto call = [&](const lacuna_dense& to) { return sddmm(a.view, b.view, to); };
  for (const int64_t bad : {int64_t{4}, int64_t{-2}, int64_t{1} << 32}) {
    sparse = wrap(arrays_of({graph.offsets, {0, 3, bad, 2, 0}}, LACUNA_F32, 4, {.index_type = LACUNA_INDEX_I64}));
    expect_fault(call, values.view(), "indices[2]",
                 [](const Values& found) { EXPECT_TRUE(same_values(found, {2, 2, nan, 2, 2})); });
  }
  lacuna_blocked_ell ell = lacuna_blocked_ell_shape(LACUNA_F32, 3, 4, 8, 2);
  ell.indices = array_of(LACUNA_INDEX_I32, {1, 0});
  sparse = wrap(ell);
  Values expected;
  for (int place = 0; place < 3 * 16; ++place)
    expected.push_back(std::array<double, 4>{nan, nan, 2, 0}[place % 16 / 4]);
  expect_fault(call, packed(LACUNA_F32, 3, 16), "indices[0]",
               [&](const Values& found) { EXPECT_TRUE(same_values(found, expected)); });
}

TEST_P(TrainingErrors, SddmmSurvivesBadOffsets) {
  const Adjacency good = graph_with(random_lengths(700, 2), 4);
  const Matrix left = ones(700, 2);
  for (const int64_t row : {0, 256, 300, 700}) {
    for (const int64_t bad : {-5, 1 << 30}) {
      Adjacency spoilt = good;
      spoilt.offsets[row] = bad;
      sparse = wrap(arrays_of(spoilt, LACUNA_F32, 4));
      expect_fault(
          [&](const lacuna_dense& to) { return sddmm(left.view, b.view, to); },
          packed(LACUNA_F32, 1, std::ssize(good.indices)), "offsets[",
          [](const Values& found) {
            EXPECT_TRUE(std::ranges::all_of(found, [](double value) { return value == 2 || std::isnan(value); }));
          });
    }
  }
}

// Rows 1 and 4 are both sound, and share entries, so a stretch of those can belong to only one of them.
TEST_P(TrainingErrors, ReduceMarksBadRowsAndGetsTheOthersRight) {
  Adjacency spoilt{{0, 2, 4000, -1, 1000, 4500, 4501, 4503, 4504}, Integers(4504, 0)};
  spoilt.indices[3000] = 1;
  spoilt.indices[4502] = 4;
  sparse = wrap(arrays_of(spoilt, LACUNA_F32, 4));
  const Matrix column = upload(LACUNA_F32, 4, 1, {1, 9, 1, 1});
  const lacuna_reduction plain_max = lacuna_default_reduction(LACUNA_REDUCE_MAX);
  expect_fault(
      [&](const lacuna_dense& to) {
        return lacuna_spmm_reduce(handle, sparse.get(), &column.view, &to, &plain_max, nullptr);
      },
      packed(LACUNA_F32, 8, 1), "offsets[3]",
      [](const Values& found) { EXPECT_TRUE(same_values(found, {1, 9, nan, nan, 9, 1, nan, 1})); });
}

LACUNA_TEST_ON_EACH_DEVICE(TrainingErrors);

}  // namespace
}  // namespace lacuna::clients
