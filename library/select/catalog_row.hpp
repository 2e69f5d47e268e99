#pragma once

#include "select/kernel_spec.hpp"

namespace lacuna::catalog_rows {

// Compile time limits how many configurations a pair of types gets: a row serves the pairs of its rank and above.
enum Rank : uint8_t { rare, common, main };

struct Row {
  Chip chip;
  Family family;
  Rank rank;
  Tiling tiling;  // K counts 16-bit elements; 8-bit types get twice as many
  Multicast multicast = Multicast::none;
};

using enum Chip;
using enum Family;

}  // namespace lacuna::catalog_rows
