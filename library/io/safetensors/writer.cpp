// Writes safetensors a tensor at a time, though its header comes first and names them all.
#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"
#include "io/safetensors/json.hpp"
#include "io/safetensors/stored_format.hpp"

namespace lacuna::io {
namespace {

constexpr int64_t alignment = 8;  // of the widest element, and the size of the header's length
// Left for the header of some thousands of tensors. The data moves if that is too little, or wastes too much.
constexpr int64_t header_room = int64_t{1} << 20;
constexpr int64_t least_data_to_keep_room = 128 * header_room;

// What one tensor adds to a header.
struct Entries {
  std::vector<Array> arrays;
  Metadata description;
  std::set<std::string> names;
};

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

Entries entries_of(const Tensor& tensor, const std::set<std::string>& taken) {
  Entries entries{tensor.stored_arrays(), {}, {tensor.name}};
  if (tensor.format != LACUNA_FORMAT_DENSE && tensor.foreign.empty()) {
    describe(tensor, entries.description);
    // Other loaders pass over a missing weight and leave it random, but stop at one of the wrong shape.
    entries.arrays.push_back({tensor.name, &tensor.dtype(), {0}, {}});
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

// The arrays' data follows in their order.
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

void move_bytes(const Descriptor& file, int64_t from, int64_t to, int64_t bytes) {
  std::vector<std::byte> chunk(chunk_bytes);
  for (int64_t done = 0; done < bytes && from != to; done += chunk_bytes) {
    const int64_t piece = std::min(chunk_bytes, bytes - done);
    const int64_t offset = to < from ? done : bytes - done - piece;
    file.read(from + offset, piece, chunk.data());
    file.write(to + offset, piece, chunk.data());
  }
}

class SafetensorsSink final : public Sink {
 public:
  explicit SafetensorsSink(const std::string& path) : file_(path), ragged_file_(path) {}

  void add_metadata(const std::string& key, const std::string& value) override {
    add_users_metadata(key, value, metadata_);
  }

  int64_t add(const Tensor& tensor) override {
    Entries entries = entries_of(tensor, names_);
    std::list<Array> aligned;
    std::list<Array> ragged;
    int64_t data_bytes = data_bytes_;
    int64_t ragged_bytes = ragged_bytes_;
    for (const Array& array : entries.arrays) {
      if (array.source.size % alignment == 0) {
        aligned.push_back(append(array, file_, header_room, data_bytes));
      } else {
        ragged.push_back(append(array, ragged_file_, 0, ragged_bytes));
      }
    }
    const int64_t bytes = tensor.stored_bytes();

    // Nothing below allocates, so a tensor is added whole or not at all.
    metadata_.merge(entries.description);
    names_.merge(entries.names);
    arrays_.splice(arrays_.end(), aligned);
    ragged_.splice(ragged_.end(), ragged);
    data_bytes_ = data_bytes;
    ragged_bytes_ = ragged_bytes;
    return bytes;
  }

  void commit() override {
    const auto rank = [](const Array& array) { return std::pair(-array.dtype->bits, std::string_view(array.name)); };
    ragged_.sort([&](const Array& left, const Array& right) { return rank(left) < rank(right); });
    for (const Array& array : ragged_) arrays_.push_back(append(array, file_, header_room, data_bytes_));

    std::string header = compose_header(metadata_, arrays_);
    int64_t data_start = alignment + round_up<int64_t>(header.size(), alignment);
    if (data_bytes_ >= least_data_to_keep_room) data_start = std::max(data_start, header_room);
    move_bytes(file_, header_room, data_start, data_bytes_);
    const int64_t length = data_start - alignment;
    header.resize(length, ' ');
    file_.write(0, sizeof length, &length);
    file_.write(sizeof length, length, header.data());
    file_.commit(data_start + data_bytes_);
  }

 private:
  static Array append(Array array, const AtomicFile& file, int64_t start, int64_t& used) {
    array.source.write(file, start + used);
    array.source =
        make_source(array.source.size, [&file, first = start + used](int64_t offset, int64_t bytes, std::byte* to) {
          file.read(first + offset, bytes, to);
        });
    used += array.source.size;
    return array;
  }

  AtomicFile file_;
  std::list<Array> arrays_;
  int64_t data_bytes_ = 0;
  // safetensors allows no gaps, so an array that would misalign the next ones waits here and goes last.
  AtomicFile ragged_file_;
  std::list<Array> ragged_;
  int64_t ragged_bytes_ = 0;
  Metadata metadata_;
  std::set<std::string> names_{safetensors_metadata_key};
};

}  // namespace

std::unique_ptr<Sink> make_safetensors_sink(const std::string& path) { return std::make_unique<SafetensorsSink>(path); }

void add_users_metadata(const std::string& key, const std::string& value, Metadata& metadata) {
  if (is_key_of_format(key)) fail(LACUNA_INVALID_VALUE, "the key ", quote(key), " belongs to the stored format");
  require_utf8(key);
  require_utf8(value);
  if (!metadata.emplace(key, value).second) fail(LACUNA_INVALID_VALUE, "the key ", quote(key), " is taken");
}

void check_safetensors(const Contents& contents) {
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
