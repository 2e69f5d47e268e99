// This epilogue runs in registers and leaves by TMA. That takes half the shared memory traffic of the shared one,
// which matters because the main loop is bound by shared memory too.
#pragma once

#include "kernels/hopper/warpgroup_tile.hpp"
#include "kernels/shared/row_terms.hpp"
#include "kernels/shared/shared_tile.hpp"

namespace lacuna::hopper {

template <class C>
class RegisterEpilogue {
 public:
  static constexpr int box_cols = hopper::box_cols(C::spec);
  static constexpr bool has_f16_inputs = types_of(C::operands).b == LACUNA_F16;

  LACUNA_DEVICE RegisterEpilogue(std::byte* slab, int warpgroup) : slab_(slab), warpgroup_(warpgroup) {}

  LACUNA_DEVICE void store(const Arguments& arguments, const WarpgroupTile<C>& acc, const Corner& corner) {
    if constexpr (C::operands == Operands::i8) {
      if (arguments.output.d.type == LACUNA_I32)
        return acc.store_int32(arguments.output, corner, arguments.m, arguments.n);
    }
    if (has_f16_inputs || (C::multiplied == 1 && arguments.output.d.type == LACUNA_F16)) {
      store_type<true>(arguments, acc, corner);
    } else {
      store_type<false>(arguments, acc, corner);
    }
  }

  // Before the main loop, while its first stage is on the way. A block's later tiles often have the same rows;
  // its items ascend, so in the first item nothing else can differ.
  LACUNA_DEVICE void read_terms(const Output& output, int item, int row) {
    if (row == terms_row_ && item == 0) return;
    terms_row_ = row;
    if (output.steps != 0) arch::wait_for_earlier_kernels();
    const unsigned thread = arch::fresh_thread_index();
    const auto row_of = [&](int i) { return row + i / 2 * 64 + WarpgroupTile<C>::row_of(thread, i % 2 * 2); };
    read_row_terms(output, item, row_of, factor_, bias_);
  }

  // Shared memory must outlive the stores that read it.
  LACUNA_DEVICE static void finish() { arch::wait_for_box_stores(); }

  // For the shared epilogue, which a tile with bad sums takes in between.
  LACUNA_DEVICE void vacate_slab() const {
    finish();
    arch::warpgroup_barrier(warpgroup_);
  }

 private:
  static constexpr int rows = 2 * WarpgroupTile<C>::bands;
  static constexpr int box_bytes = 64 * box_cols * 2;
  static constexpr int blocks = box_cols / 16;

  // One wave does all this alone on its scheduler, so every instruction and branch that a form saves is felt.
  enum class Form : uint8_t { plain, linear, gelu, unaligned };

  template <bool IsF16>
  LACUNA_DEVICE void store_type(const Arguments& arguments, const WarpgroupTile<C>& acc, const Corner& corner) {
    const Output& output = arguments.output;
    if (!arguments.stores_by_tma) {
      store_form<IsF16, Form::unaligned>(arguments, acc, corner);
    } else if (C::multiplied == 2 && output.steps == 0 && output.alpha == 1) {
      store_form<IsF16, Form::plain>(arguments, acc, corner);
    } else if (output.activation == LACUNA_ACTIVATION_GELU_TANH) {
      store_form<IsF16, Form::gelu>(arguments, acc, corner);
    } else {
      store_form<IsF16, Form::linear>(arguments, acc, corner);
    }
  }

  template <bool IsF16, Form F>
  LACUNA_DEVICE void store_form(const Arguments& arguments, const WarpgroupTile<C>& acc, const Corner& corner) {
    const Output& output = arguments.output;
    const auto pack = [](float low, float high) {
      return IsF16 ? arch::to_f16_pair(low, high) : arch::to_bf16_pair(low, high);
    };
    const float floor = output.activation == LACUNA_ACTIVATION_RELU ? 0 : -INFINITY;
    const uint32_t floors = pack(floor, floor);
    const uint32_t offset = offset_in_box(arch::fresh_thread_index(), output.transposed);
    LACUNA_UNROLL
    for (int band = 0; band < WarpgroupTile<C>::bands; ++band) {
      const auto value = [&](int i) {
        const int own_row = 2 * band + i / 2 % 2;
        const auto sum = static_cast<float>(acc.sum(band, i));
        if constexpr (F == Form::plain) return sum;
        const float linear = sum * factor_[own_row] + bias_[own_row];
        return F == Form::gelu ? fast_gelu(linear, output.p) : linear;
      };
      LACUNA_UNROLL
      for (int box = 0; box < ceil_div(C::n, box_cols); ++box) {
        // The last box overlaps the one before if the tile is no multiple of them.
        const int first = std::min(box * box_cols, C::n - box_cols);
        Chunk words[blocks];
        // Or all the boxes' arithmetic is done before the first store, and none of it beside them.
        if constexpr (F == Form::gelu) {
          factor_[2 * band] = arch::from_here_on(factor_[2 * band]);
          factor_[2 * band + 1] = arch::from_here_on(factor_[2 * band + 1]);
        }
        LACUNA_UNROLL
        for (int w = 0; w < 4 * blocks; ++w) {
          const uint32_t pair = pack(value(first / 2 + 2 * w), value(first / 2 + 2 * w + 1));
          words[w / 4].word[w % 4] =
              F == Form::linear || F == Form::unaligned ? arch::larger_pair<IsF16>(pair, floors) : pair;
        }
        send<F != Form::unaligned>(arguments, words, offset, {corner.item, corner.row + 64 * band, corner.col + first});
      }
    }
  }

  // The byte at which a lane puts its part of the wave's first 16 x 16 block.
  LACUNA_DEVICE static uint32_t offset_in_box(unsigned thread, bool transposed) {
    const unsigned lane = thread % 32;
    const unsigned wave = thread / 32 % 4;
    return transposed
               ? SharedTile<box_cols, 128>::offset(lane / 16 * 8 + lane % 8, (2 * wave + lane / 8 % 2) * chunk_bytes)
               : SharedTile<64, 2 * box_cols>::offset(16 * wave + lane % 16, lane / 16 * chunk_bytes);
  }

  // Two boxes take turns. One barrier says both that this one is written and that the other has been read.
  template <bool ByTma>
  LACUNA_DEVICE void send(const Arguments& arguments, const Chunk (&words)[blocks], uint32_t offset,
                          const Corner& corner) {
    std::byte* memory = slab_ + boxes_++ % 2 * box_bytes;
    const uint32_t box = arch::shared_address(memory);
    const bool transposed = arguments.output.transposed;
    if (transposed) {
      LACUNA_UNROLL
      for (int block = 0; block < blocks; ++block)
        arch::store_matrices<true>(box + offset + block * 16 * 128, words[block]);
    } else {
      LACUNA_UNROLL
      for (int block = 0; block < blocks; ++block)
        arch::store_matrices<false>(box + (offset ^ block * 32), words[block]);
    }
    const arch::BoxOrigin origin{transposed ? corner.row : corner.col, transposed ? corner.col : corner.row,
                                 corner.item};
    if constexpr (ByTma) {
      arch::publish_to_copy_engine();
      arch::wait_for_box_stores();
      arch::warpgroup_barrier(warpgroup_);
      if (threadIdx.x % 128 == 0) arch::store_box(arguments.d, origin, box);
    } else {
      arch::warpgroup_barrier(warpgroup_);
      if (box_cols < 64 && transposed) {
        store_elements<box_cols, 64>(arguments.output, memory, origin);
      } else {
        store_elements<64, box_cols>(arguments.output, memory, origin);
      }
    }
  }

  // A wave takes every fourth line, and its lanes neighbouring elements.
  template <int Lines, int Length>
  LACUNA_DEVICE static void store_elements(const Output& output, std::byte* box, arch::BoxOrigin origin) {
    const unsigned thread = arch::fresh_thread_index();
    const int first_line = thread / 32 % 4;
    const int lane = thread % 32;
    const int lines = min(static_cast<int>(output.lines) - origin.line, Lines);
    const int length = min(static_cast<int>(output.line_length) - origin.element, Length);
    const SharedTile<Lines, 2 * Length> tile{box};
    auto* to = reinterpret_cast<uint16_t*>(output.d.data) +
               output.d.index(origin.item, origin.line + first_line, origin.element + lane);
    constexpr int in_flight = 4;
    LACUNA_ROLLED
    for (int line = first_line; line < lines; line += 4 * in_flight) {
      uint16_t codes[in_flight][2];
      LACUNA_UNROLL
      for (int i = 0; i < 2 * in_flight; ++i)
        codes[i / 2][i % 2] = arch::load_shared<uint16_t>(tile.at(line + i / 2 * 4, (lane + i % 2 * 32) % Length * 2));
      LACUNA_UNROLL
      for (int i = 0; i < in_flight; ++i, to += 4 * output.d.row_stride) {
        if (line + 4 * i < lines && lane < length) to[0] = codes[i][0];
        if (line + 4 * i < lines && lane + 32 < length) to[32 * output.d.col_stride] = codes[i][1];
      }
    }
  }

  std::byte* slab_;
  int warpgroup_;
  uint32_t boxes_ = 0;
  int terms_row_ = -1;
  float factor_[rows];
  float bias_[rows];
};

}  // namespace lacuna::hopper
