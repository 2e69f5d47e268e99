// A wave fetches its own positions for the first lap. TMA would ask for each row apart, and where many blocks share the
// rows, such requests for parts of a line queue at L2 for up to half a microsecond.
#pragma once

#include "arch/slices.hpp"
#include "kernels/burst/arguments.hpp"

namespace lacuna::burst {

// Making it starts the loads, and store() awaits them. A lane takes the same chunk of every few rows.
template <class C>
class FirstPositions {
 public:
  LACUNA_DEVICE FirstPositions(const Arguments& arguments, const Share& share, unsigned wave)
      : arguments_(arguments),
        first_row_(16 * wave),
        rows_(min(arguments.loads.rows - first_row_, 16)),
        bytes_(min(arguments.positions_of_row - share.first_k / 8, arguments.loads.lap_k / 8)),
        row_(threadIdx.x % 32 >> arguments.row_lane_bits),
        row_step_(32 >> arguments.row_lane_bits),
        byte_((threadIdx.x % 32 - (row_ << arguments.row_lane_bits)) * chunk_bytes) {
    if (!C::is_2_4) return;
    const ByteLines& all = arguments.all_positions;
    const std::byte* first = all.at(share.item, share.row + first_row_, share.first_k / 8);
    const int rows = min(rows_, arguments.m - static_cast<int>(share.row) - first_row_);
    const std::byte* chunk = first + (row_ * all.stride + byte_);
    const int64_t step = row_step_ * all.stride;
    const int rows_left = byte_ + chunk_bytes <= bytes_ ? rows - row_ : 0;
    arch::wait_for_earlier_kernels();
    for_each_turn([&](int turn) {
      whole_[turn] = arch::load_or_zero<chunk_bytes>(chunk, turn * row_step_ < rows_left);
      chunk += step;
    });
    if (bytes_ % chunk_bytes == 0) return;
    const std::byte* half = first + (cut_row() * all.stride + cut_byte());
    const int bytes = cut_row() < rows ? cut_bytes() : 0;
    cut_ = {{arch::load_or_zero<4>(half, bytes >= 4).word[0], arch::load_or_zero<4>(half + 4, bytes == 8).word[0],
             arch::load_or_zero<2>(half + (bytes & 4), (bytes & 2) != 0).word[0],
             arch::load_or_zero<1>(half + (bytes & 6), (bytes & 1) != 0).word[0]}};
  }

  LACUNA_DEVICE void store(std::byte* memory, const Share& share) const {
    if (!C::is_2_4) return;
    const uint32_t pitch = arguments_.positions_pitch;
    std::byte* first = memory + arguments_.loads.positions_offset + first_row_ * pitch;
    std::byte* chunk = first + row_ * pitch + byte_;
    const int rows_left = byte_ + chunk_bytes <= bytes_ ? rows_ - row_ : 0;
    for_each_turn([&](int turn) {
      if (turn * row_step_ < rows_left) arch::store_shared(chunk + turn * row_step_ * pitch, whole_[turn]);
    });
    if (bytes_ % chunk_bytes != 0 && cut_row() < rows_) {
      const int bytes = cut_bytes();
      const uint64_t rest = uint64_t{cut_.word[2] | cut_.word[3] << 8 * (bytes & 2)} << 8 * (bytes & 4);
      arch::store_shared(first + cut_row() * pitch + cut_byte(), rest | cut_.word[0] | uint64_t{cut_.word[1]} << 32);
    }
    if (share.wraps) arch::publish_to_copy_engine();  // which will overwrite them
    __syncwarp();
  }

 private:
  static constexpr int most_turns = longest_box / chunk_bytes / 2;

  template <class Visit>
  LACUNA_DEVICE void for_each_turn(Visit visit) const {
    LACUNA_UNROLL
    for (int turn = 0; turn < most_turns; ++turn) {
      if ((turn == 2 || turn == 4) && turn * row_step_ >= 16) break;
      visit(turn);
    }
  }

  // A row may end inside a chunk, and nothing behind that is read. Each of two lanes takes half of such a chunk.
  LACUNA_DEVICE static int cut_row() { return threadIdx.x % 32 / 2; }
  [[nodiscard]] LACUNA_DEVICE int cut_byte() const { return (bytes_ & -chunk_bytes) + threadIdx.x % 2 * 8; }
  [[nodiscard]] LACUNA_DEVICE int cut_bytes() const {
    const int left = bytes_ % chunk_bytes;
    return threadIdx.x % 2 == 0 ? min(left, 8) : max(left - 8, 0);
  }

  const Arguments& arguments_;
  int first_row_;  // of the wave, in the tile
  int rows_;
  int bytes_;  // of a row
  int row_;    // of the lane's first chunk
  int row_step_;
  int byte_;
  Chunk whole_[most_turns];
  Words<4> cut_;  // two words, then a half and a byte
};

}  // namespace lacuna::burst
