// Reads safetensors: one file, or the shards that an index names.
#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/safetensors/json.hpp"
#include "io/safetensors/stored_format.hpp"
#include "io/signature.hpp"

namespace lacuna::io {
namespace {

void read_metadata(const Json& object, Metadata& metadata) {
  if (!metadata.empty()) bad_file("it is given twice");
  if (object.kind == Json::Kind::null) return;
  for (const Json& member : object.members()) {
    if (!metadata.emplace(member.key, member.text()).second) bad_file(quote(member.key), " is given twice");
  }
}

Array read_array(const Json& entry, const Source& data) {
  const Shape range = entry.at("data_offsets").counts();
  if (range.size() != 2 || range[0] > range[1]) bad_file("'data_offsets' must be a start and an end");
  if (range[1] > data.size) {
    bad_file("it ends at byte ", range[1], " of the data, but the file is cut short after ", data.size);
  }
  Array array{entry.key, &dtype_named(entry.at("dtype").text()), entry.at("shape").counts(),
              data.part(range[0], range[1] - range[0])};
  check_array(array);
  return array;
}

void put_in_order_of_data(std::vector<Array>& arrays, const Source& data) {
  std::ranges::sort(arrays, {},
                    [](const Array& array) { return std::tie(array.source.start, array.source.size, array.name); });
  int64_t end = data.start;
  for (const Array& array : arrays) {
    if (array.source.start != end) {
      bad_file("tensor ", quote(array.name), " starts at byte ", array.source.start - data.start,
               " of the data, but the one before it ends at ", end - data.start);
    }
    end += array.source.size;
  }
  const int64_t rest = data.start + data.size - end;
  if (rest != 0) bad_file("it has ", rest, " bytes after its last tensor");
}

// The names of the tensors in each shard.
std::map<std::string, std::vector<std::string>> read_weight_map(const Source& index) {
  std::map<std::string, std::vector<std::string>> shards;
  bool found = false;
  for_each_member(index, [&](const Json& member) {
    if (member.key != "weight_map") return;
    if (std::exchange(found, true)) bad_file("'weight_map' is given twice");
    for (const Json& tensor : member.members()) shards[tensor.text()].push_back(tensor.key);
  });
  if (!found) bad_file("it has no 'weight_map', so it is not the index of a checkpoint");
  return shards;
}

Archive read_archive(const Source& source) {
  uint64_t length = 0;
  constexpr int64_t length_bytes = sizeof length;
  source.read(0, length_bytes, &length);
  if (length > static_cast<uint64_t>(source.size - length_bytes)) {
    bad_file("it starts with ", quote(source.text(0, length_bytes)), ", which gives a header of ", length,
             " bytes in a file of ", source.size, ": it is cut short, or not safetensors");
  }
  const Source header = source.part(length_bytes, length);
  const Source data = source.part(length_bytes + length, source.size - length_bytes - length);
  Archive archive;
  for_each_member(header, [&](const Json& member) {
    if (member.key == safetensors_metadata_key) {
      within("the metadata", [&] { read_metadata(member, archive.metadata); });
    } else {
      archive.arrays.push_back(within("tensor " + quote(member.key), [&] { return read_array(member, data); }));
    }
  });
  check_version(archive.metadata);
  put_in_order_of_data(archive.arrays, data);
  return archive;
}

Archive read_shard(const std::string& path, const std::vector<std::string>& tensors) {
  Archive shard = read_or_identify(open_source(path), read_archive);
  std::set<std::string_view> missing(tensors.begin(), tensors.end());
  for (const Array& array : shard.arrays) missing.erase(array.name);
  if (!missing.empty()) bad_file("it lacks ", quote(*missing.begin()), ", which the index places there");
  return shard;
}

Archive read_shards(const Source& index, std::vector<std::string>& paths) {
  const std::string folder = paths.front().substr(0, paths.front().rfind('/') + 1);
  Archive whole;
  std::set<std::string> names;
  for (const auto& listed : read_weight_map(index)) {
    const std::string& name = listed.first;
    within("shard " + quote(name), [&] {
      if (name.starts_with('/') || ("/" + name).find("/../") != std::string::npos) {
        bad_file("it is outside the folder of the index");
      }
      Archive shard = read_shard(paths.emplace_back(folder + name), listed.second);
      for (Array& array : shard.arrays) {
        if (!names.insert(array.name).second) bad_file("tensor ", quote(array.name), " is given twice");
        array.path = paths.size() - 1;
        whole.arrays.push_back(std::move(array));
      }
      join_metadata(name, shard.metadata, whole.metadata);
    });
  }
  return whole;
}

}  // namespace

Contents read_safetensors(const Source& source) { return assemble(read_archive(source)); }
Contents read_sharded(const Source& index, std::vector<std::string>& paths) {
  return assemble(read_shards(index, paths));
}

}  // namespace lacuna::io
