// Streams the values of a wave's rows of a bitmap into shared memory, by asynchronous copies. Each row has a ring that
// holds two full slices. It is refilled with whole cache lines as soon as there is room, whatever the masks say, so
// the sparser the row, the further its loads run ahead.
#pragma once

#include "arch/bits.hpp"
#include "kernels/decoding/bitmap_rows.hpp"

namespace lacuna::decoding {

// Places count bytes here.
template <class C>
class RowRings {
  using Shape = WaveShape<C>;
  using Copies = arch::AsyncCopies;
  static constexpr int value_bytes = Shape::value_bits / 8;
  static constexpr int line_lanes = 8;
  static constexpr int line_bytes = line_lanes * chunk_bytes;
  using Row = BitmapRow<C, line_bytes>;
  static_assert(Shape::lines == 2 && 2 * Shape::slice_k * value_bytes == ring_bytes);

 public:
  // Two neighbouring quads copy for all four of their rows.
  LACUNA_DEVICE RowRings(const Inputs& inputs, const Arguments& parameter, const Share<C>& share, std::byte* memory,
                         int offset)
      : parameter_(parameter), memory_(memory), lane_(share.lane) {
    const Row rows[] = {{parameter.a, inputs, share, share.row},
                        {parameter.a, inputs, share, share.row + Shape::line_distance}};
    LACUNA_UNROLL
    for (int line = 0; line < 2; ++line) {
      const Row& row = rows[line];
      own_[line] = {row.next() * value_bytes, row.end_of_chunks() * value_bytes, row.end() * value_bytes};
      const auto first = bits_as<Words<2>>(reinterpret_cast<uintptr_t>(row.at(0)));
      LACUNA_UNROLL
      for (int quad = 0; quad < 2; ++quad) {
        const auto of_quad = [&](uint32_t word) { return arch::of_group_lane<line_lanes>(word, 4 * quad); };
        const auto address = bits_as<uintptr_t>(Words<2>{of_quad(first.word[0]), of_quad(first.word[1])});
        served_[2 * line + quad] = {reinterpret_cast<const std::byte*>(address),  // NOLINT(performance-no-int-to-ptr)
                                    static_cast<int>(lane_ % line_lanes * chunk_bytes),
                                    static_cast<int>(of_quad(own_[line].end_of_chunks))};
      }
    }
    served_rings_ = arch::kept(offset + lane_ / line_lanes * 2 * ring_pitch);
    own_rings_ = arch::kept(offset + lane_ / 4 * ring_pitch);
    has_last_values_ = arch::any_lane((own_[0].end_of_chunks < own_[0].end) | (own_[1].end_of_chunks < own_[1].end));
  }

  // Ends a group of copies, which reach so far past the values that have been passed.
  LACUNA_DEVICE void refill(int ahead = ring_bytes) {
    int limits[4];
    LACUNA_UNROLL
    for (int line = 0; line < 2; ++line) {
      Own& own = own_[line];
      own.earlier_limit = own.limit;
      own.limit = (own.next + ahead) & -line_bytes;
      LACUNA_UNROLL
      for (int i = 2 * line; i < 2 * line + 2; ++i)
        limits[i] = std::min<int>(arch::of_group_lane<line_lanes>(own.limit, i % 2 * 4), served_[i].end_of_chunks);
    }
    bool wants_more = false;
    LACUNA_ROLLED
    do {
      wants_more = false;
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) {
        int& requested = served_[i].requested;
        if (requested < limits[i]) {
          std::byte* ring = memory_ + served_rings_ + row_served(i) * ring_pitch;
          Copies::start<chunk_bytes>(ring + (requested & (ring_bytes - 1)), arch::nth(served_[i].first, requested, 1),
                                     true);
          requested += line_bytes;
        }
        wants_more |= requested < limits[i];
      }
    } while (arch::any_lane(wants_more));
    Copies::end_group();
  }

  // Moves past so many values, and returns what window() needs to know of the first.
  LACUNA_DEVICE unsigned pass(int line, int values) {
    const unsigned first = own_[line].next - 4;
    own_[line].next += values * value_bytes;
    return first;
  }

  // Those that have been passed can be read after the next barrier.
  LACUNA_DEVICE void await_values() const {
    if (arch::any_lane((own_[0].next > own_[0].earlier_limit) | (own_[1].next > own_[1].earlier_limit))) {
      Copies::wait_until_pending<0>();
    } else {
      Copies::wait_until_pending<1>();
    }
    if (has_last_values_) {
      LACUNA_UNROLL
      for (int line = 0; line < 2; ++line) copy_last_values(line);
    }
    __syncwarp();
    // A window that begins at the ring's end goes on in a copy of its start.
    std::byte* word = ring_of(lane_ / 2 % 2) + lane_ % 2 * 4;
    arch::store_shared(word + ring_bytes, arch::load_shared<uint32_t>(word));
  }

  // The four bytes before a value, and the four from it on.
  [[nodiscard]] LACUNA_DEVICE Words<2> window(int line, unsigned first, int value) const {
    const unsigned byte = first + value * value_bytes;
    const std::byte* words = ring_of(line) + (byte & (ring_bytes - 4));
    const auto low = arch::load_shared<uint32_t>(words);
    const auto middle = arch::load_shared<uint32_t>(words + 4);
    // The fewer lanes read, the fewer of them meet in a bank.
    const uint32_t high = value_bytes == 1 || (byte & 2) != 0 ? arch::load_shared<uint32_t>(words + 8) : middle;
    return {arch::bytes_from(low, middle, byte), arch::bytes_from(middle, high, byte)};
  }

  // Once all slices have passed.
  [[nodiscard]] LACUNA_DEVICE bool is_sound(int line) const { return own_[line].next == own_[line].end; }

 private:
  struct Served {
    const std::byte* first;
    int requested;  // the lane's next chunk
    int end_of_chunks;
  };

  struct Own {
    int next;
    int end_of_chunks;
    int end;
    int limit = 0;  // of the last group of copies
    int earlier_limit = 0;
  };

  LACUNA_DEVICE static int row_served(int i) { return i % 2 + i / 2 * Shape::line_distance; }

  [[nodiscard]] LACUNA_DEVICE std::byte* ring_of(int line) const {
    return memory_ + own_rings_ + line * Shape::line_distance * ring_pitch;
  }

  // The array may end within a chunk, which no copy of a whole chunk may touch.
  LACUNA_DEVICE void copy_last_values(int line) const {
    const Own& own = own_[line];
    if (own.next <= own.end_of_chunks) return;
    const Arguments& arguments = arch::cold_arguments(parameter_);
    const std::byte* last = arguments.inputs.values.data + (arguments.a.entries * value_bytes & -chunk_bytes);
    LACUNA_ROLLED
    for (int byte = lane_ % 4; byte < own.end - own.end_of_chunks; byte += 4)
      arch::store_shared(ring_of(line) + own.end_of_chunks % ring_bytes + byte, last[byte]);
  }

  const Arguments& parameter_;
  std::byte* memory_;
  unsigned lane_;
  uint32_t served_rings_;
  uint32_t own_rings_;
  Served served_[4];
  Own own_[2];
  bool has_last_values_;
};

}  // namespace lacuna::decoding
