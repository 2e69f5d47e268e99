#include "host/convert/selector.hpp"

#include <algorithm>
#include <numeric>

#include "formats/ranking.hpp"
#include "host/formats.hpp"

namespace lacuna::host {
namespace {

constexpr Rank after_all{.lightness = UINT64_MAX, .place = INT64_MAX};
constexpr int64_t dropped = -1;  // as an entry's column

void erase_dropped(Band& band) {
  std::erase_if(band.entries, [](const Entry& entry) { return entry.col == dropped; });
}

}  // namespace

Selector::Selector(const Matrix& matrix, const Selection& selection, Team& team, Arena& scratch)
    : matrix_(&matrix),
      selection_(selection),
      elements_(matrix.type),
      team_(&team),
      block_rows_(ceil_div(matrix.extents.rows, selection.block_size)),
      block_cols_(ceil_div(matrix.extents.cols, selection.block_size)) {
  if (selection.sparsity > 0 && !matrix.extents.empty()) find_cuts(scratch);
}

void Selector::for_each_band(const std::function<void(Band&)>& visit) const {
  for_each_whole_band([&](Band& band) {
    if (cuts_ != nullptr) drop_light_blocks(band);
    if (selection_.prune != LACUNA_PRUNE_NONE) prune_to_2_4(band);
    visit(band);
  });
}

void Selector::for_each_whole_band(const std::function<void(Band&)>& visit) const {
  const int64_t unit = std::lcm(selection_.block_size, selection_.prune == LACUNA_PRUNE_NONE ? 1 : 4);
  host::for_each_band(*matrix_, selection_.keep_zeros, unit, *team_, [&](Band& band) {
    if (band.overflow) refuse_sum(*matrix_, band.item, band.overflow->row, band.overflow->col);
    visit(band);
  });
}

// A block weighs the sum of its magnitudes.
std::vector<Rank> Selector::ranks_of(std::span<const Entry> entries, BlockColumns& columns) const {
  std::vector<double> weights(columns.size());
  for (const Entry& entry : entries) weights[columns.slot_of(entry.col)] += elements_.magnitude(entry.value);
  std::vector<Rank> ranks(columns.size());
  const int64_t first_place = entries.front().row / selection_.block_size * block_cols_;
  for (int64_t slot = 0; slot < columns.size(); ++slot) {
    ranks[slot] = {formats::lightness_of(weights[slot]), first_place + columns[slot]};
  }
  return ranks;
}

void Selector::find_cuts(Arena& scratch) {
  const int64_t size = selection_.block_size;
  const int64_t lines = matrix_->extents.batch * block_rows_;
  auto* starts = scratch.array_of<int64_t>(lines + 1);
  std::fill_n(starts, lines + 1, 0);
  for_each_whole_band([&](Band& band) {
    band.for_each_block_row(size, [&](int64_t index, std::span<Entry> entries) {
      starts[band.item * block_rows_ + index + 1] = BlockColumns(entries, size).size();
    });
  });
  std::partial_sum(starts, starts + lines + 1, starts);

  auto* ranks = scratch.array_of<Rank>(starts[lines]);
  for_each_whole_band([&](Band& band) {
    band.for_each_block_row(size, [&](int64_t index, std::span<Entry> entries) {
      BlockColumns columns(entries, size);
      std::ranges::copy(ranks_of(entries, columns), ranks + starts[band.item * block_rows_ + index]);
    });
  });

  const int64_t together = selection_.sparsity_by_row ? 1 : block_rows_;
  const int64_t kept = formats::blocks_to_keep(selection_.sparsity, together * block_cols_);
  cuts_ = scratch.array_of<Rank>(lines / together);
  for (int64_t line = 0; line < lines; line += together) {
    Rank* first = ranks + starts[line];
    const int64_t stored = starts[line + together] - starts[line];
    if (stored > kept) std::nth_element(first, first + kept, first + stored);
    cuts_[line / together] = stored > kept ? first[kept] : after_all;
  }
}

void Selector::drop_light_blocks(Band& band) const {
  band.for_each_block_row(selection_.block_size, [&](int64_t index, std::span<Entry> entries) {
    const Rank cut = cuts_[selection_.sparsity_by_row ? band.item * block_rows_ + index : band.item];
    BlockColumns columns(entries, selection_.block_size);
    const std::vector<Rank> ranks = ranks_of(entries, columns);
    for (Entry& entry : entries) {
      if (ranks[columns.slot_of(entry.col)] >= cut) entry.col = dropped;
    }
  });
  erase_dropped(band);
}

// The 4x4 tiles that hold anything go side by side into a dense matrix, for the pruning that dense matrices get.
void Selector::prune_to_2_4(Band& band) const {
  band.for_each_block_row(4, [&](int64_t /*index*/, std::span<Entry> entries) {
    BlockColumns tiles(entries, 4);
    std::vector<std::byte> memory(16 * tiles.size() * size_of(matrix_->type));
    const View dense{.data = memory.data(), .type = matrix_->type, .row_stride = 4 * tiles.size(), .col_stride = 1};
    const auto index_of = [&](const Entry& entry) {
      return dense.index(0, entry.row % 4, 4 * tiles.slot_of(entry.col) + entry.col % 4);
    };
    for (const Entry& entry : entries) elements_.store(dense, index_of(entry), entry.value);
    run_format_job({.task = FormatTask::prune,
                    .by_tiles = selection_.prune == LACUNA_PRUNE_TILE,
                    .extents = {4, dense.row_stride, 1},
                    .dense = dense,
                    .pruned = dense});
    for (Entry& entry : entries) {
      if (elements_.is_zero(elements_.load(dense, index_of(entry)))) entry.col = dropped;
    }
  });
  erase_dropped(band);
}

}  // namespace lacuna::host
