#include "common/pruning.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "common/matrix.hpp"
#include "common/parallel.hpp"
#include "common/strip_prune.hpp"

namespace lacuna::clients {
namespace {

// Element or bit 4 * row + col stands for that place in a tile. Past the matrix's edge there are zeros.
using Tile = std::array<Complex, 16>;
using Magnitudes = std::array<double, 16>;

Tile tile_at(const lacuna_dense& view, int64_t item, int64_t top, int64_t left) {
  Tile tile{};
  for (int64_t row = top; row < std::min(top + 4, view.rows); ++row) {
    for (int64_t col = left; col < std::min(left + 4, view.cols); ++col) {
      tile[(4 * (row - top)) + col - left] = get(view, item, row, col);
    }
  }
  return tile;
}

int most_in_a_line(unsigned pattern) {
  int most = 0;
  for (int i = 0; i < 4; ++i) {
    most = std::max({most, std::popcount(pattern & (0xfU << (4 * i))), std::popcount(pattern & (0x1111U << i))});
  }
  return most;
}

double weight_of(unsigned pattern, const Magnitudes& magnitudes) {
  double sum = 0;
  for (; pattern != 0; pattern &= pattern - 1) sum += magnitudes[std::countr_zero(pattern)];
  return sum;
}

double heaviest_pattern(const Magnitudes& magnitudes) {
  static const std::vector<unsigned> patterns = [] {
    std::vector<unsigned> full;
    for (unsigned pattern = 0; pattern < 1U << 16; ++pattern) {
      if (std::popcount(pattern) == 8 && most_in_a_line(pattern) == 2) full.push_back(pattern);
    }
    return full;
  }();
  double heaviest = 0;
  for (const unsigned pattern : patterns) heaviest = std::max(heaviest, weight_of(pattern, magnitudes));
  return heaviest;
}

const char* fault_of_tile(const Tile& dense, const Tile& pruned) {
  Magnitudes magnitudes{};
  unsigned kept = 0;
  for (size_t i = 0; i < dense.size(); ++i) {
    magnitudes[i] = std::abs(dense[i]);
    if (pruned[i] == 0.0) continue;
    if (pruned[i] != dense[i]) return "has a changed value";
    kept |= 1U << i;
  }
  if (most_in_a_line(kept) > 2) return "is not 2:4 along both axes";
  return weight_of(kept, magnitudes) < (1 - 1e-6) * heaviest_pattern(magnitudes) ? "could be heavier" : nullptr;
}

const char* difference(const Tile& expected, const Tile& pruned) {
  return expected == pruned ? nullptr : "is not what the strip rule keeps";
}

Verdict judge_tiles(const lacuna_dense& reference, const lacuna_dense& pruned,
                    const char* (*fault_of)(const Tile&, const Tile&)) {
  const int64_t bands = pieces(pruned.rows, 4);
  Verdict verdict;
  std::atomic<bool> failed = false;
  parallel_for(pruned.batch_count * bands, 32 * pruned.batch_count * pruned.rows * pruned.cols, [&](int64_t task) {
    const int64_t item = task / bands;
    const int64_t top = 4 * (task % bands);
    for (int64_t left = 0; left < pruned.cols && !failed; left += 4) {
      const char* fault = fault_of(tile_at(reference, item, top, left), tile_at(pruned, item, top, left));
      if (fault == nullptr || failed.exchange(true)) continue;
      verdict.fault = "the tile at (" + std::to_string(top) + ", " + std::to_string(left) + ") of item " +
                      std::to_string(item) + " " + fault;
    }
  });
  return verdict;
}

}  // namespace

Verdict judge_pruning(Device& device, const lacuna_dense& dense, const lacuna_dense& pruned, lacuna_prune prune) {
  if (prune == LACUNA_PRUNE_TILE) return judge_tiles(dense, pruned, fault_of_tile);
  const Matrix expected = separate_items(device, dense);
  strip_prune(expected.view);
  return judge_tiles(expected.view, pruned, difference);
}

}  // namespace lacuna::clients
