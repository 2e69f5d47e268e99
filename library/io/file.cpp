#include "io/file.hpp"

#include <algorithm>

#include "io/kinds.hpp"
#include "io/limits.hpp"
#include "io/signature.hpp"
#include "io/utf16.hpp"

using namespace lacuna;
using namespace lacuna::io;

namespace {

Contents read_as(FileKind kind, const Source& source, std::vector<std::string>& paths) {
  switch (kind) {
    case FileKind::safetensors:
      return read_safetensors(source);
    case FileKind::index:
      return read_sharded(source, paths);
    case FileKind::npy:
      return {{read_npy(source)}, {}};
    case FileKind::matrix_market:
      return {{read_matrix_market(source)}, {}};
    case FileKind::smtx:
      return {{read_smtx(source)}, {}};
    default:
      if (source.size == 0) bad_file("it is empty");
      bad_file(
          "it starts with ", quote(source.text(0, std::min<int64_t>(source.size, 16))),
          ", so it is no .npz, tar or zip archive, and the name of any other file must end in .safetensors, .json, "
          ".npy, .mtx or .smtx. If it lists edges, say of which kind (--edges directed, undirected or bipartite)");
  }
}

Contents read_contents(const std::string& path, const lacuna_edge_list* edges, std::vector<std::string>& paths) {
  Source source = open_source(path);
  const int64_t file_bytes = source.size;
  FileKind kind = kind_of(path);
  // A checkpoint's name is taken at its word, as other loaders take it.
  if (kind != FileKind::safetensors && kind != FileKind::index) {
    source = without_gzip(source);
    kind = kind_of(source, path);
  }
  if (edges != nullptr && kind == FileKind::unknown) {
    return read_or_identify(without_utf16(source), [&](const Source& text) { return read_edge_text(text, *edges); });
  }
  if (kind == FileKind::matrix_market || kind == FileKind::smtx) source = without_utf16(source);
  const auto read = [&](const Source& plain) { return read_as(kind, plain, paths); };
  Contents contents =
      kind == FileKind::tar_or_zip ? read_tar_or_zip(std::move(source), file_bytes) : read_or_identify(source, read);
  if (edges != nullptr) return read_edge_array(contents, *edges);
  return contents;
}

void check_edge_list(const lacuna_edge_list& edges) {
  const auto check_range = [](const char* field, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most) {
      fail(LACUNA_INVALID_VALUE, "edges.", field, " is ", value, ", but must be from ", least, " to ", most);
    }
  };
  check_range("graph", edges.graph, LACUNA_GRAPH_DIRECTED, LACUNA_GRAPH_BIPARTITE);
  check_range("repeats", edges.repeats, LACUNA_REPEATS_DEFAULT, LACUNA_REPEATS_ONCE);
  check_range("first_id", edges.first_id, LACUNA_FROM_FILE, limits::extent);
  check_range("nodes", edges.nodes, 0, limits::extent);
  check_range("target_nodes", edges.target_nodes, 0, edges.graph == LACUNA_GRAPH_BIPARTITE ? limits::extent : 0);
  check_range("reserved", edges.reserved, 0, 0);
  const int32_t source = edges.source_column;
  const int32_t target = edges.target_column;
  const int32_t weight = edges.weight_column;
  if (source == 0 && target == 0 && weight == 0) return;
  if (source < 1 || target < 1 || weight < 0 || source == target || weight == source || weight == target) {
    fail(LACUNA_INVALID_VALUE, "the columns of the source, the target and any weight must differ, and count from 1");
  }
}

void report_tensor(const lacuna_file_s& file, const Tensor& tensor, lacuna_tensor_info* info) {
  lacuna_tensor_info found{};
  found.name = tensor.name.c_str();
  found.dtype = tensor.dtype().name;
  found.type = tensor.dtype().type;
  found.format = tensor.format;
  found.rank = tensor.shape.size();
  static constexpr int64_t no_extents = 0;  // to a writer, NULL would mean a matrix
  found.shape = tensor.shape.empty() ? &no_extents : tensor.shape.data();
  found.rows = tensor.rows();
  found.cols = tensor.cols();
  found.block_size = tensor.block_size;
  found.stored_bytes = tensor.stored_bytes();
  found.axes = tensor.axes.empty() ? nullptr : tensor.axes.data();
  found.batch_rank = tensor.batch_rank;
  found.batch_count = tensor.batch_count();
  found.path = file.path_texts[tensor.values().path];
  if (tensor.is_quantized()) {
    found.codes = tensor.quantization.codes;
    found.scale_type = tensor.scales().dtype->type;
    found.group_size = tensor.quantization.group_size;
    found.zero_points = tensor.quantization.has_zero_points ? 1 : 0;
  }
  write_struct(info, found, "info");
}

}  // namespace

lacuna_file_s::lacuna_file_s(const std::string& path, const lacuna_edge_list* edges) : paths{path} {
  contents = within(path, [&] { return read_contents(path, edges, paths); });
  for (const Tensor& tensor : contents.tensors) by_name[tensor.name] = &tensor;
  for (const auto& [key, value] : contents.metadata) {
    metadata_keys.push_back(key.c_str());
    metadata_values.push_back(value.c_str());
  }
  for (const std::string& each : paths) path_texts.push_back(each.c_str());
}

const Tensor& lacuna_file_s::find(const char* name) const {
  if (name == nullptr) {
    if (by_name.size() == 1) return contents.tensors.front();
    if (contents.main_tensor) return contents.tensors[*contents.main_tensor];
    fail(LACUNA_INVALID_VALUE, "name is NULL, but ", paths.front(), " has ", by_name.size(), " tensors");
  }
  const auto found = by_name.find(name);
  if (found == by_name.end()) fail(LACUNA_INVALID_VALUE, paths.front(), " has no tensor ", quote(name));
  return *found->second;
}

std::string lacuna_file_s::place_of(const Tensor& tensor) const {
  return paths.front() + ": tensor " + quote(tensor.name);
}

lacuna_status lacuna_file_info_init(lacuna_file_info* info, size_t size) {
  return guarded([&] { fill_struct(info, size, {}, "info"); });
}

lacuna_status lacuna_tensor_info_init(lacuna_tensor_info* info, size_t size) {
  return guarded([&] { fill_struct(info, size, {}, "info"); });
}

lacuna_status lacuna_file_open(lacuna_file* file, const char* path) {
  return guarded([&] {
    lacuna_file& opened = required(file, "file");
    opened = new lacuna_file_s(present(path, "path"));
  });
}

lacuna_status lacuna_edge_list_init(lacuna_edge_list* edges, size_t size, lacuna_graph graph) {
  lacuna_edge_list defaults{};
  defaults.graph = graph;
  defaults.first_id = LACUNA_FROM_FILE;
  return guarded([&] { fill_struct(edges, size, defaults, "edges"); });
}

lacuna_status lacuna_file_open_edges(lacuna_file* file, const char* path, const lacuna_edge_list* edges) {
  return guarded([&] {
    lacuna_file& opened = required(file, "file");
    const lacuna_edge_list options = read_struct(edges, "edges");
    check_edge_list(options);
    opened = new lacuna_file_s(present(path, "path"), &options);
  });
}

lacuna_status lacuna_file_close(lacuna_file file) {
  delete file;
  return LACUNA_SUCCESS;
}

lacuna_status lacuna_file_get_info(lacuna_file file, lacuna_file_info* info) {
  return guarded([&] {
    const lacuna_file_s& open = required(file, "file");
    write_struct(info,
                 {.size = 0,
                  .tensor_count = open.contents.tensors.size(),
                  .metadata_count = open.metadata_keys.size(),
                  .metadata_keys = open.metadata_keys.data(),
                  .metadata_values = open.metadata_values.data(),
                  .path_count = open.path_texts.size(),
                  .paths = open.path_texts.data()},
                 "info");
  });
}

lacuna_status lacuna_file_get_tensor(lacuna_file file, size_t index, lacuna_tensor_info* info) {
  return guarded([&] {
    const std::vector<Tensor>& tensors = required(file, "file").contents.tensors;
    if (index >= tensors.size()) {
      fail(LACUNA_INVALID_VALUE, "index is ", index, ", but the file has ", tensors.size(), " tensors");
    }
    report_tensor(*file, tensors[index], info);
  });
}

lacuna_status lacuna_file_find_tensor(lacuna_file file, const char* name, lacuna_tensor_info* info) {
  return guarded([&] {
    const lacuna_file_s& open = required(file, "file");
    report_tensor(open, open.find(name), info);
  });
}
