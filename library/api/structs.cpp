// The initialisers of the public structs.
#include "common/structs.hpp"

#include <cstdint>
#include <limits>

namespace lacuna {

// NOLINTBEGIN(bugprone-invalid-enum-default-initialization): in a public struct, 0 is an enum that is not yet set
namespace {

template <class T>
lacuna_status initialise(T* to, size_t size, const char* name, const T& value = {}) {
  return guarded([&] { fill_struct(to, size, value, name); });
}

// What the arrays of most formats share.
template <class Arrays>
Arrays shape(lacuna_type type, int64_t rows, int64_t cols) {
  Arrays value{};
  value.type = type;
  if constexpr (requires { value.offset_type; }) value.offset_type = LACUNA_INDEX_I32;
  if constexpr (requires { value.index_type; }) value.index_type = LACUNA_INDEX_I32;
  value.rows = rows;
  value.cols = cols;
  value.batch_count = 1;
  return value;
}

template <class Arrays>
lacuna_status initialise_entries(Arrays* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                                 int64_t entries) {
  auto value = shape<Arrays>(type, rows, cols);
  value.entries = entries;
  return initialise(arrays, size, "arrays", value);
}

}  // namespace
}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_options_init(lacuna_options* options, size_t size) {
  lacuna_options value{};
  value.workspace_bytes = 32 << 20;
  return initialise(options, size, "options", value);
}

lacuna_status lacuna_device_info_init(lacuna_device_info* info, size_t size) { return initialise(info, size, "info"); }

lacuna_status lacuna_sparse_info_init(lacuna_sparse_info* info, size_t size) { return initialise(info, size, "info"); }

lacuna_status lacuna_kernel_init(lacuna_kernel* kernel, size_t size) { return initialise(kernel, size, "kernel"); }

lacuna_status lacuna_dense_init(lacuna_dense* view, size_t size, const void* data, lacuna_type type, int64_t rows,
                                int64_t cols, int64_t row_stride, int64_t col_stride) {
  lacuna_dense value{};
  value.data = const_cast<void*>(data);  // one struct serves inputs and outputs
  value.type = type;
  value.rows = rows;
  value.cols = cols;
  value.row_stride = row_stride;
  value.col_stride = col_stride;
  value.batch_count = 1;
  return initialise(view, size, "view", value);
}

lacuna_status lacuna_2_4_init(lacuna_2_4* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols) {
  lacuna_2_4 value{};
  value.type = type;
  value.rows = rows;
  value.cols = cols;
  value.batch_count = 1;
  return initialise(arrays, size, "arrays", value);
}

lacuna_status lacuna_epilogue_init(lacuna_epilogue* epilogue, size_t size) {
  lacuna_epilogue value{};
  value.alpha = 1;
  value.p = value.q = std::numeric_limits<double>::quiet_NaN();
  return initialise(epilogue, size, "epilogue", value);
}

lacuna_status lacuna_csr_init(lacuna_csr* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                              int64_t entries) {
  return initialise_entries(arrays, size, type, rows, cols, entries);
}

lacuna_status lacuna_csc_init(lacuna_csc* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                              int64_t entries) {
  return initialise_entries(arrays, size, type, rows, cols, entries);
}

lacuna_status lacuna_coo_init(lacuna_coo* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                              int64_t entries) {
  return initialise_entries(arrays, size, type, rows, cols, entries);
}

lacuna_status lacuna_blocked_ell_init(lacuna_blocked_ell* arrays, size_t size, lacuna_type type, int64_t rows,
                                      int64_t cols, int64_t block_size, int64_t width) {
  auto value = shape<lacuna_blocked_ell>(type, rows, cols);
  value.block_size = block_size;
  value.width = width;
  return initialise(arrays, size, "arrays", value);
}

lacuna_status lacuna_bsr_init(lacuna_bsr* arrays, size_t size, lacuna_type type, int64_t rows, int64_t cols,
                              int64_t block_size, int64_t blocks) {
  auto value = shape<lacuna_bsr>(type, rows, cols);
  value.block_height = block_size;
  value.block_width = block_size;
  value.blocks = blocks;
  return initialise(arrays, size, "arrays", value);
}

lacuna_status lacuna_conversion_init(lacuna_conversion* conversion, size_t size, lacuna_format format) {
  lacuna_conversion value{};
  value.format = format;
  return initialise(conversion, size, "conversion", value);
}

lacuna_status lacuna_quantization_init(lacuna_quantization* quantization, size_t size, lacuna_codes codes) {
  lacuna_quantization value{};
  value.codes = codes;
  value.group_size = codes == LACUNA_CODES_I4 ? 128 : 0;
  return initialise(quantization, size, "quantization", value);
}

lacuna_status lacuna_compact_init(lacuna_compact* arrays, size_t size, lacuna_format format, lacuna_type type,
                                  int64_t rows, int64_t cols) {
  auto value = shape<lacuna_compact>(type, rows, cols);
  value.format = format;
  value.scale_type = type;
  return initialise(arrays, size, "arrays", value);
}

lacuna_status lacuna_fault_init(lacuna_fault* fault, size_t size) { return initialise(fault, size, "fault"); }

lacuna_status lacuna_optimization_init(lacuna_optimization* optimization, size_t size) {
  lacuna_optimization value{};
  value.expected_n = 128;
  value.memory_limit_bytes = INT64_MAX;
  return initialise(optimization, size, "optimization", value);
}

lacuna_status lacuna_route_info_init(lacuna_route_info* info, size_t size) { return initialise(info, size, "info"); }
// NOLINTEND(bugprone-invalid-enum-default-initialization)
