#include "host/scans.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "common/layout.hpp"
#include "host/cpu.hpp"

namespace lacuna::host {
namespace {

constexpr int64_t piece_length = 1 << 15;

// Runs of words that lie side by side. Strides count words.
template <class Word>
struct Lines {
  const Word* data;
  int64_t length;
  int64_t count = 1;
  int64_t stride = 0;
  int64_t items = 1;
  int64_t item_stride = 0;

  // Joins lines that follow each other, and drops those that only repeat the first.
  void simplify() {
    if (stride == 0) count = std::min<int64_t>(count, 1);
    if (item_stride == 0) items = std::min<int64_t>(items, 1);
    if (stride == length) length *= std::exchange(count, 1);
    if (count == 1 && item_stride == length) length *= std::exchange(items, 1);
  }
};

// Whether is_bad(pointer to a word) holds anywhere.
template <class Word, class IsBad>
bool any_of(Lines<Word> lines, Team& team, const IsBad is_bad) {
  if (lines.length == 0 || lines.count == 0 || lines.items == 0) return false;
  lines.simplify();
  const int64_t pieces = ceil_div(lines.length, piece_length);
  const int64_t all_lines = lines.count * lines.items;
  const int threads = team.threads_for(static_cast<double>(all_lines) * static_cast<double>(lines.length));
  std::atomic<bool> found = false;
  team.for_ranges(all_lines * pieces, threads, [&](int64_t first, int64_t end, int /*thread*/) {
    const auto scan = [&]() LACUNA_INLINED {
      Word bad = 0;
      int64_t piece = first % pieces;
      int64_t line = first / pieces % lines.count;
      int64_t item = first / pieces / lines.count;
      for (int64_t task = first; task < end; ++task) {
        const Word* words = lines.data + item * lines.item_stride + line * lines.stride + piece * piece_length;
        const int64_t length = std::min(piece_length, lines.length - piece * piece_length);
        for (int64_t i = 0; i < length; ++i) bad |= is_bad(words + i) ? ~Word{0} : 0;
        if (++piece < pieces) continue;
        piece = 0;
        if (++line < lines.count) continue;
        line = 0;
        ++item;
      }
      if (bad != 0) found = true;
    };
    if (cpu::Avx2::available()) return cpu::Avx2::run(scan);
    scan();
  });
  return found;
}

// Whether any real number of the view has these bits under the mask.
template <class Bits>
bool has_bits(View view, Dimensions extents, Team& team, Bits mask, Bits bits) {
  const auto matches = [=](const Bits* word) LACUNA_INLINED { return (*word & mask) == bits; };
  const int parts = size_of(view.type) / sizeof(Bits);
  if (by_columns(view)) {
    view = transposed(view);
    std::swap(extents.rows, extents.cols);
  }
  const auto* data = reinterpret_cast<const Bits*>(view.data);
  if (view.col_stride <= 1) {
    const int64_t length = (view.col_stride == 0 ? 1 : extents.cols) * parts;
    return any_of<Bits>({data, length, extents.rows, view.row_stride * parts, extents.batch, view.batch_stride * parts},
                        team, matches);
  }
  // No two elements lie side by side, so each is a line.
  for (int64_t item = 0; item < extents.batch; ++item) {
    const Lines<Bits> elements{data + item * view.batch_stride * parts,
                               parts,
                               extents.cols,
                               view.col_stride * parts,
                               extents.rows,
                               view.row_stride * parts};
    if (any_of(elements, team, matches)) return true;
  }
  return false;
}

// Calls visit with the array, as unsigned words: an index below the base then compares as a very large one.
template <class Visit>
bool with_words(const Indices& indices, const Visit& visit) {
  if (indices.wide) return visit(reinterpret_cast<const uint64_t*>(indices.data));
  return visit(reinterpret_cast<const uint32_t*>(indices.data));
}

// How many values an index has, from the base up to the extent or to the most that a word holds.
template <class Word>
Word count_of(int64_t extent, int32_t base) {
  return std::min<uint64_t>(extent, uint64_t{std::numeric_limits<Word>::max() / 2} + 1 - base);
}

bool offsets_ascend(const Csr& csr, const Dimensions& extents, Team& team) {
  return with_words(csr.offsets, [&]<class Word>(const Word* words) {
    using Offset = std::make_signed_t<Word>;
    const Lines<Offset> lines{reinterpret_cast<const Offset*>(words), extents.rows, extents.batch,
                              csr.offsets.batch_stride};
    return !any_of(lines, team, [](const Offset* offset) LACUNA_INLINED { return offset[1] < offset[0]; });
  });
}

}  // namespace

bool has_non_finite(const View& view, const Dimensions& extents, Team& team) {
  if (extents.empty()) return false;
  const auto has_all = [&](auto exponent) { return has_bits(view, extents, team, exponent, exponent); };
  switch (view.type) {
    case LACUNA_F16:
      return has_all(uint16_t{0x7c00});
    case LACUNA_BF16:
      return has_all(uint16_t{0x7f80});
    case LACUNA_F32:
    case LACUNA_COMPLEX_F32:
      return has_all(uint32_t{0x7f80'0000});
    case LACUNA_F64:
    case LACUNA_COMPLEX_F64:
      return has_all(uint64_t{0x7ff0'0000'0000'0000});
    case LACUNA_F8_E4M3:
      return has_all(uint8_t{0x7f});
    case LACUNA_F8_E5M2:
      return has_all(uint8_t{0x7c});
    case LACUNA_F8_E4M3_FNUZ:
    case LACUNA_F8_E5M2_FNUZ:
      return has_bits<uint8_t>(view, extents, team, 0xff, 0x80);
    default:
      return false;
  }
}

bool is_sound(const Structured& arrays, const Dimensions& extents, Team& team) {
  const Lines<uint8_t> lines{arrays.positions, position_bytes_per_row(extents.cols),
                             extents.rows,     arrays.positions_row_stride,
                             extents.batch,    arrays.positions_batch_stride};
  // In each half of the byte, 3 plus the second position less the first reaches 4 just if the two ascend.
  return !any_of(lines, team, [](const uint8_t* byte) LACUNA_INLINED {
    return (static_cast<uint8_t>((*byte >> 2 & 0x33) + (~*byte & 0x33)) & 0x44) != 0x44;
  });
}

bool is_sound(const Csr& csr, const Dimensions& extents, Team& team) {
  if (csr.offsets.data == nullptr || extents.batch == 0) return true;
  const bool items_differ = csr.entries > 0 && (csr.offsets.batch_stride != 0 || csr.indices.batch_stride != 0);
  const int64_t items = items_differ ? extents.batch : 1;
  if (!offsets_ascend(csr, {extents.rows, extents.cols, items}, team)) return false;
  const int32_t base = csr.offsets.base;
  for (int64_t item = 0; item < items; ++item) {
    const int64_t first = csr.offsets.stored(item, 0);
    const int64_t end = csr.offsets.stored(item, extents.rows);
    if (first < base || end > csr.entries + base) return false;
    if (first == end) continue;
    const bool strays = with_words(csr.indices, [&]<class Word>(const Word* words) {
      const Word count = count_of<Word>(extents.cols, base);
      return any_of<Word>({words + item * csr.indices.batch_stride + first - base, end - first}, team,
                          [=](const Word* index) LACUNA_INLINED { return *index - base >= count; });
    });
    if (strays) return false;
  }
  return true;
}

bool is_sound(const BlockedEll& ell, const Dimensions& extents, Team& team) {
  const int32_t base = ell.indices.base;
  return with_words(ell.indices, [&]<class Word>(const Word* words) {
    const Word count = count_of<Word>(ceil_div(extents.cols, ell.block_size), base);
    const Lines<Word> lines{words, ceil_div(extents.rows, ell.block_size) * ell.width, extents.batch,
                            ell.indices.batch_stride};
    return !any_of(lines, team, [=](const Word* index) LACUNA_INLINED {
      return *index != static_cast<Word>(empty_slot) && *index - base >= count;
    });
  });
}

}  // namespace lacuna::host
