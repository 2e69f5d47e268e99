#include "fuzz/file_loader.hpp"

#include <algorithm>
#include <complex>
#include <lacuna/io.hpp>
#include <vector>

namespace lacuna::clients {
namespace {

// A few bytes may rightly declare a huge matrix that is nearly empty, so only a corner of that is loaded.
constexpr int64_t largest_side = 256;

// As it is stored, with its codes. A product then reads all of its arrays.
void load_compact(const Handle& host, const File& file, const lacuna_tensor_info& tensor, const lacuna_shard& corner) {
  const Sparse sparse = file.load_sparse(host, tensor.name, LACUNA_F32, nullptr, &corner);
  sparse.validate(host);
  const std::vector<float> x(corner.cols, 1);
  std::vector<float> y(corner.rows);
  const lacuna_dense b = lacuna_col_major(x.data(), LACUNA_F32, corner.cols, 1, corner.cols);
  const lacuna_dense d = lacuna_col_major(y.data(), LACUNA_F32, corner.rows, 1, corner.rows);
  check(lacuna_spmm(host.get(), sparse.get(), &b, &d, nullptr));
}

void load_corner(const Handle& host, const File& file, const lacuna_tensor_info& tensor) {
  lacuna_shard corner = lacuna_row_shard(0, std::min(tensor.rows, largest_side));
  corner.cols = std::min(tensor.cols, std::max(largest_side, tensor.group_size));
  corner.first_item = tensor.batch_count - 1;
  if (tensor.format == LACUNA_FORMAT_BITMAP || tensor.codes != LACUNA_CODES_NONE) {
    if (corner.rows == 0) corner.cols = 0;  // no bytes of the file back the width of a group
    load_compact(host, file, tensor, corner);
  } else {
    static_cast<void>(file.load_sparse(host, tensor.name, LACUNA_COMPLEX_F64, nullptr, &corner));
  }
  std::vector<std::complex<double>> elements(corner.rows * corner.cols);
  const lacuna_dense dense =
      lacuna_col_major(elements.data(), LACUNA_COMPLEX_F64, corner.rows, corner.cols, corner.rows);
  file.load_dense(host, tensor.name, dense, &corner);
}

lacuna_status load_tensors(const Handle& host, const std::string& path, const lacuna_edge_list* edges) {
  try {
    const File file = edges != nullptr ? File(path, *edges) : File(path);
    for (const lacuna_tensor_info& tensor : file.tensors()) load_corner(host, file, tensor);
    return LACUNA_SUCCESS;
  } catch (const Error& error) {
    return error.status();
  }
}

}  // namespace

lacuna_status load_everything(const Handle& host, const std::string& path) {
  if (!path.ends_with(".edges")) return load_tensors(host, path, nullptr);
  const lacuna_edge_list directed = lacuna_default_edge_list(LACUNA_GRAPH_DIRECTED);
  lacuna_edge_list undirected = lacuna_default_edge_list(LACUNA_GRAPH_UNDIRECTED);
  undirected.repeats = LACUNA_REPEATS_ONCE;
  lacuna_edge_list bipartite = lacuna_default_edge_list(LACUNA_GRAPH_BIPARTITE);
  bipartite.first_id = 0;
  bipartite.source_column = 2;
  bipartite.target_column = 1;
  lacuna_status result = LACUNA_SUCCESS;
  for (const lacuna_edge_list& edges : {directed, undirected, bipartite}) {
    const lacuna_status status = load_tensors(host, path, &edges);
    if (status == LACUNA_INTERNAL_ERROR || status == LACUNA_OUT_OF_MEMORY) return status;
    if (status != LACUNA_SUCCESS) result = status;
  }
  return result;
}

}  // namespace lacuna::clients
