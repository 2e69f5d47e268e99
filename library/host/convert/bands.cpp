#include "host/convert/bands.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <tuple>

#include "common/error.hpp"
#include "common/layout.hpp"

namespace lacuna::host {
namespace {

constexpr int64_t least_height = 16;  // a band of a column-major matrix then uses whole cache lines
constexpr int64_t bands_per_thread = 8;

class Reader {
 public:
  Reader(const Matrix& matrix, bool keep_zeros, Band& band)
      : extents_(matrix.extents), elements_(matrix.type), keep_zeros_(keep_zeros), band_(&band) {}

  void read(const Matrix& matrix) {
    band_->entries.clear();
    band_->overflow.reset();
    std::visit(
        [&](const auto& arrays) {
          for (int64_t row = band_->first_row; row < band_->end_row; ++row) read_row(arrays, band_->item, row);
        },
        matrix.arrays);
    put_in_order();
  }

 private:
  // `count` values, from `first` on and `step` apart, go to the columns from `col` on.
  void add_run(int64_t row, int64_t col, int64_t count, const View values, int64_t first, int64_t step) {
    const int64_t end = std::min(col + count, extents_.cols);
    const Elements elements = elements_;
    for (; col < end; ++col, first += step) {
      const Element value = elements.load(values, first);
      if (!keep_zeros_ && elements.is_zero(value)) continue;
      // Word by word: a wider copy of what was just stored would stall.
      Entry& entry = band_->entries.emplace_back();
      entry.row = row;
      entry.col = col;
      entry.value.words[0] = value.words[0];
      entry.value.words[1] = value.words[1];
    }
  }

  void add_block(int64_t item, int64_t row, int64_t block_col, const View& values, int64_t block,
                 const BlockShape& shape) {
    const int64_t within = row % shape.height * (shape.col_major ? 1 : shape.width);
    add_run(row, block_col * shape.width, shape.width, values,
            item * values.batch_stride + block * shape.height * shape.width + within,
            shape.col_major ? shape.height : 1);
  }

  void read_row(const View& dense, int64_t item, int64_t row) {
    add_run(row, 0, extents_.cols, dense, dense.index(item, row, 0), dense.col_stride);
  }

  void read_row(const Structured& arrays, int64_t item, int64_t row) {
    const View values = values_of(arrays);
    const int64_t positions = positions_of(arrays).index(item, row, 0);
    for (int64_t kept = 0; kept < values_per_row(extents_.cols); ++kept) {
      const int position = arrays.positions[positions + kept / 4] >> kept % 4 * 2 & 3;
      add_run(row, kept / 2 * 4 + position, 1, values, values.index(item, row, kept), 0);
    }
  }

  void read_row(const Csr& csr, int64_t item, int64_t row) {
    if (csr.entries == 0) return;
    const int64_t end = csr.offsets.at(item, row + 1);
    for (int64_t entry = csr.offsets.at(item, row); entry < end; ++entry) {
      add_run(row, csr.indices.at(item, entry), 1, csr.values, csr.values.index(item, 0, entry), 0);
    }
  }

  void read_row(const BlockedEll& ell, int64_t item, int64_t row) {
    const int64_t size = ell.block_size;
    for (int64_t slot = 0; slot < ell.width; ++slot) {
      const int64_t col = ell.indices.at(item, row / size * ell.width + slot);
      if (col >= 0) add_run(row, col * size, size, ell.values, ell.values.index(item, row, slot * size), 1);
    }
  }

  void read_row(const Bsr& bsr, int64_t item, int64_t row) {
    const auto& [offsets, indices, values, blocks, heaviest_band, parcels] = bsr.blocks;
    if (blocks == 0) return;
    const int64_t end = offsets.at(item, row / bsr.shape.height + 1);
    for (int64_t block = offsets.at(item, row / bsr.shape.height); block < end; ++block) {
      add_block(item, row, indices.at(item, block), values, block, bsr.shape);
    }
  }

  void read_row(const SlotMajorEll& ell, int64_t item, int64_t row) {
    for (int64_t slot = 0; slot < ell.width; ++slot) {
      const int64_t block = slot * ceil_div(extents_.rows, ell.shape.height) + row / ell.shape.height;
      const int64_t col = ell.indices.at(item, block);
      if (col >= 0) add_block(item, row, col, ell.values, block, ell.shape);
    }
  }

  static void read_row(const auto& /*arrays*/, int64_t /*item*/, int64_t /*row*/) {
    fail(LACUNA_INTERNAL_ERROR, "this layout cannot be read by rows");
  }

  void put_in_order() {
    std::vector<Entry>& entries = band_->entries;
    const auto before = [](const Entry& a, const Entry& b) { return std::tie(a.row, a.col) < std::tie(b.row, b.col); };
    band_->stored = std::ssize(entries);
    if (std::ranges::adjacent_find(entries, std::not_fn(before)) == entries.end()) return;
    // With the bits in the key, the order in which repeats are stored cannot change their sum.
    std::ranges::sort(entries, {}, [](const Entry& entry) {
      return std::tie(entry.row, entry.col, entry.value.words[0], entry.value.words[1]);
    });

    auto kept = entries.begin();
    for (auto entry = entries.begin(); entry != entries.end();) {
      Entry merged = *entry++;
      if (entry != entries.end() && !before(merged, *entry)) {
        formats::Repeats repeats;
        repeats.add(elements_.number(merged.value));
        while (entry != entries.end() && !before(merged, *entry)) repeats.add(elements_.number((entry++)->value));
        merged.value = elements_.element(repeats.sum);
        if (!band_->overflow && repeats.overflow(elements_)) band_->overflow = merged;
      }
      if (keep_zeros_ || !elements_.is_zero(merged.value)) *kept++ = merged;
    }
    entries.erase(kept, entries.end());
  }

  Dimensions extents_;
  Elements elements_;
  bool keep_zeros_;
  Band* band_;
};

}  // namespace

void for_each_band(const Matrix& matrix, bool keep_zeros, int64_t unit, Team& team,
                   const std::function<void(Band&)>& visit) {
  if (matrix.extents.empty()) return;
  const int64_t height = round_up(least_height, unit);
  const int64_t down = ceil_div(matrix.extents.rows, height);
  const int64_t bands = down * matrix.extents.batch;
  const int threads = team.threads_for(bands, bands_per_thread);
  std::vector<std::vector<Entry>> spare_entries(threads);  // each thread keeps its memory from range to range
  int64_t first_failed = bands;
  std::exception_ptr failure;
  std::mutex mutex;
  team.for_ranges(bands, threads, [&](int64_t index, int64_t end, int thread) {
    try {
      Band band;
      band.entries = std::move(spare_entries[thread]);
      Reader reader(matrix, keep_zeros, band);
      for (; index < end; ++index) {
        band.item = index / down;
        band.first_row = index % down * height;
        band.end_row = std::min(band.first_row + height, matrix.extents.rows);
        reader.read(matrix);
        visit(band);
      }
      spare_entries[thread] = std::move(band.entries);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index > first_failed) return;
      first_failed = index;
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

BlockColumns::BlockColumns(std::span<const Entry> entries, int64_t block_size) : block_size_(block_size) {
  int64_t first_col = -block_size;
  for (const Entry& entry : entries) {
    if (entry.col >= first_col && entry.col < first_col + block_size) continue;
    columns_.push_back(entry.col / block_size);
    first_col = columns_.back() * block_size;
  }
  if (!std::ranges::is_sorted(columns_)) std::ranges::sort(columns_);
  columns_.erase(std::unique(columns_.begin(), columns_.end()), columns_.end());
}

int64_t BlockColumns::slot_of(int64_t col) {
  const auto holds = [&](int64_t slot) {
    return slot < size() && col >= columns_[slot] * block_size_ && col < (columns_[slot] + 1) * block_size_;
  };
  if (holds(last_slot_)) return last_slot_;
  ++last_slot_;
  if (!holds(last_slot_)) last_slot_ = std::ranges::lower_bound(columns_, col / block_size_) - columns_.begin();
  return last_slot_;
}

}  // namespace lacuna::host
