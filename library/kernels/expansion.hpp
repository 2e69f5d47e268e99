// How the kernels for plain 2:4 and dense get to multiply a compact matrix: it is expanded into the end of the
// workspace, a panel of rows at a time.
#pragma once

#include <optional>

#include "kernels/family.hpp"

namespace lacuna {

struct LaunchContext;

struct Panels {
  Shape plain;  // of a whole panel, as 2:4 or dense, with the workspace that is left
  int64_t values_row_bytes;
  int64_t positions_row_bytes;
};

// Empty unless the matrix is compact and the workspace holds a panel.
std::optional<Panels> panels_of(const Shape& shape);
// Of the whole product, from that of a panel's.
double expanded_us(const Shape& shape, int64_t panel_rows, double panel_us, const DeviceTraits& device);

// Enqueues the expansion of a panel's A, and returns the product with that in its place.
AnyProduct expanded(const CompactProduct& panel, const Panels& panels, const DeviceTraits& device,
                    const LaunchContext& context);

}  // namespace lacuna
