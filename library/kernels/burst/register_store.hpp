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
    const bool is_bare = C::multiplied == 2 && output.steps == 0 && output.alpha == 1;
    is_certain_ = !output.recomputes;
    is_plain_ = arch::kept(is_certain_ && is_bare && arguments.d_aligned ? 1 : 0) != 0;
    is_pooled_ = is_certain_ && arguments.d_aligned && output.transposed && arguments.loads.splits.value() == 1;
    find_chunks(place);
  }

  // Whether no wave of the block can need the shared epilogue.
  [[nodiscard]] LACUNA_DEVICE bool is_certain() const { return is_certain_; }
  // Whether the sums go to D as they are, in whole chunks. Each question that this saves takes as long as a store.
  [[nodiscard]] LACUNA_DEVICE bool is_plain() const { return is_plain_; }
  // If so, even a wave without rows has to take part.
  [[nodiscard]] LACUNA_DEVICE bool is_pooled() const { return is_pooled_; }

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
    int line;  // of the lane's first chunk, in D
    int element;
    if (output.transposed) {
      const unsigned member = place.wave % 4;
      const int own_line = is_pooled_ ? 4 * member + lane / 8 : lane / 2;
      const int waves_on = is_pooled_ ? lane % 8 / 2 - member : 0;
      put_ = (lane / 16 * 8 + lane % 8) * column_pitch + lane / 8 % 2 * chunk_bytes;
      take_ = slab_of(place.wave + waves_on) + own_line * column_pitch + lane % 2 * chunk_bytes;
      line = place.col + own_line;
      element = place.row + 16 * waves_on + lane % 2 * 8;
      inside_ = element < place.end_row ? bits_of_lines<16>(place.end_col - line) : 0;
    } else {
      put_ = lane % 16 * row_pitch + lane / 16 * chunk_bytes;
      take_ = slab_of(place.wave) + lane / lanes_of_row * row_pitch + lane % lanes_of_row * chunk_bytes;
      line = place.row + lane / lanes_of_row;
      element = place.col + lane % lanes_of_row * 8;
      const uint32_t rows = bits_of_lines<32 / lanes_of_row>(min(place.end_row, place.row + 16) - line);
      inside_ = (element < place.end_col ? rows : 0) | (element + box_cols < place.end_col ? rows << turns : 0);
    }
    inside_ = arch::kept(inside_);
    put_ = arch::kept(arch::shared_address(memory_) + slab_of(place.wave) + put_);
    take_ = arch::kept(take_);
    to_ = arch::in_register(output.d.data + 2 * (output.d.index(place.item, line, 0) + element));
  }

  LACUNA_DEVICE void barrier() const { is_pooled_ ? arch::warpgroup_barrier(place_.wave / 4) : __syncwarp(); }

  template <bool IsPlain, int Box>
  LACUNA_DEVICE void store_box(const Sums<C>& sums) const {
    constexpr int count = std::min(C::n - Box * box_cols, box_cols) / 2;
    const Output& output = arguments_.output;
    float values[count];
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      values[i] = static_cast<float>(sums.sum(0, Box * box_cols / 2 + i));
      if (!IsPlain) values[i] = values[i] * factor_[i / 2 % 2] + bias_[i / 2 % 2];
    }
    if (!IsPlain) activate_unrolled(output, values);
    if (Box > 0) barrier();
    if (has_f16_inputs || (C::multiplied == 1 && output.d.type == LACUNA_F16)) {
      fill_slab<true>(values);
    } else {
      fill_slab<false>(values);
    }
    barrier();

    if (!IsPlain && !arguments_.d_aligned) return store_elements(place_.col + Box * box_cols);

    const int from_step = line_step() * (output.transposed ? column_pitch : row_pitch);
    const int64_t to_step = 2 * line_step() * output.d.row_stride;
    std::byte* to = to_ + Box * (output.transposed ? turns * to_step : 2 * box_cols);
    Chunk chunks[turns];
    LACUNA_UNROLL
    for (int i = 0; i < turns; ++i) chunks[i] = arch::load_shared<Chunk>(memory_ + take_ + i * from_step);
    LACUNA_UNROLL
    for (int i = 0; i < turns; ++i) {
      if ((inside_ >> (Box * turns + i) & 1) != 0) arch::store_global(to + i * to_step, chunks[i]);
    }
  }

  template <bool IsF16, int Count>
  LACUNA_DEVICE void fill_slab(const float (&values)[Count]) const {
    Chunk blocks[Count / 8];
    LACUNA_UNROLL
    for (int i = 0; i < Count; i += 2) {
      blocks[i / 8].word[i / 2 % 4] =
          IsF16 ? arch::to_f16_pair(values[i], values[i + 1]) : arch::to_bf16_pair(values[i], values[i + 1]);
    }
    if (arguments_.output.transposed) {
      LACUNA_UNROLL
      for (int i = 0; i < Count / 8; ++i) arch::store_matrices<true>(put_ + i * 16 * column_pitch, blocks[i]);
    } else {
      LACUNA_UNROLL
      for (int i = 0; i < Count / 8; ++i) arch::store_matrices<false>(put_ + i * 2 * chunk_bytes, blocks[i]);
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
  bool is_certain_ = false;
  bool is_plain_ = false;
  bool is_pooled_ = false;
  float factor_[2];
  float bias_[2];
  uint32_t put_;     // the address at which this lane fills the slab
  uint32_t take_;    // the offset of its first chunk there
  uint32_t inside_;  // a bit for each of its chunks
  std::byte* to_;
};

}  // namespace lacuna::burst
