// hipSPARSELt's descriptors, products and pruning.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "workflow.hpp"

namespace lacuna::clients::workflow {
namespace {

TEST_P(HipSparseLt, EitherOperandInEveryLayout) {
  for (int bits = 0; bits < 16; ++bits) {
    SCOPED_TRACE(bits);
    describe({.sparse_a = (bits & 1) != 0,
              .op_a = (bits & 2) != 0 ? transpose : plain,
              .op_b = (bits & 4) != 0 ? transpose : plain,
              .order = (bits & 8) != 0 ? HIPSPARSE_ORDER_ROW : HIPSPARSE_ORDER_COL});
    expect_product(&two, &three, scaled);
  }
}

TEST_P(HipSparseLt, BatchesWithABiasForEachItem) {
  const Values biases = small_integers(3 * (m + 2));
  const Matrix bias = upload(LACUNA_F32, 3, m + 2, biases);
  for (int bits = 0; bits < 4; ++bits) {
    SCOPED_TRACE(bits);
    describe({.sparse_a = (bits & 1) != 0, .batch = 3, .shared_weights = (bits & 2) != 0, .type = LACUNA_F8_E5M2_FNUZ});
    ASSERT_OK(set(HIPSPARSELT_MATMUL_BIAS_POINTER, bias.view.data));
    ASSERT_OK(set(HIPSPARSELT_MATMUL_BIAS_STRIDE, m + 2));
    expect_product(&two, &three, [&](const Element& at) { return scaled(at) + biases[at.item * (m + 2) + at.row]; });
  }
}

TEST_P(HipSparseLt, VectorsOfAlphaAndBetaAndATypedBias) {
  const std::array<Values, 3> vectors{small_integers(m), small_integers(m), small_integers(m)};
  const Matrix alpha = upload(LACUNA_F32, 1, m, vectors[0]);
  const Matrix beta = upload(LACUNA_F32, 1, m, vectors[1]);
  const Matrix bias = upload(LACUNA_F32, 1, m, vectors[2]);
  for (const bool sparse_a : {true, false}) {
    describe({.sparse_a = sparse_a, .batch = 2});
    EXPECT_EQ(get<hipDataType>(HIPSPARSELT_MATMUL_BIAS_TYPE), HIP_R_16F);
    ASSERT_OK(set(HIPSPARSELT_MATMUL_BIAS_TYPE, HIP_R_32F));
    ASSERT_OK(set(HIPSPARSELT_MATMUL_BIAS_POINTER, bias.view.data));
    ASSERT_OK(set(HIPSPARSELT_MATMUL_BETA_VECTOR_SCALING, 1));
    expect_product(alpha.view.data, beta.view.data, [&](const Element& at) {
      return vectors[0][at.row] * at.sum + vectors[1][at.row] * at.c + vectors[2][at.row];
    });
  }
}

TEST_P(HipSparseLt, Activations) {
  using Attribute = hipsparseLtMatmulDescAttribute_t;
  struct Activation {
    Attribute name;
    std::vector<std::pair<Attribute, float>> parameters;
    double (*of)(double);
  };
  const Activation activations[] = {
      {HIPSPARSELT_MATMUL_ACTIVATION_RELU, {}, [](double x) { return std::max(x, 0.0); }},
      {HIPSPARSELT_MATMUL_ACTIVATION_RELU,
       {{HIPSPARSELT_MATMUL_ACTIVATION_RELU_THRESHOLD, 0.5}, {HIPSPARSELT_MATMUL_ACTIVATION_RELU_UPPERBOUND, 1}},
       [](double x) { return x > 0.5 ? std::min(x, 1.0) : 0; }},
      {HIPSPARSELT_MATMUL_ACTIVATION_GELU,
       {{HIPSPARSELT_MATMUL_ACTIVATION_GELU_SCALING, 4}},
       [](double x) { return 2 * x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))); }},
      {HIPSPARSELT_MATMUL_ACTIVATION_ABS, {}, [](double x) { return std::abs(x); }},
      {HIPSPARSELT_MATMUL_ACTIVATION_LEAKYRELU,
       {{HIPSPARSELT_MATMUL_ACTIVATION_LEAKYRELU_ALPHA, 0.25}},
       [](double x) { return x > 0 ? x : x / 4; }},
      {HIPSPARSELT_MATMUL_ACTIVATION_SIGMOID, {}, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {HIPSPARSELT_MATMUL_ACTIVATION_TANH,
       {{HIPSPARSELT_MATMUL_ACTIVATION_TANH_ALPHA, 0.5}, {HIPSPARSELT_MATMUL_ACTIVATION_TANH_BETA, 3}},
       [](double x) { return 3 * std::tanh(x / 2); }}};
  const float eighth = 0.125;
  const float zero = 0;
  describe();
  for (const Activation& activation : activations) {
    SCOPED_TRACE(activation.name);
    ASSERT_OK(set(activation.name, 1));
    EXPECT_EQ(get<int>(activation.name), 1);
    for (const auto& [parameter, value] : activation.parameters) {
      ASSERT_OK(set(parameter, value));
      EXPECT_EQ(get<float>(parameter), value);
    }
    expect_product(&eighth, &zero, [&](const Element& at) { return activation.of(at.sum / 8); }, 1e-4);
  }
  EXPECT_EQ(get<int>(HIPSPARSELT_MATMUL_ACTIVATION_RELU), 0);
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_TANH, 0));
  expect_product(&two, &three, scaled);
}

// With alpha = 0 and beta = 1, C is the activation's argument.
TEST_P(HipSparseLt, ClippedReluIsNeverAboveItsBound) {
  const Values arguments{-infinity, -1e5, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 2, 1e5, infinity};
  const float zero = 0;
  const float one = 1;
  n = 1;
  for (const lacuna_type d_type : {LACUNA_F32, LACUNA_F16}) {
    describe({.sparse_a = d_type == LACUNA_F32, .order = HIPSPARSE_ORDER_ROW, .d_type = d_type});
    c.matrix = upload(c.matrix.view, arguments);
    ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU, 1));
    for (const double threshold : unless_small(Values{-infinity, -2, -1, 0, 1, infinity, nan}, {-infinity, -2, 0})) {
      for (const double bound : unless_small(Values{-infinity, -7e4, -1, 0, 1, infinity, nan}, {-1, 1})) {
        ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU_THRESHOLD, static_cast<float>(threshold)));
        ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU_UPPERBOUND, static_cast<float>(bound)));
        plan_and_compress();
        ASSERT_OK(run(hipsparseLtMatmul, &zero, &one, d));
        Values expected;
        for (const double x : arguments) expected.push_back(round_to(d_type, std::min(x > threshold ? x : 0, bound)));
        EXPECT_TRUE(same_values(download(d.matrix.view), expected)) << "above " << threshold << ", up to " << bound;
      }
    }
  }
}

TEST_P(HipSparseLt, ANegativeBoundClipsABatchInPlace) {
  describe({.batch = 2, .type = LACUNA_I8});
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU, 1));
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU_THRESHOLD, -20.0F));
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU_UPPERBOUND, -4.0F));
  plan_and_compress();
  ASSERT_OK(run(hipsparseLtMatmul, &two, &three, c));
  expect_result(c, [](const Element& at) { return scaled(at) > -20 ? std::min(scaled(at), -4.0) : -4; });
}

// C serves as the gate too, so that the formula knows its values.
TEST_P(HipSparseLt, AGateScalesEachResultAndIsAddedToIt) {
  const Values alphas(m, 2);
  const Values betas(m, 3);
  const Matrix alpha = upload(LACUNA_F32, 1, m, alphas);
  const Matrix beta = upload(LACUNA_F32, 1, m, betas);
  for (Setting layout : every_layout()) {
    layout.batch = 2;
    describe(layout);
    ASSERT_OK(set(HIPSPARSELT_MATMUL_GATE_RESIDUAL_MAT_POINTER, c.matrix.view.data));
    ASSERT_OK(layout.op_a == plain
                  ? set<void*>(HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC, &c.descriptor)
                  : hipsparseLtMatmulDescSetAttribute(&context, &matmul, HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC,
                                                      &c.descriptor, sizeof(void*)));
    const auto gated = [](const Element& at) { return at.c * scaled(at) + at.c; };
    expect_product(&two, &three, gated);
    ASSERT_OK(set(HIPSPARSELT_MATMUL_BETA_VECTOR_SCALING, 1));
    expect_product(alpha.view.data, beta.view.data, gated);
  }
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU, 1));
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU_THRESHOLD, -20.0F));
  ASSERT_OK(set(HIPSPARSELT_MATMUL_ACTIVATION_RELU_UPPERBOUND, -4.0F));
  const auto clipped = [](const Element& at) { return scaled(at) > -20 ? std::min(scaled(at), -4.0) : -4; };
  expect_product(alpha.view.data, beta.view.data, [&](const Element& at) { return at.c * clipped(at) + at.c; });
  ASSERT_OK(set<void*>(HIPSPARSELT_MATMUL_GATE_RESIDUAL_MAT_POINTER, nullptr));
  expect_product(alpha.view.data, beta.view.data, clipped);
}

TEST_P(HipSparseLt, RefusesAGateThatDoesNotFitD) {
  constexpr auto invalid = HIPSPARSE_STATUS_INVALID_VALUE;
  const auto plan_again = [&] { return hipsparseLtMatmulPlanInit(&context, &plan, &matmul, &selection); };
  describe();
  make_plan();
  ASSERT_OK(set(HIPSPARSELT_MATMUL_GATE_RESIDUAL_MAT_POINTER, b.matrix.view.data));
  expect_refusal(plan_again(), invalid, "the gate has a pointer, but no descriptor");
  expect_refusal(set<void*>(HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC, &a.descriptor), invalid, "the gate must be dense");
  expect_refusal(set<void*>(HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC, nullptr), invalid, "descriptor is NULL");
  ASSERT_OK(set<void*>(HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC, &b.descriptor));
  ASSERT_OK(set(HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC,
                get<hipsparseLtMatDescriptor_t>(HIPSPARSELT_MATMUL_GATE_RESIDUAL_DESC)));
  expect_refusal(plan_again(), invalid, "the gate is 26 x 7, but must be 13 x 7");
}

TEST_P(HipSparseLt, SearchNeverChangesC) {
  describe();
  plan_and_compress();
  ASSERT_OK(run(hipsparseLtMatmulSearch, &two, &three, d));
  expect_result(d, scaled);
  ASSERT_OK(run(hipsparseLtMatmulSearch, &two, &three, c));
  ASSERT_OK(run(hipsparseLtMatmul, &two, &three, c));
  expect_result(c, scaled);
}

TEST_P(HipSparseLt, APlanOutlivesItsDescriptors) {
  describe();
  plan_and_compress();
  for (const Operand* operand : {&a, &b, &c, &d}) ASSERT_OK(hipsparseLtMatDescriptorDestroy(&operand->descriptor));
  ASSERT_OK(hipsparseLtMatmulAlgSelectionDestroy(&selection));
  matmul = {};
  ASSERT_OK(run(hipsparseLtMatmul, &two, &three, d));
  expect_result(d, scaled);
}

TEST_P(HipSparseLt, PrunesChecksAndCompressesAlongK) {
  m = n = 1;
  k = 8;
  const Matrix verdict = upload(LACUNA_I32, 1, 1, {-1});
  auto* const is_bad = static_cast<int*>(verdict.view.data);
  for (const bool sparse_a : {true, false}) {
    describe({.sparse_a = sparse_a, .type = LACUNA_I8});
    const auto* matrix = &sparse().descriptor;
    sparse().matrix = upload(sparse().matrix.view, {5, 1, -2, 7, 1, 2, -3, 0});
    void* const data = sparse().matrix.view.data;
    ASSERT_OK(hipsparseLtSpMMAPruneCheck(&context, &matmul, data, is_bad, nullptr));
    EXPECT_EQ(download(verdict.view), Values{1});
    ASSERT_OK(
        hipsparseLtSpMMAPrune2(&context, matrix, sparse_a, plain, data, data, HIPSPARSELT_PRUNE_SPMMA_STRIP, nullptr));
    EXPECT_EQ(download(sparse().matrix.view), (Values{5, 0, 0, 7, 0, 2, -3, 0}));
    ASSERT_OK(hipsparseLtSpMMAPruneCheck2(&context, matrix, sparse_a, plain, data, is_bad, nullptr));
    EXPECT_EQ(download(verdict.view), Values{0});
    plan_and_compress();
    EXPECT_EQ(download_bytes(compressed.get(), compressed_bytes), (std::vector<uint8_t>{5, 7, 2, 0xFD, 0x9C}));
  }
}

// The strip rule would keep the first two columns of every row.
TEST_P(HipSparseLt, PrunesTiles) {
  m = k = 4;
  describe();
  const Matrix dense = upload(a.matrix.view, {9, 9, 1, 1, 9, 9, 1, 1, 3, 3, 2, 2, 3, 3, 2, 2});
  ASSERT_OK(hipsparseLtSpMMAPrune(&context, &matmul, dense.view.data, a.matrix.view.data, HIPSPARSELT_PRUNE_SPMMA_TILE,
                                  nullptr));
  EXPECT_EQ(download(a.matrix.view), (Values{9, 9, 0, 0, 9, 9, 0, 0, 0, 0, 2, 2, 0, 0, 2, 2}));
}

TEST_P(HipSparseLt, NamesItsVersionAndDevice) {
  int version = 0;
  int patch = 0;
  ASSERT_OK(hipsparseLtGetVersion(&context, &version));
  ASSERT_OK(hipsparseLtGetProperty(HIP_LIBRARY_PATCH_LEVEL, &patch));
  EXPECT_EQ(version, 209);
  EXPECT_EQ(patch, 9);
  EXPECT_EQ(patch, hipsparseltVersionPatch);
  std::array<char, 64> revision{};
  ASSERT_OK(hipsparseLtGetGitRevision(context, revision.data()));
  EXPECT_STREQ(revision.data(), lacuna_version());
  char* name = nullptr;
  ASSERT_OK(hipsparseLtGetArchName(&name));
  EXPECT_STREQ(name, device.info().architecture);
  std::free(name);
}

TEST_P(HipSparseLt, RefusesBadDescriptions) {
  constexpr auto invalid = HIPSPARSE_STATUS_INVALID_VALUE;
  constexpr auto unsupported = HIPSPARSE_STATUS_NOT_SUPPORTED;
  describe();
  const hipsparseLtHandle_t blank;
  const auto describe_b = [&](const hipsparseLtHandle_t* with, int64_t rows, int64_t ld, int type) {
    return hipsparseLtDenseDescriptorInit(with, &b.descriptor, rows, n, ld, 16, static_cast<hipDataType>(type),
                                          HIPSPARSE_ORDER_COL);
  };
  expect_refusal(describe_b(nullptr, k, k, HIP_R_16F), invalid, "handle is NULL");
  expect_refusal(describe_b(&blank, k, k, HIP_R_16F), invalid, "handle was never initialised");
  expect_refusal(describe_b(&context, k, 25, HIP_R_16F), invalid, "ld is 25, but the matrix has 26 rows");
  expect_refusal(describe_b(&context, -1, k, HIP_R_16F), invalid, "negative");
  expect_refusal(describe_b(&context, k, INT64_MAX, HIP_R_16F), invalid, "too large");
  expect_refusal(describe_b(&context, k, k, 33), unsupported, "data type 33");
  expect_refusal(set(HIPSPARSELT_MATMUL_BIAS_STRIDE, 1), invalid, "data has 4 bytes, but the attribute has 8");
  expect_refusal(set(HIPSPARSELT_MATMUL_BIAS_STRIDE, int64_t{-1}), invalid, "bias stride is -1");
  expect_refusal(set(static_cast<hipsparseLtMatmulDescAttribute_t>(20), 1), unsupported, "attribute 20");
  expect_refusal(describe_matmul(a, a), unsupported, "exactly one of A and B");
  expect_product(&two, &three, scaled);  // no refusal has changed anything

  ASSERT_OK(describe_b(&context, 25, k, HIP_R_16F));
  expect_refusal(describe_matmul(a, b), invalid, "op(B) is 25 x 7, but must be 26 x 7");
  ASSERT_OK(describe_b(&context, k, k, HIP_R_8I));
  expect_refusal(describe_matmul(a, b), unsupported, "i8");
}

TEST_P(HipSparseLt, RefusesBadPlansAndProducts) {
  constexpr auto invalid = HIPSPARSE_STATUS_INVALID_VALUE;
  describe({.batch = 2});
  plan_and_compress();
  expect_refusal(run(hipsparseLtMatmul, nullptr, &three, d), invalid, "alpha is NULL");
  expect_refusal(run(hipsparseLtMatmul, &two, &three, {}), invalid, "NULL");
  ASSERT_OK(hipsparseLtMatmulPlanDestroy(&plan));
  expect_refusal(run(hipsparseLtMatmul, &two, &three, d), invalid, "plan was never initialised, or has been destroyed");
  EXPECT_TRUE(same_values(download(d.matrix.view), d.values));

  int32_t count = 0;
  ASSERT_OK(hipsparseLtMatDescGetAttribute(&context, &b.descriptor, HIPSPARSELT_MAT_NUM_BATCHES, &count, 4));
  ++count;
  ASSERT_OK(hipsparseLtMatDescSetAttribute(&context, &b.descriptor, HIPSPARSELT_MAT_NUM_BATCHES, &count, 4));
  expect_refusal(hipsparseLtMatmulPlanInit(&context, &plan, &matmul, &selection), invalid, "batch count is 3");
}

LACUNA_TEST_ON_EACH_DEVICE(HipSparseLt);

}  // namespace
}  // namespace lacuna::clients::workflow
