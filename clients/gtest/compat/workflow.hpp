// hipSPARSELt's documented workflow, as a fixture: describe, plan, compress, multiply.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "drop_in.hpp"

// The fixture's names are too common for the namespace that all tests share.
namespace lacuna::clients::workflow {

inline constexpr hipsparseOperation_t plain = HIPSPARSE_OPERATION_NON_TRANSPOSE;
inline constexpr hipsparseOperation_t transpose = HIPSPARSE_OPERATION_TRANSPOSE;

struct Setting {
  bool sparse_a = true;
  hipsparseOperation_t op_a = plain;
  hipsparseOperation_t op_b = plain;
  hipsparseOrder_t order = HIPSPARSE_ORDER_COL;
  int32_t batch = 1;
  bool shared_weights = false;  // by a batch stride of 0
  lacuna_type type = LACUNA_F16;
  lacuna_type d_type = LACUNA_F32;
};

// Either operand, in each transposition and order.
inline std::vector<Setting> every_layout() {
  std::vector<Setting> layouts;
  for (const bool sparse_a : {true, false}) {
    for (const hipsparseOperation_t op : {plain, transpose}) {
      for (const hipsparseOrder_t order : {HIPSPARSE_ORDER_COL, HIPSPARSE_ORDER_ROW}) {
        layouts.push_back({.sparse_a = sparse_a, .op_a = op, .op_b = op, .order = order});
      }
    }
  }
  return layouts;
}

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
    has_context = true;
  }

  void TearDown() override {
    if (!has_context) return;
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
    place(d, setting.d_type, m, n, plain);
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

  // It also allocates a buffer of garbage for the compressed matrix.
  void make_plan() {
    ASSERT_OK(hipsparseLtMatmulAlgSelectionInit(&context, &selection, &matmul, HIPSPARSELT_MATMUL_ALG_DEFAULT));
    ASSERT_OK(hipsparseLtMatmulPlanInit(&context, &plan, &matmul, &selection));
    size_t scratch_bytes = 0;
    ASSERT_OK(hipsparseLtSpMMACompressedSize(&context, &plan, &compressed_bytes, &scratch_bytes));
    compressed = garbage(compressed_bytes);
  }

  hipsparseStatus_t compress_on(hipStream_t stream) {
    return hipsparseLtSpMMACompress(&context, &plan, sparse().matrix.view.data, compressed.get(), nullptr, stream);
  }

  void plan_and_compress() {
    make_plan();
    ASSERT_OK(compress_on(nullptr));
  }

  template <class Call>
  hipsparseStatus_t run(Call* call, const void* alpha, const void* beta, const Operand& result) {
    return call(&context, &plan, alpha, setting.sparse_a ? compressed.get() : a.matrix.view.data,
                setting.sparse_a ? b.matrix.view.data : compressed.get(), beta, c.matrix.view.data,
                result.matrix.view.data, workspace.get(), nullptr, 0);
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
  bool has_context = false;
  hipsparseLtMatmulDescriptor_t matmul{};
  hipsparseLtMatmulAlgSelection_t selection{};
  hipsparseLtMatmulPlan_t plan{};
  Buffer compressed;
  Buffer workspace;
  size_t compressed_bytes = 0;
};

inline double scaled(const Element& element) { return 2 * element.sum + 3 * element.c; }

}  // namespace lacuna::clients::workflow
