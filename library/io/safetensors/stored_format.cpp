#include "io/safetensors/stored_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "common/enums.hpp"
#include "formats/formats.hpp"
#include "io/bitmap.hpp"
#include "io/compact.hpp"
#include "io/failure.hpp"
#include "io/limits.hpp"
#include "io/safetensors/bitmask.hpp"
#include "io/safetensors/json.hpp"

namespace lacuna::io {
namespace {

constexpr const char* version_key = "lacuna.version";
constexpr const char* first_version = "1";
constexpr const char* version = "2";
constexpr std::string_view tensor_prefix = "lacuna.tensor.";

lacuna_format sparse_format_named(const std::string& name) {
  for (const Format& format : all_formats) {
    if (name == format.word && format.id != LACUNA_FORMAT_DENSE) return format.id;
  }
  fail(LACUNA_NOT_SUPPORTED, "its format is ", quote(name), ", which is not known");
}

// Returns 0 for a scalar, which require_shape then refuses.
int64_t last_extent(const Array& array) { return array.shape.empty() ? 0 : array.shape.back(); }

void check_scales(const Tensor& tensor) {
  const Shape groups = tensor.batched({tensor.rows(), group_count(tensor.quantization, tensor.cols())});
  // A framework that casts a whole model leaves FP8 codes alone only if it holds them as bytes.
  const bool is_in_bytes = tensor.quantization.codes == LACUNA_CODES_E4M3 && tensor.values().dtype->is("U8");
  if (!is_in_bytes) require_dtype(tensor.values(), dtype_of_codes(tensor.quantization.codes).name);
  require_shape(tensor.scales(), groups);
  if (!tensor.scales().dtype->is("F32")) require_dtype(tensor.scales(), tensor.dtype().name);
  if (!tensor.quantization.has_zero_points) return;
  require_shape(tensor.zero_points(), groups);
  require_dtype(tensor.zero_points(), "I8");
}

void check_arrays(const Tensor& tensor) {
  const int64_t rows = tensor.rows();
  if (tensor.format == LACUNA_FORMAT_2_4) {
    require_shape(tensor.values(), tensor.batched({rows, stored_length(tensor.quantization, tensor.cols())}));
    require_shape(tensor.indices(), tensor.batched({rows, position_bytes_per_row(tensor.cols())}));
    require_dtype(tensor.indices(), "U8");
  } else if (tensor.format == LACUNA_FORMAT_BITMAP) {
    check_bitmap(tensor);
  } else if (tensor.format == LACUNA_FORMAT_CSR) {
    require_indices(tensor.offsets(), {tensor.batch_count() * rows + 1});
    require_indices(tensor.indices(), {last_extent(tensor.indices())});
    require_shape(tensor.values(), tensor.indices().shape);
  } else {
    const int64_t size = tensor.block_size;
    if (size < 1 || size > limits::block_size) {
      bad_file("'block_size' is ", size, ", but must be from 1 to ", limits::block_size);
    }
    const int64_t width = last_extent(tensor.indices());
    if (width > limits::extent / size) bad_file("its rows have more than the limit of ", limits::extent, " values");
    require_indices(tensor.indices(), tensor.batched({ceil_div(rows, size), width}));
    require_shape(tensor.values(), tensor.batched({rows, width * size}));
  }
  if (tensor.is_quantized()) check_scales(tensor);
  check_rows_are_backed(tensor.batch_count() * std::max<int64_t>(rows, 1), tensor.stored_bytes());
}

// 0 for a name that the table lacks.
template <class Value, size_t count>
Value value_named(const std::pair<Value, const char*> (&names)[count], const std::string& name) {
  const auto* found = std::ranges::find(names, name, &std::pair<Value, const char*>::second);
  return found == std::end(names) ? Value{} : found->first;
}

Quantization read_quantization(const Json& description, lacuna_format format) {
  const Json* codes = description.find("codes");
  if (codes == nullptr) {
    for (const char* key : {"type", "group_size", "zero_points"}) {
      if (description.find(key) != nullptr) bad_file("it is described with '", key, "', but without 'codes'");
    }
    return {};
  }
  const auto count_of = [&](const char* key) {
    return description.find(key) != nullptr ? description.at(key).count() : 0;
  };
  const std::string& type = description.at("type").text();
  const Quantization found{value_named(codes_names, codes->text()), value_named(type_names, type),
                           count_of("group_size"), count_of("zero_points") != 0};
  if (found.codes == LACUNA_CODES_NONE) {
    fail(LACUNA_NOT_SUPPORTED, "its codes are ", quote(codes->text()), ", which are not known");
  }
  if (format != LACUNA_FORMAT_2_4 && (format != LACUNA_FORMAT_BITMAP || found.codes == LACUNA_CODES_I4)) {
    bad_file("its codes are ", codes->text(), ", which no ", format_of(format).name, " matrix has");
  }
  if (!has_compact_form(found.type)) bad_file("'type' is ", quote(type), ", but must be f16, bf16 or f32");
  const bool is_group = found.group_size >= smallest_group && found.group_size <= limits::extent &&
                        std::has_single_bit(static_cast<uint64_t>(found.group_size));
  if (found.group_size != 0 && !is_group) {
    bad_file("'group_size' is ", found.group_size, ", but must be 0, or a power of two from ", smallest_group, " to ",
             limits::extent);
  }
  if (count_of("zero_points") > (found.codes == LACUNA_CODES_E4M3 ? 0 : 1)) {
    bad_file("'zero_points' is ", count_of("zero_points"), ", but must be 0, or 1 for integer codes");
  }
  return found;
}

// A member of a later release may change what the arrays mean.
void read_members_of_version_2(const Json& description, Tensor& tensor) {
  constexpr std::array<std::string_view, 9> known{"format", "shape", "block_size", "axes",       "batch_rank",
                                                  "codes",  "type",  "group_size", "zero_points"};
  for (const Json& member : description.members()) {
    if (std::ranges::count(known, member.key) == 0) {
      fail(LACUNA_NOT_SUPPORTED, "it is described with ", quote(member.key), ", which Lacuna ", lacuna_version(),
           " does not know");
    }
  }
  if (const Json* axes = description.find("axes")) {
    for (const int64_t axis : axes->counts()) tensor.axes.push_back(std::min<int64_t>(axis, INT32_MAX));
  }
  if (const Json* batch_rank = description.find("batch_rank")) tensor.batch_rank = batch_rank->count();
  tensor.quantization = read_quantization(description, tensor.format);
}

// An array that is not empty stays, and assemble() refuses it as a second tensor of that name.
void take_placeholder(const std::string& name, LooseArrays& loose) {
  const auto placeholder = loose.find(name);
  if (placeholder != loose.end() && placeholder->second->source.size == 0) loose.erase(placeholder);
}

Tensor take_tensor(const std::string& name, const Json& description, bool is_first_version, LooseArrays& loose) {
  Tensor tensor;
  tensor.name = name;
  tensor.format = sparse_format_named(description.at("format").text());
  tensor.shape = description.at("shape").counts();
  if (!is_first_version) {
    read_members_of_version_2(description, tensor);
    take_placeholder(name, loose);
  }
  check_axes(tensor);
  if (tensor.format == LACUNA_FORMAT_BLOCKED_ELL) tensor.block_size = description.at("block_size").count();
  for (const std::string& suffix : array_suffixes(tensor.format, tensor.quantization)) {
    const auto array = loose.extract(name + suffix);
    if (array.empty()) bad_file("its array ", quote(name + suffix), " is missing");
    tensor.arrays.push_back(*array.mapped());
  }
  check_arrays(tensor);
  const Dtype& dtype = tensor.dtype();
  if (dtype.type == lacuna_type{}) bad_file("its values are ", dtype.name, ", which no sparse matrix has");
  if (tensor.is_compact() && !has_compact_form(dtype.type)) {
    bad_file("its values are ", dtype.name, ", but those of a bitmap without codes are F16, BF16 or F32");
  }
  return tensor;
}

std::vector<Tensor> take_described_tensors(const Metadata& metadata, LooseArrays& loose) {
  const auto stated = metadata.find(version_key);
  std::vector<Tensor> tensors;
  for (const auto& entry : metadata) {
    if (!entry.first.starts_with(tensor_prefix)) continue;
    if (stated == metadata.end()) bad_file("the metadata has ", quote(entry.first), ", but lacks '", version_key, "'");
    const std::string name = entry.first.substr(tensor_prefix.size());
    within("tensor " + quote(name), [&] {
      tensors.push_back(take_tensor(name, parse_object(entry.second), stated->second == first_version, loose));
    });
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

void check_version(const Metadata& metadata) {
  const auto stated = metadata.find(version_key);
  if (stated != metadata.end() && stated->second != first_version && stated->second != version) {
    fail(LACUNA_NOT_SUPPORTED, "it has version ", quote(stated->second), " of the stored format, but Lacuna ",
         lacuna_version(), " reads versions ", first_version, " and ", version);
  }
}

void join_metadata(const std::string& shard, const Metadata& metadata, Metadata& whole) {
  for (const auto& [key, value] : metadata) {
    std::string& joined = whole.emplace(key, value).first->second;
    if (joined == value) continue;
    if (key == version_key) {
      joined = std::max(joined, value);  // version 2 reads the tensors of version 1 too
    } else if (is_key_of_format(key)) {
      bad_file(quote(key), " differs from that of an earlier shard");
    } else {
      whole.emplace(std::string(shard).append(":").append(key), value);
    }
  }
}

void describe(const Tensor& tensor, Metadata& metadata) {
  std::string description = R"({"format":")";
  description.append(format_of(tensor.format).word);
  description.append(R"(","shape":)").append(shape_text(tensor.shape));
  if (!tensor.axes.empty()) {
    description.append(R"(,"axes":)").append(shape_text({tensor.axes.begin(), tensor.axes.end()}));
  }
  if (tensor.batch_rank != 0) description.append(R"(,"batch_rank":)").append(std::to_string(tensor.batch_rank));
  if (tensor.format == LACUNA_FORMAT_BLOCKED_ELL) {
    description.append(R"(,"block_size":)").append(std::to_string(tensor.block_size));
  }
  if (tensor.is_quantized()) {
    const Quantization& quantization = tensor.quantization;
    description.append(R"(,"codes":")").append(name_in(codes_names, quantization.codes));
    description.append(R"(","type":")").append(lacuna_type_name(quantization.type));
    description.append(R"(","group_size":)").append(std::to_string(quantization.group_size));
    if (quantization.has_zero_points) description.append(R"(,"zero_points":1)");
  }
  metadata.emplace(version_key, version);
  metadata[std::string(tensor_prefix) + tensor.name] = description + "}";
}

bool is_key_of_format(const std::string& key) { return key == version_key || key.starts_with(tensor_prefix); }

}  // namespace lacuna::io
