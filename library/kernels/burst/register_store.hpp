// The epilogue that runs in registers, into 16 bits. It works its addresses out while the first stage is on the way.
#pragma once

#include "kernels/burst/store.hpp"
#include "kernels/shared/row_terms.hpp"

namespace lacuna::burst {

// Of each box, a lane stores one chunk of every few lines. A wave has only 32 bytes of a column, so for a column-major
// D the waves of a warpgroup pool their slabs, if all of them are sure to come here.
template <class C>
class RegisterStore {
 public:
  LACUNA_DEVICE RegisterStore(const Arguments& arguments, const WavePlace& place, std::byte* memory)
      : arguments_(arguments), place_(place), memory_(memory) {
    if (!arguments.register_epilogue) return;
    const Output& output = arguments.output;
    if (output.steps != 0) arch::wait_for_earlier_kernels();
    const auto row_of = [&](int i) { return place.row + Sums<C>::row_of(threadIdx.x % 32, 2 * i); };
    read_row_terms(output, place.item, row_of, factor_, bias_);
    find_chunks(place);
  }

  template <bool IsPlain>
  LACUNA_DEVICE void store(const Sums<C>& sums) const {
    store_box<IsPlain, 0>(sums);
    if constexpr (C::n > box_cols) store_box<IsPlain, 1>(sums);
  }

 private:
  static constexpr bool has_f16_inputs = types_of(C::operands).b == LACUNA_F16;
  static constexpr int box_cols = burst::box_cols(C::n);
  static constexpr int lanes_of_row = box_cols / 8;
  static constexpr int turns = box_cols / 16;
  // An odd number of chunks, as is a column's, so that neighbouring lines lie in different banks.
  static constexpr int row_pitch = 2 * box_cols + chunk_bytes;
  static_assert(16 * row_pitch <= box_cols * column_pitch);

  // Packed, since the main loop has few registers to spare.
  struct Places {
    uint32_t put : 12;    // the chunk of shared memory at which a lane fills its slab
    uint32_t take : 12;   // the first that it stores
    uint32_t inside : 8;  // a bit for each of those that lies in D
  };

  LACUNA_DEVICE static uint32_t slab_of(unsigned wave) {
    return barriers_bytes + wave * (box_cols * column_pitch + slab_skew);
  }

  [[nodiscard]] LACUNA_DEVICE int line_step() const { return arguments_.output.transposed ? 16 : 32 / lanes_of_row; }

  // A bit for each of so many lines that a lane meets, if it takes every Step-th.
  template <int Step>
  LACUNA_DEVICE static uint32_t bits_of_lines(int lines) {
    return (1U << static_cast<unsigned>(max(lines + Step - 1, 0)) / Step) - 1;
  }

  LACUNA_DEVICE void find_chunks(const WavePlace& place) {
    const Output& output = arguments_.output;
    const unsigned lane = threadIdx.x % 32;
    uint32_t put;
    uint32_t take;
    uint32_t inside;
    int line;  // of the lane's first chunk, in D
    int element;
    if (output.transposed) {
      const unsigned member = place.wave % 4;
      const int own_line = arguments_.pools_slabs ? 4 * member + lane / 8 : lane / 2;
      const int waves_on = arguments_.pools_slabs ? lane % 8 / 2 - member : 0;
      put = (lane / 16 * 8 + lane % 8) * column_pitch + lane / 8 % 2 * chunk_bytes;
      take = slab_of(place.wave + waves_on) + own_line * column_pitch + lane % 2 * chunk_bytes;
      line = place.col + own_line;
      element = place.row + 16 * waves_on + lane % 2 * 8;
      inside = element < place.end_row ? bits_of_lines<16>(place.end_col - line) : 0;
    } else {
      put = lane % 16 * row_pitch + lane / 16 * chunk_bytes;
      take = slab_of(place.wave) + lane / lanes_of_row * row_pitch + lane % lanes_of_row * chunk_bytes;
      line = place.row + lane / lanes_of_row;
      element = place.col + lane % lanes_of_row * 8;
      const uint32_t rows = bits_of_lines<32 / lanes_of_row>(min(place.end_row, place.row + 16) - line);
      inside = (element < place.end_col ? rows : 0) | (element + box_cols < place.end_col ? rows << turns : 0);
    }
    places_ = bits_as<Places>(
        arch::kept(bits_as<uint32_t>(Places{(slab_of(place.wave) + put) / chunk_bytes, take / chunk_bytes, inside})));
    to_ = arch::in_register(output.d.data + 2 * (output.d.index(place.item, line, 0) + element));
  }

  LACUNA_DEVICE void barrier() const {
    arguments_.pools_slabs ? arch::warpgroup_barrier(place_.wave / 4) : __syncwarp();
  }

  template <bool IsPlain, int Box>
  LACUNA_DEVICE void store_box(const Sums<C>& sums) const {
    const Output& output = arguments_.output;
    if (Box > 0) barrier();
    if constexpr (IsPlain) {
      fill_slab<Box>(sums, [](float sum, int /*row*/) { return sum; });
    } else if (output.activation == LACUNA_ACTIVATION_GELU_TANH) {
      fill_slab<Box>(sums, [&](float sum, int row) { return fast_gelu(sum * factor_[row] + bias_[row], output.p); });
    } else {
      const float floor = output.activation == LACUNA_ACTIVATION_RELU ? 0 : -INFINITY;
      fill_slab<Box>(sums, [&](float sum, int row) { return arch::larger(sum * factor_[row] + bias_[row], floor); });
    }
    barrier();
    if (!IsPlain && !arguments_.d_aligned) return store_elements(place_.col + Box * box_cols);

    const int from_step = line_step() * (output.transposed ? column_pitch : row_pitch);
    const int64_t to_step = 2 * line_step() * output.d.row_stride;
    std::byte* to = to_ + Box * (output.transposed ? turns * to_step : 2 * box_cols);
    Chunk chunks[turns];
    LACUNA_UNROLL
    for (int i = 0; i < turns; ++i)
      chunks[i] = arch::load_shared<Chunk>(memory_ + places_.take * chunk_bytes + i * from_step);
    LACUNA_UNROLL
    for (int i = 0; i < turns; ++i) {
      if ((places_.inside >> (Box * turns + i) & 1) != 0) arch::store_global(to + i * to_step, chunks[i]);
    }
  }

  // A block of 16 columns at a time, or the results would need as many registers again as the sums.
  template <int Box, class Finish>
  LACUNA_DEVICE void fill_slab(const Sums<C>& sums, Finish finish) const {
    const Output& output = arguments_.output;
    const uint32_t put = arch::shared_address(memory_) + places_.put * chunk_bytes;
    const bool is_f16 = has_f16_inputs || (C::multiplied == 1 && output.d.type == LACUNA_F16);
    LACUNA_UNROLL
    for (int block = 0; block < std::min(C::n - Box * box_cols, +box_cols) / 16; ++block) {
      Chunk words;
      LACUNA_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int first = Box * box_cols / 2 + 8 * block + 2 * i;
        const float low = finish(static_cast<float>(sums.sum(0, first)), i % 2);
        const float high = finish(static_cast<float>(sums.sum(0, first + 1)), i % 2);
        words.word[i] = is_f16 ? arch::to_f16_pair(low, high) : arch::to_bf16_pair(low, high);
      }
      if (output.transposed) {
        arch::store_matrices<true>(put + block * 16 * column_pitch, words);
      } else {
        arch::store_matrices<false>(put + block * 2 * chunk_bytes, words);
      }
    }
  }

  // The lanes take neighbouring elements of a line.
  LACUNA_DEVICE void store_elements(int col) const {
    constexpr int in_flight = 4;
    const Output& output = arguments_.output;
    const unsigned lane = arch::fresh_thread_index() % 32;
    const int length = output.transposed ? 16 : box_cols;
    const int lanes_of_line = min(length, 32);
    const int pitch = output.transposed ? column_pitch : row_pitch;
    const int rows = min(place_.end_row - place_.row, 16);
    const int cols = min(place_.end_col - col, box_cols);
    const int lines = output.transposed ? cols : rows;
    const int lines_of_wave = lanes_of_line == 32 ? 1 : 2;
    auto* box = reinterpret_cast<uint16_t*>(output.d.data) +
                output.d.index(place_.item, output.transposed ? col : place_.row, output.transposed ? place_.row : col);
    LACUNA_ROLLED
    for (int element = lane & (lanes_of_line - 1); element < (output.transposed ? rows : cols); element += 32) {
      LACUNA_ROLLED
      for (int first = lane / 16 & (lines_of_wave - 1); first < lines; first += in_flight * lines_of_wave) {
        uint16_t codes[in_flight];
        LACUNA_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const int line = first + i * lines_of_wave;
          codes[i] = arch::load_shared<uint16_t>(memory_ + slab_of(place_.wave) + line * pitch + 2 * element);
        }
        LACUNA_UNROLL
        for (int i = 0; i < in_flight; ++i) {
          const int line = first + i * lines_of_wave;
          if (line < lines) box[output.d.index(0, line, element)] = codes[i];
        }
      }
    }
  }

  const Arguments& arguments_;
  const WavePlace& place_;
  std::byte* memory_;
  float factor_[2];
  float bias_[2];
  Places places_;
  std::byte* to_;
};

}  // namespace lacuna::burst
