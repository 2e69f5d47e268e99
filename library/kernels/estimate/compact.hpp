// What the estimates of the families that read compact matrices share.
#pragma once

#include "kernels/family.hpp"

namespace lacuna {

bool multiplies_or_groups(Operation operation);

// The clocks in which the memory, at its peak, gives all of A that is read.
double reading_clocks(const Shape& shape, const DeviceTraits& device);
// The tiles across B that get a block: in a grouped product, the slots of kernels/shared/column_tiles.hpp.
int64_t column_slots(const Shape& shape, int tile_cols);
// These two count over the whole batch. The sizes of groups are not known, so they are taken to be equal.
double busy_items(const Shape& shape);
double busy_column_tiles(const Shape& shape, int tile_cols);

}  // namespace lacuna
