#include "common/pattern.hpp"

#include <algorithm>
#include <lacuna/io.hpp>

namespace lacuna::clients {
namespace {

std::vector<int64_t> widened(const void* array, lacuna_index_type type, int64_t count, int64_t base) {
  std::vector<int64_t> numbers(count);
  const auto from = [&](const auto* first) {
    std::transform(first, first + count, numbers.begin(), [&](int64_t number) { return number - base; });
  };
  type == LACUNA_INDEX_I32 ? from(static_cast<const int32_t*>(array)) : from(static_cast<const int64_t*>(array));
  return numbers;
}

Pattern read_pattern(const std::string& path) {
  const File file(path);
  lacuna_tensor_info matrix = lacuna_empty_tensor_info();
  if (lacuna_file_find_tensor(file.get(), nullptr, &matrix) != LACUNA_SUCCESS) {
    throw Error(LACUNA_BAD_FILE,
                path + ": it is a checkpoint of " + std::to_string(file.info().tensor_count) +
                    " tensors, but --matrix takes a file with one, or an archive with one NAME/NAME.mtx");
  }
  if (const int64_t count = matrix.batch_count; count != 1) {
    throw Error(LACUNA_BAD_FILE,
                path + ": it is a batch of " + std::to_string(count) + " matrices, but --matrix takes a file with one");
  }

  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  conversion.keep_zeros = 1;
  constexpr lacuna_type holds_any_value = LACUNA_COMPLEX_F64;
  const Sparse loaded = file.load_sparse(Handle(LACUNA_DEVICE_HOST), {}, holds_any_value, &conversion);
  const lacuna_csr arrays = loaded.arrays_csr();
  if (arrays.entries == 0) return {arrays.rows, arrays.cols, std::vector<int64_t>(arrays.rows + 1)};
  return {arrays.rows, arrays.cols, widened(arrays.offsets, arrays.offset_type, arrays.rows + 1, arrays.base),
          widened(arrays.indices, arrays.index_type, arrays.entries, arrays.base)};
}

}  // namespace

Pattern pattern_named(const std::string& name) {
  return names_a_generator(name) ? generated_pattern(name) : read_pattern(name);
}

}  // namespace lacuna::clients
