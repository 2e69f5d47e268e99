#include "kernels/estimate/compact.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna {

bool multiplies_or_groups(Operation operation) {
  return operation == Operation::multiply || operation == Operation::multiply_groups;
}

double reading_clocks(const Shape& shape, const DeviceTraits& device) {
  const double elements = 1.0 * shape.m * shape.k;
  const double values = shape.route == LACUNA_ROUTE_BITMAP ? shape.terms : elements / 2;
  const double bytes = (values * code_bits(shape.codes, shape.a_type) + elements) / 8 * busy_items(shape);
  return bytes * device.clock_ghz / device.memory_gbps;
}

int64_t column_slots(const Shape& shape, int tile_cols) {
  if (shape.operation == Operation::multiply_groups) return shape.n / tile_cols + shape.batch;
  return ceil_div<int64_t>(shape.n, tile_cols);
}

double busy_items(const Shape& shape) {
  return shape.operation == Operation::multiply_groups ? std::min(shape.batch, shape.n) : shape.batch;
}

double busy_column_tiles(const Shape& shape, int tile_cols) {
  const double items = busy_items(shape);
  return items * std::ceil((shape.operation == Operation::multiply_groups ? shape.n / items : shape.n) / tile_cols);
}

}  // namespace lacuna
