#include <cudaTypedefs.h>

#include "arch/nvidia/tma.hpp"

namespace lacuna::arch {
namespace {

// Through the runtime, so that the library loads on a machine without the driver.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault),
        "finding the driver's tensor maps");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

CUtensorMapSwizzle swizzle_for(int line_bytes) {
  switch (line_bytes) {
    case 128:
      return CU_TENSOR_MAP_SWIZZLE_128B;
    case 64:
      return CU_TENSOR_MAP_SWIZZLE_64B;
    case 32:
      return CU_TENSOR_MAP_SWIZZLE_32B;
    default:
      return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

}  // namespace

TensorMap tensor_map(const Tensor& tensor, int box_lines, int box_line_bytes, int tile_line_bytes) {
  static const auto encode = find_encoder();
  const auto size = [](int64_t value) { return static_cast<cuuint64_t>(value); };
  // An axis of extent 1 comes with a stride of 0, which the engine does not take.
  const auto stride = [](int64_t bytes) { return static_cast<cuuint64_t>(bytes != 0 ? bytes : chunk_bytes); };
  const cuuint64_t sizes[] = {size(tensor.line_length), size(tensor.lines), size(tensor.items)};
  const cuuint64_t strides[] = {stride(tensor.line_stride), stride(tensor.item_stride)};
  const cuuint32_t box[] = {static_cast<cuuint32_t>(box_line_bytes / tensor.element_bytes),
                            static_cast<cuuint32_t>(box_lines), 1};
  const cuuint32_t steps[] = {1, 1, 1};
  TensorMap map;
  const auto encoded = [&] {
    return encode(&map, tensor.element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT8, 3,
                  const_cast<void*>(tensor.data), sizes, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                  swizzle_for(tile_line_bytes), CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CUresult result = encoded();
  // The driver needs a context, which a new thread has only after the runtime has done some work for it.
  if (result == CUDA_ERROR_INVALID_CONTEXT) {
    int device = 0;
    check(cudaGetDevice(&device), "finding the current GPU");
    check(cudaSetDevice(device), "selecting the GPU");
    result = encoded();
  }
  if (result != CUDA_SUCCESS)
    fail(LACUNA_DEVICE_ERROR, "the driver refused a tensor map, with error ", static_cast<int>(result));
  return map;
}

}  // namespace lacuna::arch
