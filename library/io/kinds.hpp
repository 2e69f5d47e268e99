// The kinds of file. Each has a folder that holds its reader and its writer.
#pragma once

#include <lacuna/io.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/text.hpp"
#include "io/tensor.hpp"

namespace lacuna::io {

enum class FileKind : uint8_t { unknown, safetensors, index, npy, matrix_market, smtx, tar_or_zip };

// By the name alone.
inline FileKind kind_of(const std::string& path) {
  const std::string lower = lower_case(path);
  if (lower.ends_with(".safetensors")) return FileKind::safetensors;
  if (lower.ends_with(".json")) return FileKind::index;
  if (lower.ends_with(".npy")) return FileKind::npy;
  if (lower.ends_with(".mtx")) return FileKind::matrix_market;
  return lower.ends_with(".smtx") ? FileKind::smtx : FileKind::unknown;
}

inline std::string without_gz(const std::string& path) {
  return lower_case(path).ends_with(".gz") ? path.substr(0, path.size() - 3) : path;
}

// What a file unpacks to if it starts as gzip does, and else the file itself.
Source without_gzip(const Source& file);
// The size of the file on the disk sets the limit on what is unpacked.
Contents read_tar_or_zip(Source source, int64_t file_bytes);
Contents read_safetensors(const Source& source);
// Appends the path of each shard to paths, whose first is that of the index.
Contents read_sharded(const Source& index, std::vector<std::string>& paths);
Tensor read_npy(const Source& source);
Tensor read_matrix_market(const Source& source);
Tensor read_smtx(const Source& source);
Contents read_edge_text(const Source& source, const lacuna_edge_list& options);
// The edges are the only tensor, or the one called edge_index.
Contents read_edge_array(const Contents& contents, const lacuna_edge_list& options);

// The ASCII text of an .npy file that holds one short string, and nothing if it holds numbers.
std::optional<std::string> read_npy_word(const Source& source);
// If an .npz file has a sparse matrix, this reads it and removes its arrays from the members.
using NamedSources = std::map<std::string, Source>;
std::optional<Tensor> take_scipy_matrix(NamedSources& arrays);

// A file that is being written. A call that fails has added nothing.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void add_metadata(const std::string& key, const std::string& value) = 0;
  // Returns the bytes that the tensor takes.
  virtual int64_t add(const Tensor& tensor) = 0;
  virtual void commit() = 0;
};

std::unique_ptr<Sink> make_safetensors_sink(const std::string& path);
// Both refuse what such a sink would, and read no data.
void add_users_metadata(const std::string& key, const std::string& value, Metadata& metadata);
void check_safetensors(const Contents& contents);

// These write the kinds of file that hold one tensor, and return the size of the file.
int64_t write_npy(const Tensor& tensor, const Descriptor& file);
int64_t write_matrix_market(const Tensor& tensor, const Descriptor& file);
// These refuse what the two above would, and read no data.
void check_npy(const Tensor& tensor);
void check_matrix_market(const Tensor& tensor);

}  // namespace lacuna::io
