// The command line.
#pragma once

#include <lacuna/io.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/text.hpp"
#include "convert/layout.hpp"
#include "convert/name.hpp"

namespace lacuna::convert {

inline constexpr lacuna_type stored_type{};
inline constexpr std::array format_names{"dense", "2:4", "csr", "blocked-ell", "bitmap"};  // by lacuna_format
inline constexpr std::array codes_names{"none", "i4", "i8", "e4m3"};                       // by lacuna_codes
inline constexpr int64_t smallest_group = 32;

// Whether a bitmap or a quantised matrix can have the type.
constexpr bool has_compact_form(lacuna_type type) {
  return type == LACUNA_F16 || type == LACUNA_BF16 || type == LACUNA_F32;
}

struct LayoutOption {
  std::string glob;  // empty for all weights of the layout's rank
  Layout layout;
};

struct Options {
  std::string input;
  std::string output;
  lacuna_format format = LACUNA_FORMAT_DENSE;
  lacuna_prune prune = LACUNA_PRUNE_NONE;
  bool prunes_by_default = false;  // no flag has asked for it
  lacuna_type type = stored_type;
  lacuna_codes codes = LACUNA_CODES_NONE;
  std::optional<int64_t> group_size;
  bool zero_points = false;
  double sparsity = 0;
  int64_t block_size = 0;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::vector<LayoutOption> layouts;
  std::optional<lacuna_edge_list> edges;  // if IN is an edge list
  bool as_matrix = false;
  bool force = false;
  bool dry_run = false;

  [[nodiscard]] bool drops_values() const { return prune != LACUNA_PRUNE_NONE || sparsity > 0; }
  [[nodiscard]] bool makes_compact() const { return format == LACUNA_FORMAT_BITMAP || codes != LACUNA_CODES_NONE; }
  // Whether pruning weighs the values of one row against those of another.
  [[nodiscard]] bool compares_rows() const { return prune == LACUNA_PRUNE_TILE || sparsity > 0; }
  [[nodiscard]] bool writes_one_tensor() const { return is_any(clients::lower_case(output), "*.npy *.mtx"); }
  [[nodiscard]] bool writes_folder() const {
    return !is_any(clients::lower_case(output), "*.safetensors *.npy *.mtx *.smtx *.json");
  }
};

// Nothing if --help or --version has been answered.
std::optional<Options> parse_command_line(int argc, const char* const* argv);

}  // namespace lacuna::convert
