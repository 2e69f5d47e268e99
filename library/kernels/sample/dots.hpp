// A lane's part of the sums of a run of entries. The lanes of a group take turns along K.
#pragma once

#include "arch/hints.hpp"
#include "kernels/operands/numbers.hpp"
#include "kernels/sample/arguments.hpp"

namespace lacuna::sample {

// Where an entry's row of A and its column of B begin: in bytes, from the start of the item.
struct alignas(chunk_bytes) Lines {
  int64_t of_a;
  int64_t of_b;
};

// Wide loads count their chunks in 32 bits, since eight addresses of 64 leave NVIDIA's chips too few registers.
inline constexpr int64_t most_item_chunks = int64_t{UINT32_MAX} - most_lanes;

template <Operands Kind>
class Dots {
  using Code = typename Numbers<Kind>::Code;

 public:
  struct alignas(chunk_bytes) Sums {
    typename Numbers<Kind>::Accumulator value[run_entries];
  };

  // All lanes of the wave must ask together. Where each of its runs lies in one row, they load that of A once.
  LACUNA_DEVICE static Sums of_run(const Arguments& all, uint32_t item, const Lines* lines, int lane, int lane_bits) {
    if (!all.b.wide) return walk<false, run_entries>(all, item, lines, lane, lane_bits);
    int64_t differences = 0;
    LACUNA_UNROLL
    for (int i = 1; i < run_entries; ++i) differences |= lines[i].of_a ^ lines[0].of_a;
    if (arch::any_lane(differences != 0)) return walk<true, run_entries>(all, item, lines, lane, lane_bits);
    return walk<true, 1>(all, item, lines, lane, lane_bits);
  }

 private:
  template <bool Wide, int Rows>
  LACUNA_DEVICE static Sums walk(const Arguments& all, uint32_t item, const Lines* lines, int lane, int lane_bits) {
    using Piece = std::conditional_t<Wide, Chunk, Code>;
    using Offset = std::conditional_t<Wide, uint32_t, uint64_t>;
    constexpr int length = Wide ? chunk_bytes / sizeof(Code) : 1;
    constexpr uint32_t unit = Wide ? chunk_bytes : 1;
    const auto load = [](const std::byte* first, Offset offset) {
      return arch::load_global<Piece>(Wide ? arch::nth(first, offset, unit) : first + offset);
    };
    const std::byte* a = all.a.at(item, 0, 0);
    const std::byte* b = all.b.at(item, 0, 0);
    const Offset a_stride = Wide ? 1 : all.a.element_stride;
    const Offset b_stride = Wide ? 1 : all.b.element_stride;
    const View a_view{.conjugate = all.a.conjugate};
    const View b_view{.conjugate = all.b.conjugate};
    Offset in_a[Rows];
    Offset in_b[run_entries];
    LACUNA_UNROLL
    for (int i = 0; i < run_entries; ++i) {
      if (i < Rows) in_a[i] = static_cast<uint64_t>(lines[i].of_a) / unit;
      in_b[i] = static_cast<uint64_t>(lines[i].of_b) / unit;
    }
    Sums sums = {};
    const Offset pieces = static_cast<uint64_t>(all.k) / length;
    LACUNA_ROLLED
    for (Offset piece = lane; piece < pieces; piece += 1 << lane_bits) {
      Piece of_a[Rows];
      Piece of_b[run_entries];
      LACUNA_UNROLL
      for (int i = 0; i < run_entries; ++i) of_b[i] = load(b, in_b[i] + piece * b_stride);
      LACUNA_UNROLL
      for (int i = 0; i < Rows; ++i) of_a[i] = load(a, in_a[i] + piece * a_stride);
      arch::keep_order();
      LACUNA_UNROLL
      for (int i = 0; i < run_entries; ++i) {
        const auto left = bits_as<std::array<Code, length>>(of_a[i % Rows]);
        const auto right = bits_as<std::array<Code, length>>(of_b[i]);
        LACUNA_UNROLL
        for (int j = 0; j < length; ++j) {
          sums.value[i] = multiply_add(Numbers<Kind>::value_of(left[j], a_view),
                                       Numbers<Kind>::value_of(right[j], b_view), sums.value[i]);
        }
      }
    }
    return sums;
  }
};

}  // namespace lacuna::sample
