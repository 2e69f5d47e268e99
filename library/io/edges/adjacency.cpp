// Makes the matrix of a list of edges, with a row for each target and a column for each source.
#include <algorithm>
#include <cmath>
#include <sstream>
#include <tuple>

#include "io/edges/listing.hpp"
#include "io/entries.hpp"

namespace lacuna::io {
namespace {

int64_t first_id_of(const Listing& listing, const lacuna_edge_list& options) {
  if (options.first_id != LACUNA_FROM_FILE) return options.first_id;
  if (listing.first_id) return *listing.first_id;
  const auto has_zero = [](const Edge& edge) { return edge.row == 0 || edge.col == 0; };
  if (!listing.edges.empty() && std::ranges::none_of(listing.edges, has_zero)) {
    bad_file("no edge has node 0, so the ids may count from 0 or from 1: say which (--first-id)");
  }
  return 0;
}

// The number of nodes at one end of the edges. `given` is the caller's, and `stated` the file's.
int64_t count_nodes(const Listing& listing, int64_t Edge::* end, int64_t first_id, int64_t given, int64_t stated) {
  int64_t count = std::max<int64_t>(given == 0 ? stated : given, 0);
  for (const Edge& edge : listing.edges) {
    const int64_t id = edge.*end;
    if (id < first_id) listing.refuse(edge.place, "it has node ", id, ", but the ids count from ", first_id);
    if (given != 0 && id - first_id >= given) {
      listing.refuse(edge.place, "it has node ", id, ", but the last of ", given, " nodes is ", first_id + given - 1);
    }
    count = std::max(count, id - first_id + 1);
  }
  return count;
}

void check_rows(const Listing& listing, int64_t rows, int64_t first_id) {
  try {
    check_rows_are_backed(rows, std::ssize(listing.edges));
  } catch (const Error& error) {
    const int64_t last = first_id + rows - 1;
    const auto edge =
        std::ranges::find_if(listing.edges, [&](const Edge& e) { return e.row == last || e.col == last; });
    if (edge == listing.edges.end()) throw;
    listing.refuse(edge->place, "with node ", last, " ", error.what(), ": number the nodes without such gaps");
  }
}

// Leaves the edges sorted, and returns how many it has merged into others.
int64_t merge_repeats(Listing& listing, lacuna_repeats repeats, bool are_mirrored) {
  std::vector<Edge>& edges = listing.edges;
  std::ranges::sort(edges, {}, [](const Edge& edge) { return std::tie(edge.row, edge.col, edge.place); });
  size_t kept = 0;
  for (const Edge& edge : edges) {
    if (kept == 0 || edges[kept - 1].row != edge.row || edges[kept - 1].col != edge.col) {
      edges[kept++] = edge;
      continue;
    }
    Edge& first = edges[kept - 1];
    const auto refuse = [&](const char* cause) {
      listing.refuse(edge.place, "it repeats ", listing.place_name, " ", first.place, cause);
    };
    if (repeats == LACUNA_REPEATS_ONCE) {
      if (edge.value != first.value) refuse(" with another weight, so the two cannot count once");
    } else if (repeats == LACUNA_REPEATS_DEFAULT && are_mirrored) {
      refuse(" in the other direction: say whether the two are one edge (--repeats once) or add up (--repeats add)");
    } else {
      first.value += edge.value;
      const bool fits = listing.has_weights ? std::isfinite(first.value) : first.value <= 0x1p24;
      if (!fits) refuse(", and the sum is too large for the values' type");
    }
  }
  const int64_t merged = edges.size() - kept;
  edges.resize(kept);
  return merged;
}

void add_reverses(std::vector<Edge>& edges) {
  const size_t listed = edges.size();
  edges.reserve(2 * listed);
  for (size_t i = 0; i < listed; ++i) {
    const Edge edge = edges[i];
    if (edge.row != edge.col) edges.push_back({edge.col, edge.row, edge.value, edge.place});
  }
}

}  // namespace

Contents adjacency_matrix(Listing listing, const lacuna_edge_list& options) {
  const int64_t listed = std::ssize(listing.edges);
  if (listed == 0 && options.nodes == 0)
    bad_file("it has no edge: if that is right, give the number of nodes (--nodes)");
  const bool is_bipartite = options.graph == LACUNA_GRAPH_BIPARTITE;
  const int64_t first_id = first_id_of(listing, options);
  int64_t cols = count_nodes(listing, &Edge::col, first_id, options.nodes, listing.source_nodes);
  int64_t rows = count_nodes(listing, &Edge::row, first_id, is_bipartite ? options.target_nodes : options.nodes,
                             listing.target_nodes);
  if (!is_bipartite) rows = cols = std::max(rows, cols);

  int64_t repeats = merge_repeats(listing, options.repeats, false);
  if (options.graph == LACUNA_GRAPH_UNDIRECTED) {
    add_reverses(listing.edges);
    repeats += merge_repeats(listing, options.repeats, true) / 2;
  }
  check_rows(listing, rows, first_id);
  for (Edge& edge : listing.edges) {
    edge.row -= first_id;
    edge.col -= first_id;
  }

  std::ostringstream reading;
  reading.imbue(std::locale::classic());
  reading << "Edges: " << listed << (options.graph == LACUNA_GRAPH_UNDIRECTED ? ", each in both directions" : "")
          << "; " << listing.form << ". Repeats: " << repeats;
  if (repeats > 0) reading << (options.repeats == LACUNA_REPEATS_ONCE ? ", dropped" : ", added up");
  reading << ". Nodes: " << cols;
  if (is_bipartite) reading << " sources and " << rows << " targets";
  reading << ", from id " << first_id << (options.nodes == 0 ? " to the last that the file shows" : "")
          << ". The rows are the targets.";
  const Dtype& dtype = dtype_named(listing.has_weights ? "F64" : "F32");
  return {{csr_of_entries(std::move(listing.edges), rows, cols, dtype)}, {{"edge_list", reading.str()}}};
}

}  // namespace lacuna::io
