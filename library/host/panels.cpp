// Every product unpacks all of A, so these loops take a segment at a time, and can be vectorised.
#include "host/panels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "formats/weights.hpp"
#include "host/blocks.hpp"

namespace lacuna::host {
namespace {

using formats::Segment;

// Leaves the columns that are not stored as they are.
template <class Value>
void scatter(const Compact& a, const Segment& segment, Value* to) {
  const Value* from = reinterpret_cast<const Value*>(a.values.data) + segment.first_place(a);
  std::array<uint64_t, segment_cols / 64> masks{};
  std::memcpy(masks.data(), segment.pattern(a), segment.pattern_bytes());
  for (size_t word = 0; word < masks.size(); ++word) {
    for (uint64_t bits = masks[word]; bits != 0; bits &= bits - 1) to[64 * word + std::countr_zero(bits)] = *from++;
  }
}

template <class Value>
void spread_values(const Compact& a, const Segment& segment, const View& to) {
  Value* first = reinterpret_cast<Value*>(to.data) + to.index(0, segment.row, segment.first_col);
  std::fill_n(first, segment.cols, 0);
  scatter(a, segment, first);
}

void read_codes(lacuna_codes codes, uint8_t* from, int count, float* to) {
  if (codes == LACUNA_CODES_E4M3) {
    load_block({reinterpret_cast<std::byte*>(from), LACUNA_F8_E4M3, false, 0, 1, 0}, {0, 0, 0, 1, count}, to, 0);
  } else if (codes == LACUNA_CODES_I8) {
    std::copy_n(reinterpret_cast<const int8_t*>(from), count, to);
  } else {
    for (ptrdiff_t i = 0; i < count / 2; ++i) {
      to[2 * i] = static_cast<float>(formats::signed_code(LACUNA_CODES_I4, from[i]));
      to[2 * i + 1] = static_cast<float>(formats::signed_code(LACUNA_CODES_I4, from[i] >> 4));
    }
  }
}

void decode_segment(const Compact& a, const Segment& segment, const View& to) {
  const int cols_per_value = a.is_bitmap ? 1 : 2;
  const auto count = static_cast<int>(a.is_bitmap ? segment.cols : values_per_row(segment.cols));
  const auto in_group = static_cast<int>(std::min<int64_t>(int64_t{1} << a.group_bits, segment_cols)) / cols_per_value;
  const auto for_each_group = [&](auto visit) {
    for (int first = 0; first < count; first += in_group) {
      const int64_t group = (segment.first_col + first * cols_per_value) >> a.group_bits;
      visit(first, std::min(first + in_group, count), formats::scaling_of(a, 0, segment.row, group));
    }
  };

  std::array<uint8_t, segment_cols> spread;
  uint8_t* codes = spread.data();
  if (a.is_bitmap) {
    for_each_group([&](int first, int end, const formats::Scaling& scaling) {
      std::fill(codes + first, codes + end, scaling.zero_point);
    });
    scatter(a, segment, codes);
  } else {
    codes = formats::bytes_of(a.values, 0, segment.row) + segment.first_col / 16 * code_bits(a.codes, a.type);
  }
  std::array<float, segment_cols> weights;
  read_codes(a.codes, codes, count, weights.data());
  for_each_group([&](int first, int end, const formats::Scaling scaling) {
    for (int i = first; i < end; ++i)
      weights[i] = (weights[i] - static_cast<float>(scaling.zero_point)) * scaling.scale;
  });
  store_block(to, {0, segment.row, segment.first_col / cols_per_value, 1, count}, weights.data(), 0);
}

}  // namespace

void unpack_panel(const Compact& a, int64_t rows, int64_t cols, const View& to, Team& team) {
  team.for_ranges(rows, team.threads_for(8.0 * rows * cols), [&](int64_t first, int64_t end, int /*thread*/) {
    for (int64_t row = first; row < end; ++row) {
      for (int64_t index = 0; index * segment_cols < cols; ++index) {
        const Segment segment(0, row, index, cols);
        if (a.codes != LACUNA_CODES_NONE) {
          decode_segment(a, segment, to);
        } else if (a.type == LACUNA_F32) {
          spread_values<uint32_t>(a, segment, to);
        } else {
          spread_values<uint16_t>(a, segment, to);
        }
      }
    }
  });
}

}  // namespace lacuna::host
