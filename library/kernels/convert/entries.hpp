// A matrix as a list of entries, by row and then by column, with repeats added up.
#pragma once

#include "kernels/convert/reader.hpp"

namespace lacuna::gpu {

// Numbers the elements of a batch, or its blocks, row by row. A line is a row of any item.
struct Grid {
  Dimensions extents;

  [[nodiscard]] LACUNA_HOST_DEVICE int64_t lines() const { return extents.batch * extents.rows; }
  [[nodiscard]] uint64_t last_key() const { return lines() * extents.cols - 1; }

  [[nodiscard]] LACUNA_HOST_DEVICE uint64_t key_of(const Spot& spot) const {
    return (spot.item * extents.rows + spot.row) * extents.cols + spot.col;
  }

  [[nodiscard]] LACUNA_HOST_DEVICE Spot spot_of(uint64_t key) const {
    const uint64_t line = key / extents.cols;
    const uint64_t item = line / extents.rows;
    return {static_cast<int64_t>(item), static_cast<int64_t>(line - item * extents.rows),
            static_cast<int64_t>(key - line * extents.cols)};
  }
};

struct Entries {
  Grid grid;
  formats::Elements elements;
  Keys keys{};
  View values{};
  int64_t stored = 0;         // their number before repeats were added up
  int64_t overflow_key = -1;  // of the first whose repeats add up to more than the type holds

  [[nodiscard]] LACUNA_HOST_DEVICE Spot spot(int64_t i) const { return grid.spot_of(keys[i]); }
  [[nodiscard]] LACUNA_HOST_DEVICE formats::Element value(int64_t i) const { return elements.load(values, i); }
  [[nodiscard]] LACUNA_HOST_DEVICE bool is_zero(int64_t i) const { return elements.is_zero(value(i)); }
};

inline Entries with_room_for(const Queue& queue, Entries entries, int64_t count) {
  entries.keys = {queue.scratch().array_of<uint64_t>(count), count};
  entries.values.data = queue.scratch().allocate(count, size_of(entries.values.type));
  return entries;
}

inline Entries pick(const Queue& queue, const Entries& from, const Places& places) {
  const Entries to = with_room_for(queue, from, places.count);
  queue.each(places.count, [=] __device__(int64_t i) {
    to.keys[i] = from.keys[places[i]];
    to.elements.store(to.values, i, from.value(places[i]));
  });
  return to;
}

template <class Keeps>
Entries keep_if(const Queue& queue, const Entries& entries, const Keeps& keeps) {
  const Places kept = queue.where(entries.keys.count, keeps);
  return kept.count == entries.keys.count ? entries : pick(queue, entries, kept);
}

inline Places stored_places(const Queue& queue, const Reader& reader, bool keep_zeros) {
  return queue.where(reader.places(), [=] __device__(int64_t place) {
    const Reader::Stored stored = reader[place];
    return stored.exists && (keep_zeros || !reader.elements.is_zero(reader.value(stored)));
  });
}

inline Entries with_repeats_added(Queue& queue, const Entries& sorted, bool keep_zeros) {
  const Places firsts = queue.firsts(sorted.keys);
  if (firsts.count == sorted.keys.count) return sorted;
  Entries merged = pick(queue, sorted, firsts);
  const int64_t overflow = queue.first_where(firsts.count, [=] __device__(int64_t i) {
    const int64_t end = i + 1 < firsts.count ? firsts[i + 1] : sorted.keys.count;
    if (end == firsts[i] + 1) return false;
    formats::Repeats repeats;
    for (int64_t repeat = firsts[i]; repeat < end; ++repeat) repeats.add(sorted.elements.number(sorted.value(repeat)));
    merged.elements.store(merged.values, i, merged.elements.element(repeats.sum));
    return repeats.overflow(merged.elements);
  });
  if (overflow >= 0) merged.overflow_key = static_cast<int64_t>(queue.read(merged.keys.data + overflow));
  return keep_zeros ? merged : keep_if(queue, merged, [=] __device__(int64_t i) { return !merged.is_zero(i); });
}

// Of these places, or of all if there is no list. An empty place gets the largest key.
inline Entries read_entries(const Queue& queue, const Matrix& matrix, const Places& places) {
  const Reader reader(matrix);
  const Entries entries =
      with_room_for(queue, {{matrix.extents}, reader.elements, {}, {.type = matrix.type}, places.count}, places.count);
  queue.each(places.count, [=] __device__(int64_t i) {
    const Reader::Stored stored = reader[places.data != nullptr ? places[i] : i];
    entries.keys[i] = stored.exists ? entries.grid.key_of(stored.spot) : UINT64_MAX;
    if (stored.exists) entries.elements.store(entries.values, i, reader.value(stored));
  });
  return entries;
}

// And none is the largest.
inline bool ascend(Queue& queue, const Keys& keys) {
  return queue.first_where(keys.count, [=] __device__(int64_t i) {
    return keys[i] >= (i + 1 < keys.count ? keys[i + 1] : UINT64_MAX);
  }) < 0;
}

// Not so of a range of rows, whose arrays may be far longer than it is.
inline bool fills_its_arrays(const Queue& queue, const Csr& csr, const Dimensions& extents) {
  if (csr.entries == 0 || extents.empty()) return false;
  const auto covered = [=] __device__(int64_t) {
    return csr.offsets.at(extents.batch - 1, extents.rows) - csr.offsets.at(0, 0);
  };
  return queue.read(queue.list<int64_t>(1, covered).data) == csr.entries;
}

inline Entries entries_of(Queue& queue, const Matrix& matrix, bool keep_zeros) {
  const Reader reader(matrix);
  // Most CSR is such a list already, which one pass shows.
  const auto* csr = std::get_if<Csr>(&matrix.arrays);
  if (keep_zeros && csr != nullptr && fills_its_arrays(queue, *csr, matrix.extents)) {
    const Entries all = read_entries(queue, matrix, {nullptr, reader.places()});
    if (ascend(queue, all.keys)) return all;
  }
  const Entries entries = read_entries(queue, matrix, stored_places(queue, reader, keep_zeros));
  const Keys keys = entries.keys;
  if (ascend(queue, keys)) return entries;
  return with_repeats_added(queue, pick(queue, entries, queue.sort(keys, entries.grid.last_key()).order), keep_zeros);
}

// The square blocks that hold any of the entries.
struct Blocks {
  Grid grid;
  int64_t size;
  Keys keys{};  // ascending

  [[nodiscard]] LACUNA_HOST_DEVICE uint64_t key_of(const Spot& element) const {
    return grid.key_of({element.item, element.row / size, element.col / size});
  }
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t number_of(const Spot& element) const {
    return keys.rank_of(key_of(element));
  }
  [[nodiscard]] LACUNA_HOST_DEVICE int64_t first_in(int64_t line) const {
    return keys.rank_of(line * grid.extents.cols);
  }
};

inline Blocks blocks_of(const Queue& queue, const Entries& entries, int64_t size) {
  const auto [rows, cols, batch] = entries.grid.extents;
  Blocks blocks{{{ceil_div(rows, size), ceil_div(cols, size), batch}}, size, entries.keys};
  if (size == 1) return blocks;
  const auto distinct = [&](const Keys& keys) {
    const Places firsts = queue.firsts(keys);
    return queue.list<uint64_t>(firsts.count, [=] __device__(int64_t i) { return keys[firsts[i]]; });
  };
  const Keys of_entries =
      queue.list<uint64_t>(entries.keys.count, [=] __device__(int64_t i) { return blocks.key_of(entries.spot(i)); });
  // Neighbours mostly share their block, which leaves far fewer keys to sort.
  blocks.keys = distinct(queue.sort(distinct(of_entries), blocks.grid.last_key()).keys);
  return blocks;
}

// The most blocks in one row of them.
inline int64_t width_of(Queue& queue, const Blocks& blocks) {
  const auto count = [=] __device__(int64_t line) { return blocks.first_in(line + 1) - blocks.first_in(line); };
  return blocks.keys.count == 0 ? 0 : queue.totals(blocks.grid.lines(), count).largest;
}

}  // namespace lacuna::gpu
