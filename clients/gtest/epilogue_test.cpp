// D = scale_d * activation(alpha * row_scale[i] * col_scale[j] * (A * B) + beta * C + bias) + residual, part by part.
#include <cmath>

#include "common/random.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t m = 19;
constexpr int64_t n = 24;
constexpr int64_t batch = 2;

using Field = const lacuna_dense* lacuna_epilogue::*;

class Epilogue : public DeviceTest {
 protected:
  // A batched product whose epilogue has one view of random values.
  testing::AssertionResult computes_with(Field field, const lacuna_dense& layout, double beta = 0) {
    const HostOperands host(device, {.m = m, .n = n, .k = 40, .d_type = LACUNA_F32, .batch = batch, .beta = beta});
    const DeviceOperands operands(device, host);
    const Matrix host_view = host_matrix(device, layout);
    fill_random(host_view.view, Data::random, 7);
    const Matrix device_view = copy_to_device(device, host_view);

    lacuna_epilogue on_device = operands.extras.epilogue(host.product);
    HostProduct product{host.pruned_a.view, host.b.view, batch, host.extras.epilogue(host.product), Accumulation::f32};
    on_device.alpha = product.epilogue.alpha = 3;
    on_device.*field = &device_view.view;
    product.epilogue.*field = &host_view.view;
    check(lacuna_spmm(handle, operands.a.get(), &operands.b.view, &operands.d.view(), &on_device));
    return passes(Expected(product, LACUNA_F32).check(operands.d));
  }

  // The epilogue of a row of values, which come in through the bias.
  Values finish(const Values& inputs, lacuna_type input, lacuna_type output, lacuna_epilogue epilogue) {
    const int64_t count = std::ssize(inputs);
    const Matrix b = upload(input, 4, count, Values(4 * count));
    const Matrix bias = upload(LACUNA_F32, 1, count, inputs);
    const Output d(device, packed(output, 1, count));
    epilogue.bias = &bias.view;
    const Sparse a = compress(upload(input, 1, 4, {1, 0, 0, 1}).view);
    check(lacuna_spmm(handle, a.get(), &b.view, &d.view(), &epilogue));
    return download(d);
  }
};

TEST_P(Epilogue, AlphaAndBeta) {
  for (const Data data : {Data::small_integers, Data::random}) {
    for (const auto& [alpha, beta] : {std::pair{2.0, 0.0}, {1.0, 1.0}, {-0.3, 0.7}, {0.0, 2.0}, {0.0, 0.0}}) {
      EXPECT_TRUE(computes({.m = m, .n = n, .k = 40, .alpha = alpha, .beta = beta, .data = data}));
    }
  }
}

TEST_P(Epilogue, EveryActivation) {
  for (int activation = LACUNA_ACTIVATION_RELU; activation <= LACUNA_ACTIVATION_TANH; ++activation) {
    for (const lacuna_type output : {LACUNA_F32, LACUNA_F16}) {
      for (const double alpha : {1.0, 50.0}) {  // where it bends, and far out on both sides
        Case product{.m = m, .n = n, .k = 40, .d_type = output, .alpha = alpha, .bias = Bias::per_row};
        product.activation = static_cast<lacuna_activation>(activation);
        product.p = 0.3;
        product.q = 1.7;
        EXPECT_TRUE(computes(product));
      }
    }
  }
}

// Fixed values, so that the library and the reference cannot drift together.
TEST_P(Epilogue, ActivationsHaveTheirKnownValues) {
  const std::vector<std::pair<lacuna_activation, Values>> known{
      {LACUNA_ACTIVATION_RELU, {0, 0.5, 1, 3}},
      {LACUNA_ACTIVATION_CLIPPED_RELU, {0, 0, 1, 2}},
      {LACUNA_ACTIVATION_LEAKY_RELU, {-0.5, 0.5, 1, 3}},
      {LACUNA_ACTIVATION_GELU_TANH, {-0.079404, 0.172857, 0.420596, 1.498181}},
      {LACUNA_ACTIVATION_GELU_ERF, {-0.158655, 0.345731, 0.841345, 2.995950}},
      {LACUNA_ACTIVATION_SILU, {-0.268941, 0.311230, 0.731059, 2.857722}},
      {LACUNA_ACTIVATION_ABS, {1, 0.5, 1, 3}},
      {LACUNA_ACTIVATION_SIGMOID, {0.268941, 0.622459, 0.731059, 0.952574}},
      {LACUNA_ACTIVATION_TANH, {-0.924234, 0.489837, 0.924234, 1.810297}}};
  for (const auto& [activation, values] : known) {
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.activation = activation;
    epilogue.p = 0.5;
    epilogue.q = 2;
    const Values found = finish({-1, 0.5, 1, 3}, LACUNA_F16, LACUNA_F32, epilogue);
    for (size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(found[i], values[i], 1e-5) << "activation " << activation;
  }
}

TEST_P(Epilogue, AParameterThatIsNotSetHasItsDefaultOrIsRefused) {
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  const auto with = [&](lacuna_activation activation) {
    epilogue.activation = activation;
    return finish({-1, 0.5, 7}, LACUNA_F16, LACUNA_F32, epilogue);
  };
  EXPECT_NEAR(with(LACUNA_ACTIVATION_GELU_TANH)[1], 0.345714, 1e-5);
  EXPECT_NEAR(with(LACUNA_ACTIVATION_TANH)[1], 0.462117, 1e-5);
  EXPECT_THROW(with(LACUNA_ACTIVATION_LEAKY_RELU), Error);
  EXPECT_STREQ(lacuna_last_error(), "epilogue.p is not set, but leaky ReLU needs its slope");
  EXPECT_THROW(with(LACUNA_ACTIVATION_CLIPPED_RELU), Error);
  EXPECT_STREQ(lacuna_last_error(), "epilogue.q is not set, but clipped ReLU needs its upper bound");
  epilogue.q = 6;
  EXPECT_EQ(with(LACUNA_ACTIVATION_CLIPPED_RELU), (Values{0, 0.5, 6}));
}

TEST_P(Epilogue, EverythingAtOnceForEveryOutputType) {
  for (const auto& [a, b] : input_pairs()) {
    if (a != b) continue;
    for (const lacuna_type output : output_types(a)) {
      Case product{.m = m, .n = 9, .k = 40, .a_type = a, .b_type = b, .d_type = output, .batch = batch};
      product.alpha = a == LACUNA_I8 ? 0.002 : 1.5;
      product.beta = -0.5;
      product.bias = Bias::per_row;
      product.row_scale = product.col_scale = product.scale_d = true;
      product.residual = Elementwise::separate;
      product.activation = is_complex_type(a) ? LACUNA_ACTIVATION_NONE : LACUNA_ACTIVATION_SILU;
      EXPECT_TRUE(computes(product));
    }
  }
}

TEST_P(Epilogue, EachViewHasItsOwnType) {
  for (const lacuna_type type : all_types) {
    if (is_complex_type(type)) continue;
    SCOPED_TRACE(lacuna_type_name(type));
    EXPECT_TRUE(computes_with(&lacuna_epilogue::bias, lacuna_per_row(nullptr, type, m)));
    EXPECT_TRUE(computes_with(&lacuna_epilogue::col_scale, lacuna_per_col(nullptr, type, n)));
    EXPECT_TRUE(computes_with(&lacuna_epilogue::scale_d, packed(type, m, n)));
    EXPECT_TRUE(computes_with(&lacuna_epilogue::residual, packed(type, m, n)));
    EXPECT_TRUE(computes_with(&lacuna_epilogue::c, lacuna_batched(packed(type, m, n), batch, m * n), 0.5));
  }
}

TEST_P(Epilogue, ViewsAreStridedBatchedAndBroadcast) {
  const lacuna_dense scalar = lacuna_scalar(nullptr, LACUNA_F32);
  const lacuna_dense rows = lacuna_strided(nullptr, LACUNA_F32, m, 1, 2, 0);
  const lacuna_dense cols = lacuna_strided(nullptr, LACUNA_F32, 1, n, 0, 3);
  const lacuna_dense matrix = lacuna_col_major(nullptr, LACUNA_F32, m, n, m + 1);
  const std::vector<std::pair<Field, std::vector<lacuna_dense>>> views{
      {&lacuna_epilogue::bias, {scalar, rows, cols, matrix}},
      {&lacuna_epilogue::c, {scalar, rows, cols, matrix}},
      {&lacuna_epilogue::row_scale, {scalar, rows, lacuna_transposed(rows)}},
      {&lacuna_epilogue::col_scale, {scalar, cols, lacuna_transposed(cols)}},
      {&lacuna_epilogue::device_alpha, {scalar}},
      {&lacuna_epilogue::device_beta, {scalar, rows}},
      {&lacuna_epilogue::scale_d, {scalar, rows, cols, matrix}},
      {&lacuna_epilogue::residual, {scalar, rows, cols, matrix}}};
  for (size_t field = 0; field < views.size(); ++field) {
    for (const lacuna_dense& layout : views[field].second) {
      SCOPED_TRACE(testing::Message() << "field " << field << ", " << layout.rows << " x " << layout.cols);
      EXPECT_TRUE(computes_with(views[field].first, layout, 0.5));
      EXPECT_TRUE(computes_with(views[field].first, lacuna_batched(layout, batch, 500), 0.5));
    }
  }
}

TEST_P(Epilogue, CMayBeD) {
  for (const Order order : {Order::row_major, Order::col_major}) {
    const HostOperands host(device, {.m = 16, .n = n, .k = unless_small(8192, 1024), .order = order, .beta = 2});
    const DeviceOperands operands(device, host);
    const lacuna_dense& d = operands.d.view();
    device.copy(d.data, host.extras.c.view.data, span_bytes(d));
    lacuna_epilogue epilogue = operands.extras.epilogue(host.product);
    epilogue.c = &d;
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, operands.a.get(), &operands.b.view, &d, &epilogue)));
    EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
  }
}

// K is long, so that a kernel may split it.
TEST_P(Epilogue, AGateAndAResidualMayBeD) {
  int turn = 0;
  for (const Format format : {Format::structured, Format::dense, Format::csr, Format::blocked_ell}) {
    for (const auto view : {&Case::gate, &Case::residual}) {
      Case product{.m = 16, .n = n, .k = unless_small(8192, 512), .format = format};
      product.order = ++turn % 3 == 0 ? Order::row_major : Order::col_major;
      product.activation = LACUNA_ACTIVATION_SILU;
      product.gate = product.residual = Elementwise::separate;
      product.*view = Elementwise::in_place;
      EXPECT_TRUE(computes(product));
    }
  }
}

TEST_P(Epilogue, TheGateFollowsTheActivationAndTheResidualTheGate) {
  const Matrix gate = upload(LACUNA_F16, 1, 3, {2, 3, -4});
  const Matrix residual = upload(LACUNA_F32, 1, 3, {-10, -20, 30});
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.activation = LACUNA_ACTIVATION_RELU;
  epilogue.scale_d = &gate.view;
  epilogue.residual = &residual.view;
  EXPECT_EQ(finish({-1, 2, 5}, LACUNA_F16, LACUNA_F32, epilogue), (Values{-10, -14, 10}));
}

TEST_P(Epilogue, AGateOrAResidualMustFitAndMustNotPartlyCoverD) {
  const HostOperands host(device, {.m = m, .n = n, .k = 8});
  const DeviceOperands operands(device, host);
  const lacuna_dense& d = operands.d.view();
  const lacuna_dense turned = lacuna_col_major(d.data, d.type, m, n, m);
  for (const auto& [field, name] : {std::pair<Field, const char*>{&lacuna_epilogue::scale_d, "scale_d"},
                                    {&lacuna_epilogue::residual, "residual"}}) {
    Arguments arguments = operands.arguments();
    arguments.epilogue.*field = &turned;
    EXPECT_TRUE(refused(operands.multiply(arguments), LACUNA_INVALID_VALUE, {name, "other strides"}));
    arguments.epilogue.*field = &operands.b.view;
    EXPECT_TRUE(refused(operands.multiply(arguments), LACUNA_INVALID_SIZE, {name}));
  }
  EXPECT_TRUE(operands.d.untouched());
}

TEST_P(Epilogue, WhatAZeroScalesIsNotRead) {
  const Matrix not_numbers = upload(LACUNA_F16, 2, 2, {nan, nan, nan, nan});
  const Matrix numbers = upload(LACUNA_F16, 2, 2, {1, 2, 3, 4});
  const Matrix zero = upload(LACUNA_F32, 1, 1, {0});
  for (const bool on_device : {false, true}) {
    SCOPED_TRACE(on_device ? "the zero is on the device" : "the zero is on the host");
    const Output d(device, packed(LACUNA_F32, 2, 2));
    lacuna_epilogue no_c = lacuna_default_epilogue();
    no_c.c = &not_numbers.view;
    no_c.device_beta = on_device ? &zero.view : nullptr;
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, compress(numbers.view).get(), &numbers.view, &d.view(), &no_c)));
    EXPECT_EQ(download(d), (Values{7, 10, 15, 22}));

    lacuna_epilogue no_product = lacuna_default_epilogue();
    no_product.alpha = on_device ? 1 : 0;
    no_product.device_alpha = on_device ? &zero.view : nullptr;
    no_product.beta = 2;
    no_product.c = &numbers.view;
    const Sparse a = compress(not_numbers.view);
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &not_numbers.view, &d.view(), &no_product)));
    EXPECT_EQ(download(d), (Values{2, 4, 6, 8}));
  }
}

TEST_P(Epilogue, IntegersRoundToNearestEvenAndSaturate) {
  const Values inputs{0.5, 1.5, 2.5, -2.5, -2.6, 127.4, 300, -128.6, 3e9, -3e9};
  EXPECT_EQ(finish(inputs, LACUNA_I8, LACUNA_I8, lacuna_default_epilogue()),
            (Values{0, 2, 2, -2, -3, 127, 127, -128, 127, -128}));
  EXPECT_EQ(finish(inputs, LACUNA_I8, LACUNA_I32, lacuna_default_epilogue()),
            (Values{0, 2, 2, -2, -3, 127, 300, -129, 2147483647, -2147483648.0}));
}

TEST_P(Epilogue, NarrowFloatsRoundToNearestEven) {
  for (const lacuna_type type : output_types(LACUNA_F8_E4M3)) {
    if (type == LACUNA_F32) continue;
    const double half_step = rounding_error(type).relative;
    const double half_least = type == LACUNA_BF16 ? 0 : rounding_error(type).absolute;  // f32 may flush bf16's
    const Values inputs{1 + half_step,
                        1 + 3 * half_step,
                        -1 - 1.01 * half_step,
                        half_least,
                        3 * half_least,
                        -0.5 * half_least,
                        largest_finite(type),
                        1e6,
                        -1e6,
                        nan};
    Values expected;
    for (const double input : inputs) expected.push_back(round_to(type, input));
    EXPECT_TRUE(same_values(finish(inputs, LACUNA_F8_E4M3, type, lacuna_default_epilogue()), expected))
        << lacuna_type_name(type);
  }
}

TEST_P(Epilogue, Int32KeepsSumsThatF32CannotHold) {
  const int64_t k = 4100;
  Values row(k);
  for (int64_t col = 0; col < k; col += 2) row[col] = 127;
  row[0] = 126;
  const Matrix b = upload(LACUNA_I8, k, 1, Values(k, 127));
  const Output d(device, packed(LACUNA_I32, 1, 1));
  ASSERT_TRUE(
      succeeds(lacuna_spmm(handle, compress(upload(LACUNA_I8, 1, k, row).view).get(), &b.view, &d.view(), nullptr)));
  EXPECT_EQ(download(d), Values{2050 * 127 * 127 - 127});  // odd, and above 2^24
}

LACUNA_TEST_ON_EACH_DEVICE(Epilogue);

}  // namespace
}  // namespace lacuna::clients
