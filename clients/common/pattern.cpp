#include "common/pattern.hpp"

#include <lacuna/io.h>

#include <algorithm>

#include "common/device.hpp"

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
  lacuna_file file = nullptr;
  require_success(lacuna_file_open(&file, path.c_str()));
  const std::unique_ptr<lacuna_file_s, decltype(&lacuna_file_close)> open_file(file, lacuna_file_close);

  const Device host(LACUNA_DEVICE_HOST);
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  conversion.keep_zeros = 1;
  constexpr lacuna_type holds_any_value = LACUNA_COMPLEX_F64;
  lacuna_sparse sparse = nullptr;
  require_success(lacuna_load_sparse(host.handle(), file, nullptr, nullptr, holds_any_value, &conversion, &sparse));
  const Sparse loaded(sparse);

  lacuna_csr arrays = lacuna_empty_csr();
  require_success(lacuna_sparse_get_csr(sparse, &arrays));
  if (arrays.entries == 0) return {arrays.rows, arrays.cols, std::vector<int64_t>(arrays.rows + 1)};
  return {arrays.rows, arrays.cols, widened(arrays.offsets, arrays.offset_type, arrays.rows + 1, arrays.base),
          widened(arrays.indices, arrays.index_type, arrays.entries, arrays.base)};
}

}  // namespace

Pattern pattern_named(const std::string& name) {
  return names_a_generator(name) ? generated_pattern(name) : read_pattern(name);
}

}  // namespace lacuna::clients
