#include "kernels/expansion.hpp"

#include <algorithm>

#include "kernels/estimate/expansion_costs.hpp"

namespace lacuna {

std::optional<Panels> panels_of(const Shape& shape) {
  constexpr int64_t most_bytes = int64_t{1} << 30;  // the expansion counts in 31 bits
  constexpr int64_t longest_k = int64_t{1} << 20;   // the strips of a tile stay short
  constexpr int64_t alignment = 256;
  if (!shape.is_compact() || shape.operation != Operation::multiply || shape.k == 0 || shape.k > longest_k)
    return std::nullopt;
  const bool is_bitmap = shape.route == LACUNA_ROUTE_BITMAP;
  const int64_t octets = position_bytes_per_row(shape.k);
  Panels panels{shape, padded_line_bytes(octets * (is_bitmap ? 8 : 4) * size_of(shape.a_type)),
                is_bitmap ? 0 : padded_line_bytes(octets)};
  const int64_t row_bytes = panels.values_row_bytes + panels.positions_row_bytes;
  // A sixteenth stays free for partial sums and for a copy of B.
  const int64_t room = std::min((shape.workspace_bytes - counter_bytes - alignment) / 16 * 15, most_bytes);
  const int64_t rows = room / row_bytes / shape.batch;
  Shape& plain = panels.plain;
  if (rows < shape.m) {
    // Panels begin on whole tiles if they can, and else where D is still as aligned as it was.
    const int64_t unit = rows >= tallest_tile ? tallest_tile : 64;
    if (rows < unit) return std::nullopt;
    plain.m = round_up(ceil_div(shape.m, ceil_div(shape.m, rows / unit * unit)), unit);
  }
  plain.workspace_bytes = (shape.workspace_bytes - plain.m * row_bytes * shape.batch) / alignment * alignment;
  plain.route = is_bitmap ? LACUNA_ROUTE_DENSE : LACUNA_ROUTE_2_4;
  plain.codes = LACUNA_CODES_NONE;
  plain.terms = plain.scale_bytes = 0;
  plain.group_bits = whole_row_bits;
  plain.values_aligned = plain.positions_aligned = true;
  return panels;
}

double expanded_us(const Shape& shape, int64_t panel_rows, double panel_us, const DeviceTraits& device) {
  const double octets = 1.0 * shape.m * shape.k * shape.batch / 8;
  const double per_octet = (shape.route == LACUNA_ROUTE_BITMAP ? costs::expand_bitmap : costs::expand_2_4).on(device);
  const double count = ceil_div(shape.m, panel_rows);
  const double clocks = count * costs::expand_start.on(device) + octets * per_octet / device.compute_units;
  return count * panel_us + clocks / (1000 * device.clock_ghz);
}

}  // namespace lacuna
