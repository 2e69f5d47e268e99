// Passes that a product makes over its inputs before it writes. Each says only whether it found anything, so its loop
// has no branch and is vectorised.
#pragma once

#include "formats/matrix.hpp"
#include "host/team.hpp"

namespace lacuna::host {

bool has_non_finite(const View& view, const Dimensions& extents, Team& team);

// Whether the offsets, indices or positions of a format that products read are all sound.
bool is_sound(const Structured& arrays, const Dimensions& extents, Team& team);
bool is_sound(const Csr& csr, const Dimensions& extents, Team& team);
bool is_sound(const BlockedEll& ell, const Dimensions& extents, Team& team);

}  // namespace lacuna::host
