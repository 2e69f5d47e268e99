// Bands of a matrix with only the entries that a selection keeps.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>

#include "formats/conversion.hpp"
#include "host/convert/bands.hpp"

namespace lacuna::host {

// Orders blocks from the first to keep to the first to drop.
struct Rank {
  uint64_t lightness = 0;
  int64_t place = 0;  // the lower one wins a tie

  auto operator<=>(const Rank&) const = default;
};

class Selector {
 public:
  // A sparsity makes it read the matrix, to find where to cut.
  Selector(const Matrix& matrix, const Selection& selection, Team& team, Arena& scratch);

  // The heights of the bands are multiples of the selection's block size.
  void for_each_band(const std::function<void(Band&)>& visit) const;

 private:
  void for_each_whole_band(const std::function<void(Band&)>& visit) const;
  [[nodiscard]] std::vector<Rank> ranks_of(std::span<const Entry> entries, BlockColumns& columns) const;
  void find_cuts(Arena& scratch);
  void drop_light_blocks(Band& band) const;
  void prune_to_2_4(Band& band) const;

  const Matrix* matrix_;
  Selection selection_;
  Elements elements_;
  Team* team_;
  int64_t block_rows_;
  int64_t block_cols_;
  Rank* cuts_ = nullptr;  // the first rank to drop, for each item or for each row of blocks
};

}  // namespace lacuna::host
