// The calls that PyTorch's _cslt_compress and _cslt_sparse_mm make, under the names of both libraries.
#include <array>
#include <functional>
#include <thread>
#include <utility>

#include "drop_in.hpp"

// clang-format off
#define PYTORCH_CALLS(X) \
  X(Init) X(Destroy) X(GetVersion) X(StructuredDescriptorInit) X(DenseDescriptorInit) X(MatDescriptorDestroy) \
  X(SpMMACompressedSize2) X(SpMMACompress2) X(MatmulDescriptorInit) X(MatmulDescSetAttribute) \
  X(MatmulAlgSelectionInit) X(MatmulAlgSetAttribute) X(MatmulAlgGetAttribute) X(MatmulPlanInit) \
  X(MatmulPlanDestroy) X(MatmulGetWorkspace) X(Matmul) X(MatmulSearch)
// clang-format on

// cuSPARSELt's calls take the same bytes in the same places.
extern "C" {
#define DECLARE(name) decltype(hipsparseLt##name) cusparseLt##name;
PYTORCH_CALLS(DECLARE)
const char* lacuna_cusparselt_last_error();
const char* cusparseLtGetErrorName(int status);
}

namespace lacuna::clients {
namespace {

struct Library {
#define MEMBER(name) decltype(&hipsparseLt##name) name;  // NOLINT(bugprone-macro-parentheses)
  PYTORCH_CALLS(MEMBER)
  const char* (*last_error)();
  int compute_32i;
};

#define FROM_HIP(name) hipsparseLt##name,
#define FROM_CUDA(name) cusparseLt##name,
constexpr Library hipsparselt{PYTORCH_CALLS(FROM_HIP) lacuna_hipsparselt_last_error, HIPSPARSELT_COMPUTE_32I};
constexpr Library cusparselt{PYTORCH_CALLS(FROM_CUDA) lacuna_cusparselt_last_error, 0};

struct Types {
  lacuna_type input;
  lacuna_type c;
  lacuna_type d;
};
constexpr Types halves{LACUNA_F16, LACUNA_F16, LACUNA_F16};

// The arguments of _cslt_sparse_mm.
struct Layer {
  Types types;
  const void* compressed;
  size_t compressed_bytes;
  lacuna_dense x;
  lacuna_dense y;
  const void* bias = nullptr;
  const void* alphas = nullptr;
  bool search = false;
  hipStream_t stream = nullptr;
  void* workspace = nullptr;
  std::vector<std::pair<int, const void*>> scales{};  // by the attribute of the mode
};

template <const Library& api>
class Caller : public DropInTest {
 protected:
  void SetUp() override {
    DropInTest::SetUp();
    if (IsSkipped()) return;
    ASSERT_OK(api.Init(&context));
    has_context = true;
  }

  void TearDown() override {
    if (!has_context) return;
    ASSERT_OK(api.Destroy(&context));
    DropInTest::TearDown();
  }

  static const char* last_error() { return api.last_error(); }

  void describe_weights(hipsparseLtMatDescriptor_t& matrix, lacuna_type type, int64_t rows) {
    ASSERT_OK(api.StructuredDescriptorInit(&context, &matrix, rows, k, k, 16, hip_type(type), HIPSPARSE_ORDER_ROW,
                                           HIPSPARSELT_SPARSITY_50_PERCENT));
  }

  void describe(hipsparseLtMatDescriptor_t& matrix, const lacuna_dense& view, lacuna_type type) {
    const bool by_rows = view.col_stride == 1;
    ASSERT_OK(api.DenseDescriptorInit(&context, &matrix, view.rows, view.cols, by_rows ? view.cols : view.rows, 16,
                                      hip_type(type), by_rows ? HIPSPARSE_ORDER_ROW : HIPSPARSE_ORDER_COL));
  }

  // Without a plan. Only a clone of the buffer survives.
  void compress_weights(lacuna_type type) {
    const Matrix dense = upload(type, m, k, weights);
    hipsparseLtMatDescriptor_t matrix;
    describe_weights(matrix, type, m);
    size_t scratch_bytes = 1;
    ASSERT_OK(api.SpMMACompressedSize2(&context, &matrix, &compressed_bytes, &scratch_bytes));
    const Buffer first = garbage(compressed_bytes);
    ASSERT_OK(api.SpMMACompress2(&context, &matrix, 1, HIPSPARSE_OPERATION_NON_TRANSPOSE, dense.view.data, first.get(),
                                 garbage(scratch_bytes).get(), nullptr));
    compressed = garbage(compressed_bytes);
    device.copy(compressed.get(), first.get(), compressed_bytes);
    device.fill(first.get(), std::byte{0xFF}, compressed_bytes);
  }

  template <class T>
  void set(hipsparseLtMatmulDescriptor_t& matmul, int attribute, T value) {
    ASSERT_OK(api.MatmulDescSetAttribute(&context, &matmul, static_cast<hipsparseLtMatmulDescAttribute_t>(attribute),
                                         static_cast<const void*>(&value), sizeof value));
  }

  // Everything is built anew, M comes from the buffer's size, and C is D even where their types differ.
  void multiply(Layer layer) {
    const int64_t bytes = element_bytes(layer.types.input);
    hipsparseLtMatDescriptor_t a, b, c, d;
    describe_weights(a, layer.types.input, layer.compressed_bytes / bytes * 16 / (bytes == 1 ? 10 : 9) / k);
    const bool contiguous = layer.x.col_stride == 1;
    describe(b, contiguous ? layer.x : lacuna_transposed(layer.x), layer.types.input);
    describe(c, layer.y, layer.types.c);
    describe(d, layer.y, layer.types.d);

    hipsparseLtMatmulDescriptor_t matmul;
    const int compute = layer.types.input == LACUNA_I8 ? api.compute_32i : HIPSPARSELT_COMPUTE_32F;
    ASSERT_OK(api.MatmulDescriptorInit(&context, &matmul, HIPSPARSE_OPERATION_NON_TRANSPOSE,
                                       contiguous ? HIPSPARSE_OPERATION_NON_TRANSPOSE : HIPSPARSE_OPERATION_TRANSPOSE,
                                       &a, &b, &c, &d, static_cast<hipsparseLtComputetype_t>(compute)));
    if (layer.bias != nullptr) set(matmul, HIPSPARSELT_MATMUL_BIAS_POINTER, layer.bias);

    hipsparseLtMatmulAlgSelection_t selection;
    int config = 3;  // as the vendor's search may once have found
    ASSERT_OK(api.MatmulAlgSelectionInit(&context, &selection, &matmul, HIPSPARSELT_MATMUL_ALG_DEFAULT));
    ASSERT_OK(api.MatmulAlgSetAttribute(&context, &selection, HIPSPARSELT_MATMUL_ALG_CONFIG_ID, &config, 4));
    if (layer.alphas != nullptr) set(matmul, HIPSPARSELT_MATMUL_ALPHA_VECTOR_SCALING, 1);
    for (const auto& [mode, scale] : layer.scales) {
      set(matmul, mode, 1);
      set(matmul, mode + 5, scale);
    }

    hipsparseLtMatmulPlan_t plan;
    size_t workspace_bytes = 0;
    ASSERT_OK(api.MatmulPlanInit(&context, &plan, &matmul, &selection));
    ASSERT_OK(api.MatmulGetWorkspace(&context, &plan, &workspace_bytes));
    ASSERT_LE(workspace_bytes, workspace_limit);
    const float one = 1;
    const float zero = 0;
    const auto call = [&](auto* function) {
      return function(&context, &plan, layer.alphas != nullptr ? layer.alphas : &one, layer.compressed, layer.x.data,
                      &zero, layer.y.data, layer.y.data, layer.workspace, &layer.stream, 1);
    };
    ASSERT_OK(layer.search ? call(api.MatmulSearch) : call(api.Matmul));
    ASSERT_OK(api.MatmulAlgGetAttribute(&context, &selection, HIPSPARSELT_MATMUL_ALG_CONFIG_ID, &config, 4));
    EXPECT_EQ(config, 3);
    for (const auto* matrix : {&a, &b, &d}) ASSERT_OK(api.MatDescriptorDestroy(matrix));
    ASSERT_OK(api.MatmulPlanDestroy(&plan));
  }

  Layer layer_of(Types types, const Matrix& x, const Matrix& y) {
    if (!workspace) workspace = new_workspace();
    return {.types = types,
            .compressed = compressed.get(),
            .compressed_bytes = compressed_bytes,
            .x = x.view,
            .y = y.view,
            .workspace = workspace.get()};
  }

  Buffer new_workspace() { return garbage(device.is_host() ? 0 : workspace_limit); }

  Values expected(lacuna_type type, const std::function<double(int64_t row, double sum)>& epilogue) const {
    Values values;
    for (int64_t row = 0; row < m; ++row) {
      for (int64_t col = 0; col < n; ++col) {
        values.push_back(round_to(type, epilogue(row, dot(&weights[row * k], &inputs[col], k, n))));
      }
    }
    return values;
  }

  // linear() passes the transposes of its input and of its result.
  void check_layer(Types types, lacuna_type bias_type) {
    SCOPED_TRACE(testing::Message() << lacuna_type_name(types.input) << " to " << lacuna_type_name(types.d));
    compress_weights(types.input);
    const Values biases = small_integers(m);
    const Values alphas = small_integers(m);
    const Matrix bias = upload(bias_type, 1, m, biases);
    const Matrix alpha = upload(LACUNA_F32, 1, m, alphas);
    for (const bool linear : {false, true}) {
      const auto layout = [&](lacuna_type type, int64_t rows) {
        return linear ? lacuna_col_major(nullptr, type, rows, n, rows) : packed(type, rows, n);
      };
      const Matrix x = upload(layout(types.input, k), inputs);
      const Matrix y = upload(layout(types.d, m), Values(m * n, 1));
      Layer layer = layer_of(types, x, y);
      layer.bias = bias.view.data;
      if (!linear) layer.alphas = alpha.view.data;
      multiply(layer);
      EXPECT_TRUE(same_values(download(y.view), expected(types.d, [&](int64_t row, double sum) {
                                return (linear ? 1 : alphas[row]) * sum + biases[row];
                              })));
    }
  }

  static constexpr size_t workspace_limit = 32 << 20;
  const int64_t m = 32;
  const int64_t n = 8;
  const int64_t k = unless_small(2048, 64);  // long enough to be split, which takes the workspace
  const Values weights = pruned_integers(m, k);
  const Values inputs = small_integers(k * n);
  hipsparseLtHandle_t context{};
  bool has_context = false;
  Buffer compressed;
  size_t compressed_bytes = 0;
  Buffer workspace;
};

using PyTorchOnRocm = Caller<hipsparselt>;
using PyTorchOnCuda = Caller<cusparselt>;

TEST_P(PyTorchOnRocm, LayersInEachType) {
  check_layer(halves, LACUNA_F16);
  check_layer({LACUNA_BF16, LACUNA_BF16, LACUNA_BF16}, LACUNA_BF16);
  for (const lacuna_type d : {LACUNA_I8, LACUNA_F16}) check_layer({LACUNA_I8, d, d}, LACUNA_F32);
  check_layer({LACUNA_F8_E4M3, LACUNA_F32, LACUNA_F32}, LACUNA_F32);
}

// Here the bias has C's type, or is f32 beside integers.
TEST_P(PyTorchOnCuda, LayersInEachType) {
  check_layer(halves, LACUNA_F16);
  check_layer({LACUNA_I8, LACUNA_I32, LACUNA_I32}, LACUNA_F32);
  check_layer({LACUNA_I8, LACUNA_BF16, LACUNA_BF16}, LACUNA_BF16);
  check_layer({LACUNA_F8_E4M3, LACUNA_F16, LACUNA_F8_E4M3}, LACUNA_F16);
}

TEST_P(PyTorchOnCuda, SearchLeavesTheResultAlone) {
  compress_weights(LACUNA_F16);
  const Values before = small_integers(m * n);
  const Matrix x = upload(LACUNA_F16, k, n, inputs);
  const Matrix y = upload(LACUNA_F16, m, n, before);
  Layer layer = layer_of(halves, x, y);
  layer.search = true;
  multiply(layer);
  EXPECT_TRUE(same_values(download(y.view), before));
}

TEST_P(PyTorchOnCuda, ScalesWholeMatrices) {
  constexpr int a_scale_mode = 10, b_scale_mode = 11, d_scale_mode = 13;
  compress_weights(LACUNA_F8_E4M3);
  const Matrix x = upload(LACUNA_F8_E4M3, k, n, inputs);
  const Matrix y = upload(LACUNA_F32, m, n, Values(m * n, nan));
  const Matrix bias = upload(LACUNA_F32, 1, m, Values(m, 1));
  const Matrix factors = upload(LACUNA_F32, 1, 3, {3, 5, 0.25});
  const auto* factor = static_cast<const float*>(factors.view.data);
  Layer layer = layer_of({LACUNA_F8_E4M3, LACUNA_F32, LACUNA_F32}, x, y);
  layer.bias = bias.view.data;
  layer.scales = {{a_scale_mode, factor}, {b_scale_mode, factor + 1}, {d_scale_mode, factor + 2}};
  multiply(layer);
  EXPECT_TRUE(
      same_values(download(y.view), expected(LACUNA_F32, [](int64_t, double sum) { return (15 * sum + 1) / 4; })));
}

// PyTorch chooses its types by the version, and prints the names of failures.
TEST_P(PyTorchOnCuda, NamesItsVersionAndStatuses) {
  int version = 0;
  ASSERT_OK(cusparseLtGetVersion(&context, &version));
  EXPECT_EQ(version, 800);
  EXPECT_STREQ(cusparseLtGetErrorName(cusparseLtInit(nullptr)), "CUSPARSE_STATUS_INVALID_VALUE");
  EXPECT_STREQ(last_error(), "handle is NULL");
  EXPECT_STREQ(cusparseLtGetErrorName(-1), "an unknown status");
}

TEST_P(PyTorchOnRocm, OneHandleServesManyThreadsAndStreams) {
  compress_weights(LACUNA_F16);
  const Matrix x = upload(LACUNA_F16, k, n, inputs);
  struct Worker {
    Matrix y;
    Buffer workspace;
    hipStream_t stream = nullptr;
    std::thread thread;
  };
  std::array<Worker, 4> workers;
  for (Worker& worker : workers) {
    worker.y = upload(LACUNA_F16, m, n, Values(m * n, nan));
    worker.workspace = new_workspace();
    if (device.is_host()) continue;
    ASSERT_EQ(hipStreamCreate(&worker.stream), hipSuccess);
  }
  for (Worker& worker : workers) {
    Layer layer = layer_of(halves, x, worker.y);
    layer.stream = worker.stream;
    layer.workspace = worker.workspace.get();
    worker.thread = std::thread([this, layer] {
      make_current(device.info().device);
      for (int repeat = 0; repeat < unless_small(50, 2); ++repeat) multiply(layer);
    });
  }
  for (Worker& worker : workers) worker.thread.join();
  for (const Worker& worker : workers) {
    if (!device.is_host()) {
      EXPECT_EQ(hipStreamSynchronize(worker.stream), hipSuccess);
      EXPECT_EQ(hipStreamDestroy(worker.stream), hipSuccess);
    }
    EXPECT_TRUE(same_values(download(worker.y.view), expected(LACUNA_F16, [](int64_t, double sum) { return sum; })));
  }
}

TEST_P(PyTorchOnRocm, OneHandleServesEveryGpu) {
  std::vector<int> others = served_gpus();
  std::erase(others, device.info().device);
  if (others.empty()) GTEST_SKIP() << "it takes two GPUs";
  ASSERT_OK(hipsparseLtDestroy(&context));
  make_current(others.front());
  ASSERT_OK(hipsparseLtInit(&context));
  make_current(device.info().device);
  check_layer(halves, LACUNA_F16);
}

LACUNA_TEST_ON_EACH_DEVICE(PyTorchOnRocm);
LACUNA_TEST_ON_EACH_DEVICE(PyTorchOnCuda);

}  // namespace
}  // namespace lacuna::clients
