// A program that has only cuSPARSELt's own header and library, as PyTorch does. It is run with ours preloaded.
#include <cuda_runtime.h>
#include <cusparseLt.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>
#include <memory>

#define ASSERT_OK(call) ASSERT_EQ(call, CUSPARSE_STATUS_SUCCESS)

namespace {

constexpr int m = 2;
constexpr int n = 3;
constexpr int k = 4;

struct Arrays {
  std::array<int8_t, size_t{m} * k> a{1, 0, 2, 0, 0, -3, 0, 4};
  std::array<int8_t, size_t{k} * n> b{1, 1, 1, 1, 1, 2, 3, 4, 0, 9, 0, 0};
  std::array<float, m> alpha{2, 3};
  std::array<float, m> bias{1, -1};
  float b_scale = 4;
  std::array<int32_t, size_t{m} * n> d{};
  std::array<std::byte, 64> compressed{};
};

// Without a GPU the drop-in computes on the host.
std::shared_ptr<Arrays> arrays_for_host_and_device() {
  void* managed = nullptr;
  if (cudaMallocManaged(&managed, sizeof(Arrays)) != cudaSuccess) return std::make_shared<Arrays>();
  return {new (managed) Arrays, cudaFree};
}

TEST(Preloaded, TakesTheVendorsPlace) {
  const void* library = dlopen("libcusparseLt.so.0", RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(library, nullptr);
  EXPECT_NE(dlsym(const_cast<void*>(library), "lacuna_cusparselt_last_error"), nullptr);
}

TEST(Preloaded, ReadsTheVendorsEnums) {
  const std::shared_ptr<Arrays> arrays = arrays_for_host_and_device();
  cusparseLtHandle_t handle;
  cusparseLtMatDescriptor_t a, b, d;
  cusparseLtMatmulDescriptor_t matmul;
  ASSERT_OK(cusparseLtInit(&handle));
  ASSERT_OK(cusparseLtStructuredDescriptorInit(&handle, &a, m, k, k, 16, CUDA_R_8I, CUSPARSE_ORDER_ROW,
                                               CUSPARSELT_SPARSITY_50_PERCENT));
  ASSERT_OK(cusparseLtDenseDescriptorInit(&handle, &b, n, k, k, 16, CUDA_R_8I, CUSPARSE_ORDER_ROW));
  ASSERT_OK(cusparseLtDenseDescriptorInit(&handle, &d, m, n, m, 16, CUDA_R_32I, CUSPARSE_ORDER_COL));
  ASSERT_OK(cusparseLtMatmulDescriptorInit(&handle, &matmul, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                           CUSPARSE_OPERATION_TRANSPOSE, &a, &b, &d, &d, CUSPARSE_COMPUTE_32I));
  const auto set = [&](cusparseLtMatmulDescAttribute_t attribute, auto value) {
    return cusparseLtMatmulDescSetAttribute(&handle, &matmul, attribute, static_cast<void*>(&value), sizeof value);
  };
  ASSERT_OK(set(CUSPARSELT_MATMUL_ALPHA_VECTOR_SCALING, 1));
  ASSERT_OK(set(CUSPARSELT_MATMUL_BIAS_POINTER, static_cast<void*>(arrays->bias.data())));
  ASSERT_OK(set(CUSPARSELT_MATMUL_ACTIVATION_RELU, 1));
  ASSERT_OK(set(CUSPARSELT_MATMUL_ACTIVATION_RELU_UPPERBOUND, 100.0F));
#if CUSPARSELT_VERSION >= 700
  ASSERT_OK(set(CUSPARSELT_MATMUL_B_SCALE_MODE, 1));
  ASSERT_OK(set(CUSPARSELT_MATMUL_B_SCALE_POINTER, static_cast<void*>(&arrays->b_scale)));
#else
  for (float& alpha : arrays->alpha) alpha *= arrays->b_scale;
#endif

  cusparseLtMatmulAlgSelection_t selection;
  cusparseLtMatmulPlan_t plan;
  cusparseLtSplitKMode_t mode = CUSPARSELT_INVALID_MODE;
  ASSERT_OK(cusparseLtMatmulAlgSelectionInit(&handle, &selection, &matmul, CUSPARSELT_MATMUL_ALG_DEFAULT));
  ASSERT_OK(cusparseLtMatmulAlgGetAttribute(&handle, &selection, CUSPARSELT_MATMUL_SPLIT_K_MODE, &mode, sizeof mode));
  EXPECT_EQ(mode, CUSPARSELT_SPLIT_K_MODE_ONE_KERNEL);
  ASSERT_OK(cusparseLtMatmulPlanInit(&handle, &plan, &matmul, &selection));

  const float beta = 0;
  ASSERT_OK(cusparseLtSpMMACompress(&handle, &plan, arrays->a.data(), arrays->compressed.data(), nullptr, nullptr));
  ASSERT_OK(cusparseLtMatmul(&handle, &plan, arrays->alpha.data(), arrays->compressed.data(), arrays->b.data(), &beta,
                             arrays->d.data(), arrays->d.data(), nullptr, nullptr, 0));
  static_cast<void>(cudaDeviceSynchronize());
  EXPECT_EQ(arrays->d, (std::array{25, 11, 57, 100, 1, 0}));
  ASSERT_OK(cusparseLtDestroy(&handle));
}

}  // namespace
