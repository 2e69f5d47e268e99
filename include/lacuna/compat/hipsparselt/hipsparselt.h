/* hipSPARSELt's C API, served by Lacuna. docs/from-hipsparselt.md lists what differs.
 *
 *     D = activation(alpha * op(A) * op(B) + beta * C + bias), where either A or B is 2:4 along K */
#ifndef LACUNA_HIPSPARSELT_H
#define LACUNA_HIPSPARSELT_H

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <hipsparselt/hipsparse-enums.h>
#include <hipsparselt/hipsparselt-export.h>
#include <hipsparselt/hipsparselt-types.h>
#include <hipsparselt/hipsparselt-version.h>
#include <stddef.h>
#include <stdint.h>

/* Programs expect their element types to come with this header. */
#ifdef __HIP__
#include <hip/hip_complex.h>
#include <hip/hip_fp8.h>
#endif
#ifdef __cplusplus
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

extern "C" {
#endif

#pragma GCC visibility push(default)

/* Lacuna's addition: the cause of this thread's last failure; valid until its next one. */
const char* lacuna_hipsparselt_last_error(void);

/* ---- Handles: each serves any thread and any stream, on the GPU that is current at the call ---- */

/* There is nothing to load ahead, so this does nothing. */
void hipsparseLtInitialize(void);
hipsparseStatus_t hipsparseLtInit(hipsparseLtHandle_t* handle);
hipsparseStatus_t hipsparseLtDestroy(const hipsparseLtHandle_t* handle);

/* 100000 * major + 100 * minor + patch. */
hipsparseStatus_t hipsparseLtGetVersion(const hipsparseLtHandle_t* handle, int* version);
hipsparseStatus_t hipsparseLtGetProperty(hipLibraryPropertyType property, int* value);
/* Writes lacuna_version(). */
hipsparseStatus_t hipsparseLtGetGitRevision(hipsparseLtHandle_t handle, char* revision);
/* The current device's, such as "gfx942". Release it with free(). */
hipsparseStatus_t hipsparseLtGetArchName(char** name);

/* ---- Matrices: any sizes, and any alignment that suits an element ---- */

hipsparseStatus_t hipsparseLtDenseDescriptorInit(const hipsparseLtHandle_t* handle, hipsparseLtMatDescriptor_t* matrix,
                                                 int64_t rows, int64_t cols, int64_t ld, uint32_t alignment,
                                                 hipDataType type, hipsparseOrder_t order);
hipsparseStatus_t hipsparseLtStructuredDescriptorInit(const hipsparseLtHandle_t* handle,
                                                      hipsparseLtMatDescriptor_t* matrix, int64_t rows, int64_t cols,
                                                      int64_t ld, uint32_t alignment, hipDataType type,
                                                      hipsparseOrder_t order, hipsparseLtSparsity_t sparsity);
hipsparseStatus_t hipsparseLtMatDescriptorDestroy(const hipsparseLtMatDescriptor_t* matrix);
hipsparseStatus_t hipsparseLtMatDescSetAttribute(const hipsparseLtHandle_t* handle, hipsparseLtMatDescriptor_t* matrix,
                                                 hipsparseLtMatDescAttribute_t attribute, const void* data,
                                                 size_t bytes);
hipsparseStatus_t hipsparseLtMatDescGetAttribute(const hipsparseLtHandle_t* handle,
                                                 const hipsparseLtMatDescriptor_t* matrix,
                                                 hipsparseLtMatDescAttribute_t attribute, void* data, size_t bytes);

/* ---- Describing a product. Nothing here touches the device ---- */

/* matmul refers to the four descriptors, which must last as long as it is used. */
hipsparseStatus_t hipsparseLtMatmulDescriptorInit(
    const hipsparseLtHandle_t* handle, hipsparseLtMatmulDescriptor_t* matmul, hipsparseOperation_t op_a,
    hipsparseOperation_t op_b, const hipsparseLtMatDescriptor_t* a, const hipsparseLtMatDescriptor_t* b,
    const hipsparseLtMatDescriptor_t* c, const hipsparseLtMatDescriptor_t* d, hipsparseLtComputetype_t compute_type);
hipsparseStatus_t hipsparseLtMatmulDescSetAttribute(const hipsparseLtHandle_t* handle,
                                                    hipsparseLtMatmulDescriptor_t* matmul,
                                                    hipsparseLtMatmulDescAttribute_t attribute, const void* data,
                                                    size_t bytes);
hipsparseStatus_t hipsparseLtMatmulDescGetAttribute(const hipsparseLtHandle_t* handle,
                                                    const hipsparseLtMatmulDescriptor_t* matmul,
                                                    hipsparseLtMatmulDescAttribute_t attribute, void* data,
                                                    size_t bytes);

hipsparseStatus_t hipsparseLtMatmulAlgSelectionInit(const hipsparseLtHandle_t* handle,
                                                    hipsparseLtMatmulAlgSelection_t* selection,
                                                    const hipsparseLtMatmulDescriptor_t* matmul,
                                                    hipsparseLtMatmulAlg_t algorithm);
hipsparseStatus_t hipsparseLtMatmulAlgSelectionDestroy(const hipsparseLtMatmulAlgSelection_t* selection);
hipsparseStatus_t hipsparseLtMatmulAlgSetAttribute(const hipsparseLtHandle_t* handle,
                                                   hipsparseLtMatmulAlgSelection_t* selection,
                                                   hipsparseLtMatmulAlgAttribute_t attribute, const void* data,
                                                   size_t bytes);
hipsparseStatus_t hipsparseLtMatmulAlgGetAttribute(const hipsparseLtHandle_t* handle,
                                                   const hipsparseLtMatmulAlgSelection_t* selection,
                                                   hipsparseLtMatmulAlgAttribute_t attribute, void* data, size_t bytes);

/* The plan is a copy of matmul and its matrices' descriptors as they are now. */
hipsparseStatus_t hipsparseLtMatmulPlanInit(const hipsparseLtHandle_t* handle, hipsparseLtMatmulPlan_t* plan,
                                            const hipsparseLtMatmulDescriptor_t* matmul,
                                            const hipsparseLtMatmulAlgSelection_t* selection);
hipsparseStatus_t hipsparseLtMatmulPlanDestroy(const hipsparseLtMatmulPlan_t* plan);
hipsparseStatus_t hipsparseLtMatmulGetWorkspace(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                                size_t* bytes);

/* ---- Products ---- */

/* The structured operand is the compressed one. alpha and beta are floats on the host, unless they are vectors. The
 * workspace has the size that GetWorkspace gives for the plan and may hold garbage, or is NULL. It runs on the first
 * stream, or on the default one if there is none. */
hipsparseStatus_t hipsparseLtMatmul(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                    const void* alpha, const void* a, const void* b, const void* beta, const void* c,
                                    void* d, void* workspace, hipStream_t* streams, int32_t stream_count);
/* There is nothing to search. It multiplies once, or not at all if d is c, so C never changes. */
hipsparseStatus_t hipsparseLtMatmulSearch(const hipsparseLtHandle_t* handle, hipsparseLtMatmulPlan_t* plan,
                                          const void* alpha, const void* a, const void* b, const void* beta,
                                          const void* c, void* d, void* workspace, hipStream_t* streams,
                                          int32_t stream_count);

/* ---- Pruning and compressing. The forms that end in 2 need only the structured matrix's descriptor ---- */

/* pruned may be dense. */
hipsparseStatus_t hipsparseLtSpMMAPrune(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulDescriptor_t* matmul,
                                        const void* dense, void* pruned, hipsparseLtPruneAlg_t rule,
                                        hipStream_t stream);
hipsparseStatus_t hipsparseLtSpMMAPrune2(const hipsparseLtHandle_t* handle, const hipsparseLtMatDescriptor_t* matrix,
                                         int is_a, hipsparseOperation_t op, const void* dense, void* pruned,
                                         hipsparseLtPruneAlg_t rule, hipStream_t stream);

/* verdict is on the device, and becomes 0 if the matrix is 2:4, else 1. These two wait for the stream. */
hipsparseStatus_t hipsparseLtSpMMAPruneCheck(const hipsparseLtHandle_t* handle,
                                             const hipsparseLtMatmulDescriptor_t* matmul, const void* dense,
                                             int* verdict, hipStream_t stream);
hipsparseStatus_t hipsparseLtSpMMAPruneCheck2(const hipsparseLtHandle_t* handle,
                                              const hipsparseLtMatDescriptor_t* matrix, int is_a,
                                              hipsparseOperation_t op, const void* dense, int* verdict,
                                              hipStream_t stream);

/* scratch_bytes becomes 0. */
hipsparseStatus_t hipsparseLtSpMMACompressedSize(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                                 size_t* bytes, size_t* scratch_bytes);
hipsparseStatus_t hipsparseLtSpMMACompressedSize2(const hipsparseLtHandle_t* handle,
                                                  const hipsparseLtMatDescriptor_t* matrix, size_t* bytes,
                                                  size_t* scratch_bytes);

/* compressed holds only values and positions, as hipSPARSELt lays them out, so it can be copied anywhere. scratch is
 * not used. These two wait for the stream, and refuse a matrix that is not 2:4 without writing. In a graph they do not
 * wait: the handle's next Compress, PruneCheck, MatmulSearch or Destroy outside a capture returns the refusal. */
hipsparseStatus_t hipsparseLtSpMMACompress(const hipsparseLtHandle_t* handle, const hipsparseLtMatmulPlan_t* plan,
                                           const void* dense, void* compressed, void* scratch, hipStream_t stream);
hipsparseStatus_t hipsparseLtSpMMACompress2(const hipsparseLtHandle_t* handle, const hipsparseLtMatDescriptor_t* matrix,
                                            int is_a, hipsparseOperation_t op, const void* dense, void* compressed,
                                            void* scratch, hipStream_t stream);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
