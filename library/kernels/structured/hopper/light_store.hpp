// The light epilogue runs in registers and leaves by TMA. That takes half the shared memory traffic of the shared one,
// which matters because the main loop is bound by shared memory too.
#pragma once

#include "kernels/shared/shared_tile.hpp"
#include "kernels/structured/hopper/group_tile.hpp"

namespace lacuna::hopper {

template <class C>
class LightStore {
 public:
  static constexpr int box_cols = std::min(C::n, 64);

  LACUNA_DEVICE LightStore(std::byte* slab, int warpgroup) : slab_(slab), warpgroup_(warpgroup) {}

  LACUNA_DEVICE void store(const Arguments& arguments, const GroupTile<C>& sums, int item, int row, int col) {
    const Output& output = arguments.output;
    const bool is_gelu = output.activation == LACUNA_ACTIVATION_GELU_TANH;
    if (C::operands == Operands::f16 || (C::stored == 1 && output.d.type == LACUNA_F16)) {
      is_gelu ? store_as<true, true>(arguments, sums, item, row, col)
              : store_as<true, false>(arguments, sums, item, row, col);
    } else {
      is_gelu ? store_as<false, true>(arguments, sums, item, row, col)
              : store_as<false, false>(arguments, sums, item, row, col);
    }
  }

  // Before the main loop, which hides the wait for them.
  LACUNA_DEVICE void read_terms(const Output& output, int item, int row) {
    LACUNA_UNROLL
    for (int i = 0; i < rows; ++i) {
      factor_[i] = output.alpha;
      bias_[i] = 0;
    }
    const unsigned thread = arch::fresh_thread_index();
    const int last = static_cast<int>(output.transposed ? output.line_length : output.lines) - 1;
    LACUNA_ROLLED
    for (int s = 0; s < output.steps; ++s) {
      const Step& step = output.step[s];
      if (step.role == Step::Role::activation) continue;
      float terms[rows] = {};
      // Only one of the two strides is not 0.
      const int64_t stride = step.view.row_stride + step.view.col_stride;
      read_elements(step.view, terms, [&](int i) {
        return item * step.view.batch_stride + min(row + i / 2 * 64 + GroupTile<C>::row_of(thread, i % 2 * 2), last) * stride;
      });
      LACUNA_UNROLL
      for (int i = 0; i < rows; ++i) {
        if (step.role == Step::Role::bias) {
          bias_[i] = terms[i];
        } else {
          factor_[i] *= terms[i];
        }
      }
    }
  }

  // Shared memory must outlive the stores that read it.
  LACUNA_DEVICE void finish() const {
    if (is_leader()) arch::wait_for_box_stores();
  }

 private:
  static constexpr int rows = 2 * GroupTile<C>::bands;
  static constexpr int box_bytes = 64 * 64 * 2;

  LACUNA_DEVICE static bool is_leader() { return threadIdx.x % 128 == 0; }

  template <bool IsF16, bool IsGelu>
  LACUNA_DEVICE void store_as(const Arguments& arguments, const GroupTile<C>& sums, int item, int row, int col) {
    const Output& output = arguments.output;
    const auto pack = [](float low, float high) {
      return IsF16 ? arch::to_f16_pair(low, high) : arch::to_bf16_pair(low, high);
    };
    const float floor = output.activation == LACUNA_ACTIVATION_RELU ? 0 : -INFINITY;
    const unsigned thread = arch::fresh_thread_index();
    const uint32_t floors = pack(floor, floor);
    LACUNA_UNROLL
    for (int band = 0; band < GroupTile<C>::bands; ++band) {
      const auto value = [&](int i) {
        const int own_row = 2 * band + i / 2 % 2;
        const float linear = static_cast<float>(sums.sum(band, i)) * factor_[own_row] + bias_[own_row];
        return IsGelu ? output.p * fast_gelu(linear) : linear;
      };
      LACUNA_UNROLL
      for (int first = 0; first < C::n; first += box_cols) {
        std::byte* box = slab_ + boxes_++ % 2 * box_bytes;
        LACUNA_UNROLL
        for (int block = 0; block < box_cols / 16; ++block) {
          Chunk words;
          LACUNA_UNROLL
          for (int w = 0; w < 4; ++w) {
            const int i = first / 2 + 8 * block + 2 * w;
            words.word[w] = pack(value(i), value(i + 1));
            if constexpr (!IsGelu) words.word[w] = arch::larger_pair<IsF16>(words.word[w], floors);
          }
          put(thread, box, block, words, output.transposed);
        }
        send(arguments, box, item, row + 64 * band, col + first);
      }
    }
  }

  // A wave's 16 x 16 block.
  LACUNA_DEVICE static void put(unsigned thread, std::byte* box, int block, const Chunk& words, bool transposed) {
    const unsigned lane = thread % 32;
    const unsigned wave = thread / 32 % 4;
    if (transposed) {
      const SharedTile<box_cols, 128> tile{box};
      arch::store_matrices<true>(
          tile.at(16 * block + lane / 16 * 8 + lane % 8, (2 * wave + lane / 8 % 2) * chunk_bytes), words);
    } else {
      const SharedTile<64, 2 * box_cols> tile{box};
      arch::store_matrices<false>(tile.at(16 * wave + lane % 16, (2 * block + lane / 16) * chunk_bytes), words);
    }
  }

  // One barrier says both that this box is written and that the other has been read.
  LACUNA_DEVICE void send(const Arguments& arguments, const std::byte* box, int item, int row, int col) const {
    arch::publish_to_copy_engine();
    finish();
    arch::warpgroup_barrier(warpgroup_);
    if (!is_leader()) return;
    const arch::BoxOrigin origin =
        arguments.output.transposed ? arch::BoxOrigin{row, col, item} : arch::BoxOrigin{col, row, item};
    arch::store_box(arguments.d, origin, arch::shared_address(box));
  }

  std::byte* slab_;
  int warpgroup_;
  uint32_t boxes_ = 0;
  float factor_[rows];
  float bias_[rows];
};

}  // namespace lacuna::hopper
