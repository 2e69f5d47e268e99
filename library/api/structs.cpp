#include "api/structs.hpp"

#include <cstdint>

namespace lacuna {

void check_newer_fields(const void* fields, size_t known_size, size_t size, const char* name) {
  for (size_t offset = known_size; offset < size; ++offset) {
    if (static_cast<const uint8_t*>(fields)[offset] != 0) {
      fail(LACUNA_NOT_SUPPORTED, name, " sets a field at byte ", offset, ", which Lacuna ", lacuna_version(),
           " does not know");
    }
  }
}

// NOLINTBEGIN(bugprone-invalid-enum-default-initialization): in a public struct, 0 is an enum that is not yet set
namespace {

template <class T>
lacuna_status initialise(T* to, size_t size, const char* name, const T& value = {}) {
  return guarded([&] { fill_struct(to, size, value, name); });
}

}  // namespace
}  // namespace lacuna

using lacuna::initialise;

lacuna_status lacuna_options_init(lacuna_options* options, size_t size) { return initialise(options, size, "options"); }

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
  value.p = 1;
  value.q = 1;
  return initialise(epilogue, size, "epilogue", value);
}
// NOLINTEND(bugprone-invalid-enum-default-initialization)
