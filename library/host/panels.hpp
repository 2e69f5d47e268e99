#pragma once

#include "formats/formats.hpp"
#include "host/team.hpp"

namespace lacuna::host {

// Writes the weights of a valid matrix's first rows into contiguous rows: a bitmap's as dense, and else as 2:4's
// values.
void unpack_panel(const Compact& a, int64_t rows, int64_t cols, const View& to, Team& team);

}  // namespace lacuna::host
