// Pruning, checking, compressing and expanding, against the clients' own statement of the rules.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "common/pruning.hpp"
#include "common/strip_prune.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

struct Weights {
  lacuna_dense layout;
  int64_t misalignment;
  Data data;  // small integers are full of ties and zeros
};

std::vector<Weights> assorted_weights() {
  std::vector<Weights> weights;
  for (const lacuna_type type : all_types) {
    if (type == LACUNA_I32) continue;
    const int64_t rows = unless_small(70, 9);
    const int64_t cols = unless_small(272, 48);
    weights.push_back({packed(type, rows, cols), 0, Data::random});
    weights.push_back({lacuna_col_major(nullptr, type, 16, cols + 3, 16), 0, Data::small_integers});
    weights.push_back({lacuna_row_major(nullptr, type, 6, cols + 2, cols + 16), 0, Data::small_integers});
    weights.push_back({lacuna_batched(lacuna_row_major(nullptr, type, 7, 21, 23), 3, 170), 1, Data::random});
    weights.push_back({lacuna_strided(nullptr, type, 5, 15, 3, 17), 1, Data::small_integers});
  }
  for (const int64_t cols : {1, 2, 3, 4, 5, 8, 9}) weights.push_back({packed(LACUNA_F16, 1, cols), 0, Data::random});
  return weights;
}

std::string describe(const lacuna_dense& view) {
  return std::string(lacuna_type_name(view.type)) + ", " + std::to_string(view.rows) + " x " +
         std::to_string(view.cols) + ", strides " + std::to_string(view.row_stride) + " and " +
         std::to_string(view.col_stride);
}

class Formats : public DeviceTest {
 protected:
  Values expanded(lacuna_sparse sparse, const lacuna_dense& layout) {
    const Output output(device, layout, 1);
    check(lacuna_sparse_to_dense(handle, sparse, &output.view()));
    return download(output);
  }

  // Compressing by either call and pruning in place must agree with this result. dense is pruned afterwards.
  void expect_every_route_gives(const Values& expected, const lacuna_dense& dense, lacuna_prune prune) {
    EXPECT_TRUE(same_values(expanded(compress(dense, prune).get(), dense), expected));

    for (const lacuna_packing packing : {LACUNA_PACKING_ALIGNED, LACUNA_PACKING_TIGHT}) {
      lacuna_2_4 arrays = lacuna_2_4_shape(dense.type, dense.rows, dense.cols);
      arrays.batch_count = dense.batch_count;
      size_t bytes = 0;
      check(lacuna_2_4_bytes(&arrays, packing, &bytes));
      const Output buffer(device, packed(LACUNA_I8, 1, bytes));
      check(lacuna_2_4_place(&arrays, packing, buffer.view().data));
      check(lacuna_2_4_compress(handle, &dense, prune, &arrays, nullptr));
      EXPECT_TRUE(passes(buffer.check_guards(buffer.download())));
      const Output output(device, dense);
      check(lacuna_2_4_expand(handle, &arrays, &output.view()));
      EXPECT_TRUE(same_values(download(output), expected));
    }

    check(lacuna_2_4_prune(handle, &dense, prune, &dense));
    EXPECT_TRUE(same_values(download(dense), expected));
    EXPECT_TRUE(succeeds(lacuna_2_4_check(handle, &dense, nullptr)));
    EXPECT_TRUE(same_values(expanded(compress(dense).get(), dense), expected));
  }

  int64_t read_index(const Buffer& on_device) {
    int64_t index = 0;
    device.copy(&index, on_device.get(), sizeof index);
    return index;
  }
};

TEST_P(Formats, StripPruningKeepsTheTwoLargest) {
  for (const auto& [layout, misalignment, data] : assorted_weights()) {
    SCOPED_TRACE(describe(layout));
    const Matrix dense = upload_random(layout, data, 1, misalignment);
    const Matrix on_host = copy_to_host(device, dense.view);
    strip_prune(on_host.view);
    const Values expected = values_of(on_host.view);

    const Output pruned(device, lacuna_batched(packed(layout.type, layout.rows, layout.cols), layout.batch_count,
                                               layout.rows * layout.cols));
    ASSERT_TRUE(succeeds(lacuna_2_4_prune(handle, &dense.view, LACUNA_PRUNE_STRIP, &pruned.view())));
    ASSERT_TRUE(same_values(download(pruned), expected));
    expect_every_route_gives(expected, dense.view, LACUNA_PRUNE_STRIP);
  }
}

TEST_P(Formats, TilePruningKeepsAHeaviestValidPattern) {
  for (const auto& [layout, misalignment, data] : assorted_weights()) {
    SCOPED_TRACE(describe(layout));
    const Matrix dense = upload_random(layout, data, 2, misalignment);
    const Output output(device, layout);
    ASSERT_TRUE(succeeds(lacuna_2_4_prune(handle, &dense.view, LACUNA_PRUNE_TILE, &output.view())));
    const Matrix before = copy_to_host(device, dense.view);
    const Matrix after = output.download();
    ASSERT_TRUE(passes(judge_pruning(device, before.view, after.view, LACUNA_PRUNE_TILE)));
    expect_every_route_gives(download(output), dense.view, LACUNA_PRUNE_TILE);
  }
}

TEST_P(Formats, ALargeMatrixSurvivesCompression) {
  for (const bool transposed : {false, true}) {
    const lacuna_dense stored = packed(LACUNA_F16, unless_small(520, 72), unless_small(1096, 264));
    const Matrix dense = upload_random(transposed ? lacuna_transposed(stored) : stored, Data::random, 3);
    const Matrix on_host = copy_to_host(device, dense.view);
    strip_prune(on_host.view);
    EXPECT_TRUE(
        same_values(expanded(compress(dense.view, LACUNA_PRUNE_STRIP).get(), dense.view), values_of(on_host.view)));
  }
}

TEST_P(Formats, NaNIsTheLargestAndTheLowerIndexWinsATie) {
  for (const lacuna_type type : all_types) {
    if (is_integer_type(type) || is_complex_type(type)) continue;
    SCOPED_TRACE(lacuna_type_name(type));
    const double top = round_to(type, infinity);
    const Matrix dense =
        upload(type, 1, 16, {top, 4, nan, -top, /**/ 2, -2, 2, 2, /**/ nan, 8, nan, nan, /**/ 1, 3, 1, 1});
    expect_every_route_gives({top, 0, nan, 0, /**/ 2, -2, 0, 0, /**/ nan, 0, nan, 0, /**/ 1, 3, 0, 0}, dense.view,
                             LACUNA_PRUNE_STRIP);
  }
}

TEST_P(Formats, TheLowestInt8IsTheLargestMagnitude) {
  const Matrix dense = upload(LACUNA_I8, 1, 4, {127, 127, -127, -128});
  expect_every_route_gives({127, 0, 0, -128}, dense.view, LACUNA_PRUNE_STRIP);
}

TEST_P(Formats, NegativeZeroCountsAsZeroAndASubnormalDoesNot) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16, LACUNA_F32, LACUNA_F8_E4M3, LACUNA_F8_E5M2}) {
    SCOPED_TRACE(lacuna_type_name(type));
    const double least = 2 * rounding_error(type).absolute;
    const Matrix valid = upload(type, 1, 4, {-0.0, 1, -0.0, least});
    expect_every_route_gives({0, 1, 0, least}, valid.view, LACUNA_PRUNE_NONE);
    const Matrix invalid = upload(type, 1, 4, {least, 1, 0, 2});
    EXPECT_TRUE(refused(lacuna_2_4_check(handle, &invalid.view, nullptr), LACUNA_NOT_2_4, {"group 0"}));
  }
}

TEST_P(Formats, TheCheckFindsTheFirstBadGroup) {
  const int64_t rows = unless_small(300, 6);
  const int64_t cols = 43;
  const int64_t groups = 11;
  const Buffer first_bad = device.allocate(sizeof(int64_t));
  auto* answer = reinterpret_cast<int64_t*>(first_bad.get());
  for (const lacuna_dense& item : {packed(LACUNA_BF16, rows, cols), lacuna_transposed(packed(LACUNA_I8, cols, rows))}) {
    const lacuna_dense layout = lacuna_batched(item, 2, rows * cols);
    Values values(2 * rows * cols);
    ASSERT_TRUE(succeeds(lacuna_2_4_check(handle, upload(layout, values).view_if_present(), answer)));
    EXPECT_EQ(read_index(first_bad), -1);

    // The short last group of item 1's row 2, and then all of the rows below it.
    std::fill(values.begin() + (rows + 2) * cols + 40, values.end(), 1);
    const Matrix dense = upload(layout, values);
    ASSERT_TRUE(succeeds(lacuna_2_4_check(handle, &dense.view, answer)));
    EXPECT_EQ(read_index(first_bad), (rows + 2) * groups + 10);
    EXPECT_TRUE(
        refused(lacuna_2_4_check(handle, &dense.view, nullptr), LACUNA_NOT_2_4, {"item 1", "row 2", "group 10"}));
  }
}

TEST_P(Formats, NoValueIsDroppedUnasked) {
  const Matrix dense = upload(LACUNA_F16, 2, 8, {1, 0, 2, 0, 0, 0, 3, 4, /**/ 1, 0, 2, 0, 5, 6, 0, 7});
  lacuna_sparse sparse = nullptr;
  EXPECT_TRUE(refused(lacuna_sparse_from_dense(handle, &dense.view, LACUNA_FORMAT_2_4, LACUNA_PRUNE_NONE, &sparse),
                      LACUNA_NOT_2_4, {"row 1", "group 1"}));
  EXPECT_EQ(sparse, nullptr);

  const Output output(device, dense.view);
  EXPECT_TRUE(
      refused(lacuna_2_4_prune(handle, &dense.view, LACUNA_PRUNE_NONE, &output.view()), LACUNA_NOT_2_4, {"row 1"}));
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F16, 2, 8);
  check(lacuna_2_4_place(&arrays, LACUNA_PACKING_TIGHT, output.view().data));
  EXPECT_TRUE(refused(lacuna_2_4_compress(handle, &dense.view, LACUNA_PRUNE_NONE, &arrays, nullptr), LACUNA_NOT_2_4,
                      {"row 1"}));

  const Buffer first_bad = device.allocate(sizeof(int64_t));
  auto* answer = reinterpret_cast<int64_t*>(first_bad.get());
  ASSERT_TRUE(succeeds(lacuna_2_4_compress(handle, &dense.view, LACUNA_PRUNE_NONE, &arrays, answer)));
  EXPECT_EQ(read_index(first_bad), 3);
  EXPECT_TRUE(output.untouched());

  ASSERT_TRUE(succeeds(lacuna_2_4_compress(handle, &dense.view, LACUNA_PRUNE_STRIP, &arrays, answer)));
  EXPECT_EQ(read_index(first_bad), -1);
  EXPECT_FALSE(output.untouched());
}

LACUNA_TEST_ON_EACH_DEVICE(Formats);

}  // namespace
}  // namespace lacuna::clients
