// An open file, and the tensors in it.
#pragma once

#include <lacuna/io.h>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/structs.hpp"
#include "io/failure.hpp"
#include "io/tensor.hpp"

template <>
inline constexpr size_t lacuna::oldest_size<lacuna_tensor_info> = offsetof(lacuna_tensor_info, axes);

struct lacuna_file_s {
  // With edges, the file is read as an edge list.
  explicit lacuna_file_s(const std::string& path, const lacuna_edge_list* edges = nullptr);
  lacuna_file_s(const lacuna_file_s&) = delete;
  lacuna_file_s& operator=(const lacuna_file_s&) = delete;

  // Null names the only one, or the main one.
  [[nodiscard]] const lacuna::io::Tensor& find(const char* name) const;
  // For the front of a message.
  [[nodiscard]] std::string place_of(const lacuna::io::Tensor& tensor) const;

  std::vector<std::string> paths;
  lacuna::io::Contents contents;
  std::map<std::string_view, const lacuna::io::Tensor*> by_name;
  std::vector<const char*> metadata_keys;
  std::vector<const char*> metadata_values;
  std::vector<const char*> path_texts;
};
