#include "io/safetensors_header.hpp"

#include "io/failure.hpp"
#include "io/json.hpp"
#include "io/limits.hpp"
#include "io/readers.hpp"
#include "io/stored_format.hpp"

namespace lacuna::io {
namespace {

template <class... Parts>
[[noreturn]] void refuse_header(const Parts&... parts) {
  fail(LACUNA_NOT_SUPPORTED, "its header would be past a limit: ", parts...);
}

// A file that could not be read again must not be written.
void check_header(const std::string& header) {
  try {
    for_each_member(memory_source(std::vector(header.begin(), header.end())), [](const Json& /*member*/) {});
  } catch (const Error& error) {
    refuse_header(error.what());
  }
}

}  // namespace

Entries entries_of(const Tensor& tensor, const std::set<std::string>& taken) {
  Entries entries{tensor.stored_arrays(), {}, {tensor.name}};
  if (tensor.format != LACUNA_FORMAT_DENSE && tensor.foreign.empty()) {
    describe(tensor, entries.description);
    // Other loaders pass over a missing weight and leave it random, but stop at one of the wrong shape.
    entries.arrays.push_back({tensor.name, tensor.values().dtype, {0}, {}});
  }
  for (const Array& array : entries.arrays) {
    if (array.dtype->is("C128")) fail(LACUNA_NOT_SUPPORTED, "safetensors has no dtype for c64: use c32");
    entries.names.insert(array.name);
  }
  for (const std::string& name : entries.names) {
    require_utf8(name);
    if (taken.contains(name)) fail(LACUNA_INVALID_VALUE, "the name ", quote(name), " is taken");
  }
  return entries;
}

void add_users_metadata(const std::string& key, const std::string& value, Metadata& metadata) {
  if (is_key_of_format(key)) fail(LACUNA_INVALID_VALUE, "the key ", quote(key), " belongs to the stored format");
  require_utf8(key);
  require_utf8(value);
  if (!metadata.emplace(key, value).second) fail(LACUNA_INVALID_VALUE, "the key ", quote(key), " is taken");
}

std::string compose_header(const Metadata& metadata, const std::list<Array>& arrays) {
  std::string header = "{";
  const auto open_member = [&](const std::string& key) {
    header.append(header.back() == '{' ? "" : ",").append(json_string(key)).append(":");
  };
  if (!metadata.empty()) {
    open_member(safetensors_metadata_key);
    header += '{';
    for (const auto& [key, value] : metadata) {
      open_member(key);
      header += json_string(value);
    }
    header += '}';
  }
  int64_t offset = 0;
  for (const Array& array : arrays) {
    open_member(array.name);
    header.append(R"({"dtype":")").append(array.dtype->name).append(R"(","shape":)").append(shape_text(array.shape));
    header.append(R"(,"data_offsets":)").append(shape_text({offset, offset + array.source.size})).append("}");
    offset += array.source.size;
  }
  header += '}';
  check_header(header);
  return header;
}

void check_header_of(const Contents& contents) {
  Metadata metadata = contents.metadata;
  std::set<std::string> names{safetensors_metadata_key};
  std::list<Array> arrays;
  for (const Tensor& tensor : contents.tensors) {
    Entries entries = within("tensor " + quote(tensor.name), [&] { return entries_of(tensor, names); });
    metadata.merge(entries.description);
    names.merge(entries.names);
    arrays.insert(arrays.end(), entries.arrays.begin(), entries.arrays.end());
    if (arrays.size() > limits::json_members) {
      refuse_header("its ", contents.tensors.size(), " tensors need more than ", limits::json_members, " arrays");
    }
  }
  compose_header(metadata, arrays);
}

}  // namespace lacuna::io
