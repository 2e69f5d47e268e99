/* A program for hipSPARSELt that names nothing of Lacuna's, with sizes that hipSPARSELt itself refuses. */
#include <hipsparselt/hipsparselt.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 3, N = 1, K = 6 };

/* Both HIP's calls and hipSPARSELt's return 0 for success. */
#define CHECK(call) check((int)(call), #call)

static void check(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "failed: %s gave %d\n", call, status);
  exit(EXIT_FAILURE);
}

static void* upload(const void* data, size_t bytes) {
  void* copy = NULL;
  CHECK(hipMalloc(&copy, bytes));
  CHECK(hipMemcpy(copy, data, bytes, hipMemcpyHostToDevice));
  return copy;
}

/* A processor's integrated GPU, which may not be served, can come before the card. */
static int opens_a_gpu(hipsparseLtHandle_t* handle) {
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess) return 0;
  for (int device = 0; device < devices; ++device) {
    CHECK(hipSetDevice(device));
    const hipsparseStatus_t status = hipsparseLtInit(handle);
    if (status == HIPSPARSE_STATUS_NOT_SUPPORTED) continue;
    CHECK(status);
    return 1;
  }
  return 0;
}

int main(void) {
  hipsparseLtHandle_t handle;
  if (!opens_a_gpu(&handle)) {
    puts("skipped: there is no GPU");
    return 77;
  }

  const int8_t weights[M][K] = {{1, 2, 3, 4, 5, 6}, {-4, 3, -2, 1, 0, 1}, {0, 7, 0, 0, -1, 0}};
  const int8_t input[K] = {1, 2, 3, 4, 5, 6};
  const int32_t expected[M] = {86, 8, 9};
  int32_t result[M] = {0};
  void* w = upload(weights, sizeof weights);
  void* x = upload(input, sizeof input);
  void* y = upload(result, sizeof result);

  hipsparseLtMatDescriptor_t w_shape, x_shape, y_shape;
  hipsparseLtMatmulDescriptor_t matmul;
  hipsparseLtMatmulAlgSelection_t selection;
  hipsparseLtMatmulPlan_t plan;
  const hipsparseOperation_t as_stored = HIPSPARSE_OPERATION_NON_TRANSPOSE;
  CHECK(hipsparseLtStructuredDescriptorInit(&handle, &w_shape, M, K, K, 16, HIP_R_8I, HIPSPARSE_ORDER_ROW,
                                            HIPSPARSELT_SPARSITY_50_PERCENT));
  CHECK(hipsparseLtDenseDescriptorInit(&handle, &x_shape, K, N, K, 16, HIP_R_8I, HIPSPARSE_ORDER_COL));
  CHECK(hipsparseLtDenseDescriptorInit(&handle, &y_shape, M, N, M, 16, HIP_R_32I, HIPSPARSE_ORDER_COL));
  CHECK(hipsparseLtMatmulDescriptorInit(&handle, &matmul, as_stored, as_stored, &w_shape, &x_shape, &y_shape, &y_shape,
                                        HIPSPARSELT_COMPUTE_32I));
  CHECK(hipsparseLtMatmulAlgSelectionInit(&handle, &selection, &matmul, HIPSPARSELT_MATMUL_ALG_DEFAULT));
  CHECK(hipsparseLtMatmulPlanInit(&handle, &plan, &matmul, &selection));

  size_t bytes = 0;
  size_t scratch_bytes = 0;
  void* compressed = NULL;
  CHECK(hipsparseLtSpMMACompressedSize(&handle, &plan, &bytes, &scratch_bytes));
  CHECK(hipMalloc(&compressed, bytes));
  CHECK(hipsparseLtSpMMAPrune(&handle, &matmul, w, w, HIPSPARSELT_PRUNE_SPMMA_STRIP, NULL));
  CHECK(hipsparseLtSpMMACompress(&handle, &plan, w, compressed, NULL, NULL));

  const float alpha = 1;
  const float beta = 0;
  CHECK(hipsparseLtMatmul(&handle, &plan, &alpha, compressed, x, &beta, y, y, NULL, NULL, 0));
  CHECK(hipMemcpy(result, y, sizeof result, hipMemcpyDeviceToHost));
  for (int row = 0; row < M; ++row) {
    printf("y[%d] = %d\n", row, result[row]);
    CHECK(result[row] - expected[row]);
  }

  void* const buffers[] = {w, x, y, compressed};
  for (int i = 0; i < 4; ++i) CHECK(hipFree(buffers[i]));
  CHECK(hipsparseLtMatmulPlanDestroy(&plan));
  CHECK(hipsparseLtDestroy(&handle));
  return 0;
}
