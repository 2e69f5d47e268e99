#include "io/stored_format.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "common/problem.hpp"
#include "io/bitmask.hpp"
#include "io/failure.hpp"
#include "io/json.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

constexpr const char* version_key = "lacuna.version";
constexpr const char* version = "1";
constexpr std::string_view tensor_prefix = "lacuna.tensor.";
constexpr std::array<std::string_view, 3> format_names{"2:4", "csr", "blocked-ell"};  // in lacuna_format's order

lacuna_format format_named(const std::string& name) {
  const auto* found = std::ranges::find(format_names, name);
  if (found == format_names.end()) fail(LACUNA_NOT_SUPPORTED, "its format is ", quote(name), ", which is not known");
  return static_cast<lacuna_format>(LACUNA_FORMAT_2_4 + (found - format_names.begin()));
}

// 0 for an array of too low a rank, which require_shape then refuses.
int64_t extent_of(const Array& array, size_t axis) { return axis < array.shape.size() ? array.shape[axis] : 0; }

void require_indices(const Array& array, const Shape& shape) {
  require_shape(array, shape);
  if (!array.dtype->is("I32")) require_dtype(array, "I64");
}

void check_arrays(const Tensor& tensor) {
  const int64_t rows = tensor.rows();
  if (tensor.format == LACUNA_FORMAT_2_4) {
    require_shape(tensor.values(), {rows, values_per_row(tensor.cols())});
    require_shape(tensor.indices(), {rows, position_bytes_per_row(tensor.cols())});
    require_dtype(tensor.indices(), "U8");
  } else if (tensor.format == LACUNA_FORMAT_CSR) {
    require_indices(tensor.offsets(), {rows + 1});
    require_indices(tensor.indices(), {extent_of(tensor.indices(), 0)});
    require_shape(tensor.values(), tensor.indices().shape);
  } else {
    const int64_t size = tensor.block_size;
    if (size < 1 || size > limits::block_size) {
      bad_file("'block_size' is ", size, ", but must be from 1 to ", limits::block_size);
    }
    const int64_t width = extent_of(tensor.indices(), 1);
    if (width > limits::extent / size) bad_file("its rows have more than the limit of ", limits::extent, " values");
    require_indices(tensor.indices(), {ceil_div(rows, size), width});
    require_shape(tensor.values(), {rows, width * size});
  }
}

Tensor take_tensor(const std::string& name, const Json& description, LooseArrays& loose) {
  Tensor tensor;
  tensor.name = name;
  tensor.format = format_named(description.at("format").text());
  tensor.shape = description.at("shape").counts();
  check_shape(tensor.shape);
  if (tensor.format == LACUNA_FORMAT_BLOCKED_ELL) tensor.block_size = description.at("block_size").count();
  for (const std::string& suffix : array_suffixes(tensor.format)) {
    const auto array = loose.extract(name + suffix);
    if (array.empty()) bad_file("its array ", quote(name + suffix), " is missing");
    tensor.arrays.push_back(*array.mapped());
  }
  check_arrays(tensor);
  if (tensor.values().dtype->type == lacuna_type{}) {
    bad_file("its values are ", tensor.values().dtype->name, ", which no sparse matrix has");
  }
  return tensor;
}

std::vector<Tensor> take_described_tensors(const Metadata& metadata, LooseArrays& loose) {
  const auto stated = metadata.find(version_key);
  if (stated != metadata.end() && stated->second != version) {
    fail(LACUNA_NOT_SUPPORTED, "it has version ", quote(stated->second), " of the stored format, but Lacuna ",
         lacuna_version(), " reads version ", version);
  }
  std::vector<Tensor> tensors;
  for (const auto& entry : metadata) {
    if (!entry.first.starts_with(tensor_prefix)) continue;
    if (stated == metadata.end()) bad_file("the metadata has ", quote(entry.first), ", but lacks '", version_key, "'");
    const std::string name = entry.first.substr(tensor_prefix.size());
    within("tensor " + quote(name), [&] { tensors.push_back(take_tensor(name, parse_object(entry.second), loose)); });
  }
  return tensors;
}

}  // namespace

Contents assemble(Archive archive) {
  LooseArrays loose;
  for (const Array& array : archive.arrays) {
    if (!loose.emplace(array.name, &array).second) bad_file("tensor ", quote(array.name), " is given twice");
  }
  std::map<std::string, Tensor> by_values;
  const auto add = [&](std::vector<Tensor> tensors) {
    for (Tensor& tensor : tensors) by_values[tensor.values().name] = std::move(tensor);
  };
  add(take_described_tensors(archive.metadata, loose));
  add(take_bitmask_tensors(loose));

  Contents contents;
  std::set<std::string> names;
  for (const Array& array : archive.arrays) {
    auto sparse = by_values.extract(array.name);
    if (sparse.empty() && !loose.contains(array.name)) continue;
    contents.tensors.push_back(sparse.empty() ? dense_tensor(array) : std::move(sparse.mapped()));
    const std::string& name = contents.tensors.back().name;
    if (!names.insert(name).second) bad_file("tensor ", quote(name), " is stored in two formats");
  }
  contents.metadata = std::move(archive.metadata);
  std::erase_if(contents.metadata, [](const auto& entry) { return is_key_of_format(entry.first); });
  return contents;
}

void describe(const Tensor& tensor, Metadata& metadata) {
  std::string description = R"({"format":")";
  description.append(format_names.at(tensor.format - LACUNA_FORMAT_2_4));
  description.append(R"(","shape":)").append(shape_text(tensor.shape));
  if (tensor.format == LACUNA_FORMAT_BLOCKED_ELL) {
    description.append(R"(,"block_size":)").append(std::to_string(tensor.block_size));
  }
  metadata.emplace(version_key, version);
  metadata[std::string(tensor_prefix) + tensor.name] = description + "}";
}

bool is_key_of_format(const std::string& key) { return key == version_key || key.starts_with(tensor_prefix); }

}  // namespace lacuna::io
