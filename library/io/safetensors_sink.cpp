// Writes safetensors a tensor at a time, though its header comes first and names them all.
#include <algorithm>
#include <list>
#include <set>
#include <utility>

#include "common/problem.hpp"
#include "io/readers.hpp"
#include "io/safetensors_header.hpp"
#include "io/sink.hpp"
#include "io/temporary.hpp"

namespace lacuna::io {
namespace {

constexpr int64_t alignment = 8;  // of the widest element, and the size of the header's length
// Left for the header of some thousands of tensors. The data moves if that is too little, or wastes too much.
constexpr int64_t header_room = int64_t{1} << 20;
constexpr int64_t least_data_to_keep_room = 128 * header_room;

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
  static Array append(Array array, const Temporary& file, int64_t start, int64_t& used) {
    file.write(start + used, array.source);
    array.source = file.source(start + used, array.source.size);
    used += array.source.size;
    return array;
  }

  Temporary file_;
  std::list<Array> arrays_;
  int64_t data_bytes_ = 0;
  // safetensors allows no gaps, so an array that would misalign the next ones waits here and goes last.
  Temporary ragged_file_;
  std::list<Array> ragged_;
  int64_t ragged_bytes_ = 0;
  Metadata metadata_;
  std::set<std::string> names_{safetensors_metadata_key};
};

}  // namespace

std::unique_ptr<Sink> make_safetensors_sink(const std::string& path) { return std::make_unique<SafetensorsSink>(path); }

}  // namespace lacuna::io
