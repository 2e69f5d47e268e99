// lacuna_spmm_grouped.
#include "fixture.hpp"
#include "own_stream.hpp"

namespace lacuna::clients {
namespace {

using Ends = std::vector<int64_t>;

std::vector<Case> in_every_form(const Case& product, size_t turn = 0) {
  std::vector<Case> cases = in_every_compact_form(product, turn);
  Case& plain = cases.emplace_back(product);
  plain.a_type = plain.b_type = plain.d_type = compact_types[turn % 3];
  return cases;
}

class Grouped : public CompactTest {
 protected:
  void set_ends(HostOperands& host, const DeviceOperands& operands, const Ends& ends) {
    host.ends = ends;
    const lacuna_index_type type = host.product.index_type;
    const Buffer fresh = uploaded_indices(device, type, ends);
    device.copy(operands.ends.get(), fresh.get(), ends.size() * element_bytes(carrier_of(type)));
  }

  const Case usual{.m = 18, .n = 21, .k = 128, .order = Order::col_major, .experts = {4}};
};

TEST_P(Grouped, UnevenGroupsOnEveryFamily) {
  for (int turn = 0; turn < unless_small(12, 1); ++turn) {
    const Case product{.m = 19, .n = 40, .k = 320, .order = Order::col_major, .experts = {5, 3}};
    for (const Case& one : in_every_form(product, turn)) expect_right_on_every_family(one);
  }
}

TEST_P(Grouped, RaggedShapesInBothOrders) {
  for (int layout = 0; layout < 4; ++layout) {
    const Case product{.m = 7,
                       .n = 9,
                       .k = std::array{3, 67, 257, 64}[layout],
                       .trans_b = layout > 1,
                       .order = layout % 2 == 0 ? Order::row_major : Order::col_major,
                       .experts = {3, layout},
                       .misalignment = layout % 2};
    for (const Case& one : in_every_form(product, layout)) EXPECT_TRUE(computes(one));
  }
}

TEST_P(Grouped, OneExpertAndMoreExpertsThanColumns) {
  for (const int64_t experts : {1, unless_small(300, 70)}) {
    Case product = usual;
    product.m = 3;
    product.n = 5;
    product.experts.count = experts;
    expect_right_on_every_family(product);
  }
}

TEST_P(Grouped, AnyEndsThatDoNotDescend) {
  for (const lacuna_codes codes : {LACUNA_CODES_NONE, LACUNA_CODES_I4}) {
    Case product = usual;
    product.quantization.codes = codes;
    HostOperands host(device, product);
    DeviceOperands operands(device, host);
    for (const Ends& ends : {Ends{0, 0, 0, 0}, {0, 0, 0, 21}, {21, 21, 21, 21}, {1, 2, 3, 4}, {0, 16, 16, 17}}) {
      set_ends(host, operands, ends);
      const Expected expected = expected_result(device, host);
      on_every_family([&] {
        operands.reset_d(host);
        ASSERT_TRUE(succeeds(operands.multiply()));
        EXPECT_TRUE(passes(expected.check(operands.d))) << testing::PrintToString(ends);
      });
    }
  }
}

// A bias and row scales for each expert, and views that follow D's columns.
TEST_P(Grouped, WholeEpilogue) {
  Case product = usual;
  product.experts.spare_cols = 2;
  product.beta = 0.5;
  product.row_scale = product.col_scale = true;
  product.activation = LACUNA_ACTIVATION_SILU;
  int turn = 0;
  for (Case one : in_every_form(product, 1)) {
    one.bias = turn % 2 == 0 ? Bias::per_row : Bias::per_col;
    one.bias_stride = turn % 4 == 3 ? 0 : 32;
    one.in_place = turn % 3 == 0;
    one.gate = turn % 3 == 1 ? Elementwise::in_place : Elementwise::separate;
    one.residual = turn++ % 3 == 2 ? Elementwise::in_place : Elementwise::separate;
    expect_right_on_every_family(one);
  }
}

TEST_P(Grouped, AZeroAlphaAndAnEmptyKStillLeaveTheLaterColumns) {
  Case product = usual;
  product.experts.spare_cols = 4;
  product.bias = Bias::per_row;
  product.alpha = 0;
  EXPECT_TRUE(computes(product));
  product.alpha = 1;
  product.k = 0;
  EXPECT_TRUE(computes(product));
}

TEST_P(Grouped, BadEndsAreReportedAndNothingStrays) {
  for (const Ends& ends : {Ends{5, 3, 9, 21},
                           {-1, 3, 9, 21},
                           {1, 3, 9, 22},
                           {1, INT32_MAX, 9, 21},
                           {1, 3, INT32_MIN, 21},
                           {1, 3, 9, (int64_t{1} << 32) + 20}}) {
    SCOPED_TRACE(testing::PrintToString(ends));
    Case product = usual;
    if (ends.back() > INT32_MAX) product.index_type = LACUNA_INDEX_I64;
    HostOperands host(device, product);
    DeviceOperands operands(device, host);
    set_ends(host, operands, ends);
    if (device.is_host()) {
      EXPECT_TRUE(refused(operands.multiply(), LACUNA_INVALID_VALUE, {"ends["}));
      EXPECT_TRUE(operands.d.untouched());
      continue;
    }
    on_every_family([&] {
      ASSERT_TRUE(succeeds(operands.multiply()));
      EXPECT_TRUE(refused(lacuna_synchronize(handle), LACUNA_INVALID_VALUE, {"an earlier grouped product", "ends["}));
      EXPECT_TRUE(passes(operands.d.check_guards(operands.d.download())));
    });
  }
  EXPECT_TRUE(computes(usual));
}

TEST_P(Grouped, RefusesBadArguments) {
  const HostOperands host(device, usual);
  const DeviceOperands operands(device, host);
  const lacuna_dense& b = operands.b.view;
  const lacuna_dense& d = operands.d.view();
  const auto with_ends = [&](const void* ends, lacuna_index_type type = LACUNA_INDEX_I32) {
    return lacuna_spmm_grouped(handle, operands.a.get(), ends, type, &b, &d, nullptr);
  };
  EXPECT_TRUE(refused(with_ends(nullptr), LACUNA_INVALID_POINTER, {"ends"}));
  EXPECT_TRUE(refused(with_ends(operands.ends.get() + 1), LACUNA_INVALID_POINTER, {"ends"}));
  EXPECT_TRUE(refused(with_ends(operands.ends.get(), {}), LACUNA_INVALID_VALUE, {"ends_type"}));
  EXPECT_TRUE(refused(with_ends(d.data), LACUNA_INVALID_VALUE, {"ends", "overlap"}));

  const auto with = [&](const std::function<void(Arguments&)>& change) {
    Arguments arguments = operands.arguments();
    change(arguments);
    return operands.multiply(arguments);
  };
  const lacuna_dense three_biases = lacuna_batched(lacuna_scalar(b.data, b.type), 3, 1);
  EXPECT_TRUE(refused(with([](auto& call) { call.b.batch_count = 4; }), LACUNA_INVALID_SIZE, {"B.batch_count"}));
  EXPECT_TRUE(refused(with([](auto& call) { --call.b.rows; }), LACUNA_INVALID_SIZE, {"B"}));
  EXPECT_TRUE(refused(with([](auto& call) { --call.d.cols; }), LACUNA_INVALID_SIZE, {"D"}));
  EXPECT_TRUE(refused(with([&](auto& call) { call.epilogue.bias = &three_biases; }), LACUNA_INVALID_SIZE, {"bias"}));
  const Sparse csr = from_values(LACUNA_FORMAT_CSR, 1, {1});
  EXPECT_TRUE(refused(with([&](auto& call) { call.sparse = csr.get(); }), LACUNA_NOT_SUPPORTED, {"CSR"}));
  const Sparse bytes = from_values(LACUNA_FORMAT_2_4, 1, {1}, LACUNA_I8);
  EXPECT_TRUE(refused(with([&](auto& call) { call.sparse = bytes.get(); }), LACUNA_NOT_SUPPORTED, {"i8"}));
  EXPECT_TRUE(operands.d.untouched());
}

TEST_P(Grouped, AGraphReadsTheEndsAtEachReplay) {
#ifdef LACUNA_HAS_GRAPHS
  if (device.is_host()) GTEST_SKIP() << "only a real GPU has graphs";
  for (const Case& product : in_every_form(usual)) {
    HostOperands host(device, product);
    DeviceOperands operands(device, host);
    device.synchronize();
    const OwnStream stream(device);
    const Graph graph(stream.get(), [&] { check(operands.multiply()); });
    for (const Ends& ends : {Ends{5, 5, 9, 21}, {0, 20, 20, 20}, {0, 0, 0, 0}, {1, 2, 3, 19}}) {
      set_ends(host, operands, ends);
      operands.reset_d(host);
      graph.launch();
      EXPECT_TRUE(passes(expected_result(device, host).check(operands.d))) << describe(product);
    }
  }
#else
  GTEST_SKIP() << "only a real GPU has graphs";
#endif
}

LACUNA_TEST_ON_EACH_DEVICE(Grouped);

}  // namespace
}  // namespace lacuna::clients
