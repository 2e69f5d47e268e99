// The edges as a file lists them, before they become a matrix.
#pragma once

#include <lacuna/io.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/tensor.hpp"

namespace lacuna::io {

struct Edge {
  int64_t row;  // the target
  int64_t col;  // the source
  double value;
  int64_t place;  // its line, or its index in an array
};

struct Listing {
  std::vector<Edge> edges;
  const char* place_name = "line";
  std::string form;  // where the ends and the weights were found, in words
  bool has_weights = false;
  // What the file says of itself.
  std::optional<int64_t> first_id;
  int64_t source_nodes = 0;
  int64_t target_nodes = 0;

  template <class... Parts>
  [[noreturn]] void refuse(int64_t place, const Parts&... parts) const {
    bad_file(place_name, " ", place, ": ", parts...);
  }
};

// Checks the ids, settles repeats, and says in the metadata how the file was read.
Contents adjacency_matrix(Listing listing, const lacuna_edge_list& options);

}  // namespace lacuna::io
