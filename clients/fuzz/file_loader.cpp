#include "fuzz/file_loader.hpp"

#include <algorithm>
#include <complex>
#include <lacuna/io.hpp>
#include <vector>

namespace lacuna::clients {
namespace {

// A few bytes may rightly declare a huge matrix that is nearly empty, so only a corner of that is loaded.
constexpr int64_t largest_side = 256;

void load_corner(const Handle& host, const File& file, const lacuna_tensor_info& tensor) {
  lacuna_shard corner = lacuna_row_shard(0, std::min(tensor.rows, largest_side));
  corner.cols = std::min(tensor.cols, largest_side);
  corner.first_item = tensor.batch_count - 1;
  static_cast<void>(file.load_sparse(host, tensor.name, LACUNA_COMPLEX_F64, nullptr, &corner));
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
