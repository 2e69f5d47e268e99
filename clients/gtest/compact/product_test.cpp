// Products of bitmaps and of quantised matrices.
#include "fixture.hpp"

namespace lacuna::clients {
namespace {

class CompactProduct : public CompactTest {
 protected:
  // Each call meets other types and groups.
  void expect_right_in_every_form(const Case& product) {
    for (const Case& one : in_every_compact_form(product, turn_++)) EXPECT_TRUE(computes(one));
  }

 private:
  size_t turn_ = 0;
};

TEST_P(CompactProduct, EveryTypeGroupAndZeroPoint) {
  for (int turn = 0; turn < unless_small(60, 3); ++turn) {
    const Data data = turn % 2 == 0 ? Data::random : Data::small_integers;
    expect_right_in_every_form({.m = 19, .n = 5, .k = 320, .order = Order::col_major, .data = data});
  }
}

TEST_P(CompactProduct, RaggedShapesInBothOrders) {
  int layout = 0;
  for (const int64_t k : unless_small<std::vector<int64_t>>({1, 2, 3, 5, 8, 31, 33, 255, 257, 515}, {1, 6, 33, 259})) {
    for (int repeat = 0; repeat < unless_small(4, 1); ++repeat, ++layout) {
      const Order order = layout % 2 == 0 ? Order::row_major : Order::col_major;
      expect_right_in_every_form(
          {.m = 1 + (k % 11), .n = 1 + (k % 7), .k = k, .trans_b = layout % 4 > 1, .order = order});
    }
  }
}

TEST_P(CompactProduct, PaddedStridedAndMisaligned) {
  expect_right_in_every_form({.m = 9, .n = 7, .k = 128, .trans_b = true, .ldb = 136, .ldd = 8});
  expect_right_in_every_form({.m = 9, .n = 7, .k = 128, .order = Order::col_major, .misalignment = 1});
  expect_right_in_every_form({.m = 9, .n = 7, .k = 70, .inc_b = 2, .inc_d = 3});
}

TEST_P(CompactProduct, BatchesAndBroadcasts) {
  const Case batch{.m = 10, .n = 3, .k = 320, .order = Order::col_major, .batch = 3};
  expect_right_in_every_form(batch);
  for (const auto stride : {&Case::stride_a, &Case::stride_b}) {
    Case broadcast = batch;
    broadcast.*stride = 0;
    expect_right_in_every_form(broadcast);
  }
}

TEST_P(CompactProduct, EveryOutputType) {
  for (Case product : in_every_compact_form({.m = 8, .n = 8, .k = 64, .order = Order::col_major}, 1)) {
    for (const lacuna_type type : output_types(product.a_type, product.format)) {
      product.d_type = type;
      EXPECT_TRUE(computes(product));
    }
  }
}

TEST_P(CompactProduct, WholeEpilogueOnEveryFamily) {
  Case product{.m = 21, .n = 6, .k = 576, .order = Order::col_major, .alpha = 0.75, .beta = -0.5};
  product.bias = Bias::per_row;
  product.row_scale = product.col_scale = true;
  product.activation = LACUNA_ACTIVATION_SILU;
  int turn = 0;
  for (Case one : in_every_compact_form(product, 2)) {
    one.in_place = turn % 3 == 0;
    one.gate = turn % 3 == 1 ? Elementwise::in_place : Elementwise::separate;
    one.residual = turn++ % 3 == 2 ? Elementwise::in_place : Elementwise::separate;
    expect_right_on_every_family(one);
  }
}

TEST_P(CompactProduct, AZeroAlphaReadsNoWeightAndAnEmptyKGivesTheEpilogue) {
  expect_right_in_every_form({.m = 5, .n = 3, .k = 64, .order = Order::col_major, .alpha = 0, .beta = 2});
  expect_right_in_every_form(
      {.m = 5, .n = 3, .k = 64, .order = Order::col_major, .alpha = 0, .beta = 2, .alpha_place = Scalar::on_device});
  expect_right_in_every_form({.m = 5, .n = 3, .k = 0, .bias = Bias::per_row});
  expect_right_in_every_form({.m = 0, .n = 3, .k = 8});
}

TEST_P(CompactProduct, BitmapsFromEmptyToFullAndSixOfEight) {
  Case product{.m = 17, .n = 4, .k = 576, .order = Order::col_major, .format = Format::bitmap};
  for (const lacuna_codes codes : {LACUNA_CODES_NONE, LACUNA_CODES_I8}) {
    product.quantization.codes = codes;
    for (const auto& [sparsity, period] : {std::pair{0.0, 0}, {0.25, 8}, {0.995, 0}, {1.0, 0}}) {
      product.sparsity = sparsity;
      product.period = period;
      expect_right_on_every_family(product);
    }
  }
}

// A may be unpacked a panel at a time, into the host's cache or into the workspace, and then the epilogue must follow.
TEST_P(CompactProduct, TallerThanAPanel) {
  const int64_t workspace_bytes = unless_small(1 << 20, 1 << 17);
  const Buffer workspace = device.allocate(workspace_bytes);
  check(lacuna_set_workspace(handle, workspace.get(), workspace_bytes));
  Case product{.m = unless_small(1100, 300), .n = 8, .k = unless_small(4096, 448), .order = Order::col_major};
  product.bias = Bias::per_row;
  product.row_scale = true;
  product.gate = product.residual = Elementwise::separate;
  const std::vector<Case> cases = in_every_compact_form(product);
  for (const size_t form : {0, 4}) expect_right_on_every_family(cases[form]);
  device.synchronize();
  check(lacuna_reset_workspace(handle));
}

TEST_P(CompactProduct, NeedsNoWorkspace) {
  check(lacuna_set_workspace(handle, nullptr, 0));
  expect_right_in_every_form({.m = 16, .n = unless_small(300, 20), .k = 128, .order = Order::col_major});
}

TEST_P(CompactProduct, ABitmapMultipliesItsZerosButQuantised2To4DoesNot) {
  constexpr int64_t k = 64;
  Values weights(2 * k);
  weights[0] = weights[1] = weights[k + 1] = weights[k + 2] = 7;
  Values column(k, 1);
  column[2] = infinity;
  const Matrix b = upload(lacuna_col_major(nullptr, LACUNA_F16, k, 1, k), column);
  const auto expect = [&](const Sparse& a, const Values& expected) {
    on_every_family([&] {
      const Output d(device, packed(LACUNA_F16, 2, 1));
      spmm(device, a, b.view, d.view());
      EXPECT_TRUE(same_values(download(d), expected)) << "by " << device.last_kernel().name;
    });
  };
  const Sparse bitmap = from_values(LACUNA_FORMAT_BITMAP, 2, weights);
  expect(bitmap, {nan, infinity});
  expect(quantized(device, bitmap, {LACUNA_CODES_I8}), {nan, infinity});
  expect(quantized(device, from_values(LACUNA_FORMAT_2_4, 2, weights), {LACUNA_CODES_I4}), {14, infinity});
}

TEST_P(CompactProduct, ReadsWrappedArraysAsTheyAreThen) {
  const Case product{.m = 8, .n = 2, .k = 64, .order = Order::col_major, .quantization = {LACUNA_CODES_I4, 32, true}};
  Case reseeded = product;
  reseeded.seed = 2;
  const HostOperands first(device, product);
  const HostOperands second(device, reseeded);
  DeviceOperands operands(device, first);
  ASSERT_TRUE(succeeds(operands.multiply()));
  const auto from = bytes_of(second.compact.arrays);
  const auto to = bytes_of(operands.a.arrays_compact());
  for (size_t i = 0; i < from.size(); ++i) device.copy(to[i].data(), from[i].data(), from[i].size());
  device.copy(operands.b.view.data, second.b.view.data, span_bytes(second.b.view));
  ASSERT_TRUE(succeeds(operands.multiply()));
  EXPECT_TRUE(passes(expected_result(device, second).check(operands.d)));
}

LACUNA_TEST_ON_EACH_DEVICE(CompactProduct);

}  // namespace
}  // namespace lacuna::clients
