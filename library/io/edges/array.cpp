// Reads edges from an array of integers: PyG's edge_index, which is 2 x E, or its transpose.
#include <algorithm>

#include "io/edges/listing.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

const Array& edge_index_of(const Contents& contents) {
  const std::vector<Tensor>& tensors = contents.tensors;
  const auto found = tensors.size() == 1 ? tensors.begin() : std::ranges::find(tensors, "edge_index", &Tensor::name);
  if (found == tensors.end()) bad_file("none of its ", tensors.size(), " tensors is called 'edge_index'");
  if (found->format != LACUNA_FORMAT_DENSE) bad_file("it holds a sparse matrix already, and no list of edges");
  const Array& array = found->values();
  const bool has_pairs = array.shape.size() == 2 && (array.shape[0] == 2 || array.shape[1] == 2);
  if (!has_pairs || !array.dtype->is_integer() || array.dtype->is("BOOL")) {
    bad_file("it holds ", array.dtype->name, " in the shape ", shape_text(array.shape),
             ", but edges are integers in the shape [2,E] or [E,2]");
  }
  return array;
}

int64_t read_id(const Listing& listing, int64_t place, const Dtype& dtype, const std::byte* element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, dtype.bytes());
  if (dtype.name[0] == 'I' && bits >> (dtype.bits - 1) != 0) {
    const int unused = 64 - dtype.bits;
    listing.refuse(place, "it has node ", static_cast<int64_t>(bits << unused) >> unused, ", but no id is negative");
  }
  if (bits >= uint64_t{limits::extent}) {
    listing.refuse(place, "it has node ", bits, ", but the limit is ", limits::extent - 1, ": number the nodes anew");
  }
  return static_cast<int64_t>(bits);
}

}  // namespace

Contents read_edge_array(const Contents& contents, const lacuna_edge_list& options) {
  const Array& array = edge_index_of(contents);
  if (options.source_column > 2 || options.target_column > 2 || options.weight_column != 0) {
    bad_file("an array of edges has only the columns 1 and 2");
  }
  const bool is_edge_index = array.shape[0] == 2;
  const int64_t count = array.shape[is_edge_index ? 1 : 0];
  const int source = options.source_column == 2 ? 1 : 0;

  Listing listing;
  listing.place_name = "edge";
  listing.first_id = 0;
  listing.form = std::string("the sources are the ") + (source == 0 ? "first " : "second ") +
                 (is_edge_index ? "row" : "column") + ", and there are no weights";
  listing.edges.reserve(count);
  const std::vector<std::byte> elements = array.source.all();
  for (int64_t edge = 0; edge < count; ++edge) {
    const auto id_at = [&](int end) {
      const int64_t index = is_edge_index ? end * count + edge : 2 * edge + end;
      return read_id(listing, edge, *array.dtype, &elements[index * array.dtype->bytes()]);
    };
    listing.edges.push_back({id_at(1 - source), id_at(source), 1, edge});
  }
  return adjacency_matrix(std::move(listing), options);
}

}  // namespace lacuna::io
