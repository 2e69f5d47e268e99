// One pass over a pattern, for all that the choice of a route depends on.
#include <algorithm>
#include <array>
#include <mutex>

#include "host/convert/bands.hpp"
#include "host/convert/converter.hpp"

namespace lacuna::host {
namespace {

// Smaller blocks lose to CSR, and larger ones gain next to nothing over the last of these.
constexpr std::array<int64_t, 3> block_sizes = {4, 8, 16};

bool is_2_4(const std::vector<Entry>& entries) {
  for (size_t third = 2; third < entries.size(); ++third) {
    const Entry& first = entries[third - 2];
    if (first.row == entries[third].row && first.col / 4 == entries[third].col / 4) return false;
  }
  return true;
}

Blocking blocking_of(Band& band, int64_t size, const Dimensions& extents) {
  Blocking blocking{.block_size = size};
  band.for_each_block_row(size, [&](int64_t index, std::span<Entry> entries) {
    const BlockColumns columns(entries, size);
    const int64_t overhang = std::max<int64_t>((columns[columns.size() - 1] + 1) * size - extents.cols, 0);
    blocking.covered += std::min(size, extents.rows - index * size) * (columns.size() * size - overhang);
    blocking.width = std::max(blocking.width, columns.size());
  });
  return blocking;
}

}  // namespace

Census HostConverter::inspect(const Matrix& matrix, Arena& /*scratch*/) {
  Census census;
  for (const int64_t size : block_sizes) census.blockings.push_back({.block_size = size});
  std::mutex mutex;
  for_each_band(matrix, true, block_sizes.back(), *team_, [&](Band& band) {
    const bool conforms = is_2_4(band.entries);
    std::array<Blocking, block_sizes.size()> blockings;
    for (size_t i = 0; i < blockings.size(); ++i) blockings[i] = blocking_of(band, block_sizes[i], matrix.extents);

    const std::scoped_lock lock(mutex);
    census.stored += band.stored;
    census.entries += std::ssize(band.entries);
    census.is_2_4 = census.is_2_4 && conforms;
    for (size_t i = 0; i < blockings.size(); ++i) {
      census.blockings[i].covered += blockings[i].covered;
      census.blockings[i].width = std::max(census.blockings[i].width, blockings[i].width);
    }
  });
  return census;
}

}  // namespace lacuna::host
