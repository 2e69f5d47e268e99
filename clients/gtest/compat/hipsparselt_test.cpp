// hipSPARSELt's documented workflow: describe, plan, prune, compress, multiply.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numbers>

#include "drop_in.hpp"

namespace lacuna::clients {
namespace {

constexpr hipsparseOperation_t plain = HIPSPARSE_OPERATION_NON_TRANSPOSE;
constexpr hipsparseOperation_t transpose = HIPSPARSE_OPERATION_TRANSPOSE;

struct Setting {
  bool sparse_a = true;
  hipsparseOperation_t op_a = plain;
  hipsparseOperation_t op_b = plain;
  hipsparseOrder_t order = HIPSPARSE_ORDER_COL;
  int32_t batch = 1;
  bool shared_weights = false;  // by a batch stride of 0
  lacuna_type type = LACUNA_F16;
};

struct Operand {
  Values values;  // of op(matrix), row by row
  Matrix matrix;
  hipsparseLtMatDescriptor_t descriptor;
};

struct Element {
  int64_t item;
  int64_t row;
  double sum;
  double c;
};
using Formula = std::function<double(const Element&)>;

class HipSparseLt : public DropInTest {
 protected:
  void SetUp() override {
    DropInTest::SetUp();
    if (IsSkipped()) return;
    hipsparseLtInitialize();
    ASSERT_OK(hipsparseLtInit(&context));
  }

  void TearDown() override {
    if (IsSkipped()) return;
    ASSERT_OK(hipsparseLtDestroy(&context));
    DropInTest::TearDown();
  }

  static const char* last_error() { return lacuna_hipsparselt_last_error(); }

  // Its leading dimension and its batch stride are padded.
  void place(Operand& operand, lacuna_type type, int64_t rows, int64_t cols, hipsparseOperation_t op) {
    const bool structured = &operand == &sparse();
    const int64_t items = operand.values.size() / (rows * cols);
    if (op == transpose) std::swap(rows, cols);
    const bool by_rows = setting.order == HIPSPARSE_ORDER_ROW;
    const int64_t ld = (by_rows ? cols : rows) + 3;
    const int64_t stride = items < setting.batch ? 0 : ld * (by_rows ? rows : cols) + 5;
    const lacuna_dense stored = (by_rows ? lacuna_row_major : lacuna_col_major)(nullptr, type, rows, cols, ld);
    operand.matrix =
        upload(lacuna_batched(op == transpose ? lacuna_transposed(stored) : stored, items, stride), operand.values);
    auto* const matrix = &operand.descriptor;
    ASSERT_OK(structured ? hipsparseLtStructuredDescriptorInit(&context, matrix, rows, cols, ld, 16, hip_type(type),
                                                               setting.order, HIPSPARSELT_SPARSITY_50_PERCENT)
                         : hipsparseLtDenseDescriptorInit(&context, matrix, rows, cols, ld, 16, hip_type(type),
                                                          setting.order));
    ASSERT_OK(hipsparseLtMatDescSetAttribute(&context, matrix, HIPSPARSELT_MAT_NUM_BATCHES, &setting.batch, 4));
    ASSERT_OK(hipsparseLtMatDescSetAttribute(&context, matrix, HIPSPARSELT_MAT_BATCH_STRIDE, &stride, 8));
  }

  // 2:4 down each column.
  Values pruned_b(int64_t items) {
    const Values turned = pruned_integers(items * n, k);
    Values values;
    for (int64_t i = 0; i < items * k * n; ++i) values.push_back(turned[(i / (k * n) * n + i % n) * k + i / n % k]);
    return values;
  }

  void describe(const Setting& chosen = {}) {
    setting = chosen;
    const int64_t weights = setting.shared_weights ? 1 : setting.batch;
    a.values = setting.sparse_a ? pruned_integers(weights * m, k) : small_integers(setting.batch * m * k);
    b.values = setting.sparse_a ? small_integers(setting.batch * k * n) : pruned_b(weights);
    c.values = small_integers(setting.batch * m * n);
    d.values = Values(setting.batch * m * n, nan);
    place(a, setting.type, m, k, setting.op_a);
    place(b, setting.type, k, n, setting.op_b);
    place(c, LACUNA_F32, m, n, plain);
    place(d, LACUNA_F32, m, n, plain);
    ASSERT_OK(describe_matmul(a, b));
  }

  hipsparseStatus_t describe_matmul(const Operand& left, const Operand& right) {
    return hipsparseLtMatmulDescriptorInit(&context, &matmul, setting.op_a, setting.op_b, &left.descriptor,
                                           &right.descriptor, &c.descriptor, &d.descriptor, HIPSPARSELT_COMPUTE_32F);
  }

  template <class T>
  hipsparseStatus_t set(hipsparseLtMatmulDescAttribute_t attribute, T value) {
    return hipsparseLtMatmulDescSetAttribute(&context, &matmul, attribute, static_cast<void*>(&value), sizeof value);
  }

  template <class T>
  T get(hipsparseLtMatmulDescAttribute_t attribute) {
    T value{};
    EXPECT_EQ(hipsparseLtMatmulDescGetAttribute(&context, &matmul, attribute, &value, sizeof value), 0);
    return value;
  }

  void plan_and_compress() {
    ASSERT_OK(hipsparseLtMatmulAlgSelectionInit(&context, &selection, &matmul, HIPSPARSELT_MATMUL_ALG_DEFAULT));
    ASSERT_OK(hipsparseLtMatmulPlanInit(&context, &plan, &matmul, &selection));
    size_t scratch_bytes = 0;
    ASSERT_OK(hipsparseLtSpMMACompressedSize(&context, &plan, &compressed_bytes, &scratch_bytes));
    compressed = garbage(compressed_bytes);
    ASSERT_OK(hipsparseLtSpMMACompress(&context, &plan, sparse().matrix.view.data, compressed.get(), nullptr, nullptr));
  }

  template <class Call>
  hipsparseStatus_t run(Call* call, const void* alpha, const void* beta, const Operand& result) {
    return call(&context, &plan, alpha, setting.sparse_a ? compressed.get() : a.matrix.view.data,
                setting.sparse_a ? b.matrix.view.data : compressed.get(), beta, c.matrix.view.data,
                result.matrix.view.data, nullptr, nullptr, 0);
  }

  void expect_result(const Operand& result, const Formula& formula, double tolerance = 0) {
    const Values found = download(result.matrix.view);
    for (int64_t i = 0; i < setting.batch * m * n; ++i) {
      const int64_t item = i / (m * n);
      const int64_t row = i / n % m;
      const double sum = dot(&a.values[(item * m + row) * k % a.values.size()],
                             &b.values[(item * k * n + i % n) % b.values.size()], k, n);
      ASSERT_NEAR(found[i], formula({item, row, sum, c.values[i]}), tolerance) << "element " << i;
    }
  }

  void expect_product(const void* alpha, const void* beta, const Formula& formula, double tolerance = 0) {
    plan_and_compress();
    ASSERT_OK(run(hipsparseLtMatmul, alpha, beta, d));
    expect_result(d, formula, tolerance);
  }

  static void expect_refusal(hipsparseStatus_t status, hipsparseStatus_t expected, std::string_view cause) {
    EXPECT_EQ(status, expected) << cause;
    EXPECT_NE(std::string_view(last_error()).find(cause), std::string_view::npos) << last_error();
  }

  Operand& sparse() { return setting.sparse_a ? a : b; }

  // hipSPARSELt takes none of these sizes.
  int64_t m = 13;
  int64_t n = 7;
  int64_t k = 26;
  const float two = 2;
  const float three = 3;
  Setting setting;
  Operand a, b, c, d;
  hipsparseLtHandle_t context{};
  hipsparseLtMatmulDescriptor_t matmul{};
  hipsparseLtMatmulAlgSelection_t selection{};
  hipsparseLtMatmulPlan_t plan{};
  Buffer compressed;
  size_t compressed_bytes = 0;
};

double scaled(const Element& element) { return 2 * element.sum + 3 * element.c; }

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
  int minor = 0;
  ASSERT_OK(hipsparseLtGetVersion(&context, &version));
  ASSERT_OK(hipsparseLtGetProperty(HIP_LIBRARY_MINOR_VERSION, &minor));
  EXPECT_EQ(version / 100 % 1000, hipsparseltVersionMinor);
  EXPECT_EQ(minor, hipsparseltVersionMinor);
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
  const hipsparseLtHandle_t blank{};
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
  expect_refusal(set(HIPSPARSELT_MATMUL_GATE_RESIDUAL_MAT_POINTER, c.matrix.view.data), unsupported, "attribute 18");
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
}  // namespace lacuna::clients
