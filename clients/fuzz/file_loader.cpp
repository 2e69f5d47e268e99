#include "fuzz/file_loader.hpp"

#include <lacuna/io.h>

#include <algorithm>
#include <complex>
#include <vector>

namespace lacuna::clients {
namespace {

// A few bytes may rightly declare a huge matrix that is nearly empty, so only a corner of that is loaded.
constexpr int64_t largest_side = 256;

lacuna_status load_corner(lacuna_handle host, lacuna_file file, const lacuna_tensor_info& tensor) {
  lacuna_shard corner = lacuna_row_shard(0, std::min(tensor.rows, largest_side));
  corner.cols = std::min(tensor.cols, largest_side);
  corner.first_item = tensor.batch_count - 1;
  lacuna_sparse sparse = nullptr;
  const lacuna_status status =
      lacuna_load_sparse(host, file, tensor.name, &corner, LACUNA_COMPLEX_F64, nullptr, &sparse);
  lacuna_sparse_destroy(sparse);
  if (status != LACUNA_SUCCESS) return status;
  std::vector<std::complex<double>> elements(corner.rows * corner.cols);
  const lacuna_dense dense =
      lacuna_col_major(elements.data(), LACUNA_COMPLEX_F64, corner.rows, corner.cols, corner.rows);
  return lacuna_load_dense(host, file, tensor.name, &corner, &dense);
}

}  // namespace

lacuna_status load_everything(lacuna_handle host, const std::string& path) {
  lacuna_file file = nullptr;
  lacuna_status status = lacuna_file_open(&file, path.c_str());
  lacuna_tensor_info tensor = lacuna_empty_tensor_info();
  for (size_t i = 0; status == LACUNA_SUCCESS && lacuna_file_get_tensor(file, i, &tensor) == LACUNA_SUCCESS; ++i) {
    status = load_corner(host, file, tensor);
  }
  lacuna_file_close(file);
  return status;
}

}  // namespace lacuna::clients
