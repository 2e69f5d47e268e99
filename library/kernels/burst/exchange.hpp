// Adds up a tile's splits, which are the blocks of a cluster. Each wave's rows fall to one of them, and the others send
// their sums straight into its shared memory. The order is fixed, so that the bits repeat.
#pragma once

#include "kernels/burst/main_loop.hpp"
#include "kernels/shared/split_k.hpp"

namespace lacuna::burst {

template <class C>
class Exchange {
 public:
  // The sums may arrive as soon as all blocks have come this far, unless they need the memory of the stages.
  LACUNA_DEVICE Exchange(const Arguments& arguments, const Share& share, std::byte* memory, unsigned wave)
      : memory_(memory),
        others_(arguments.loads.splits.value() - 1),
        cols_(arguments.loads.cols),
        is_late_(arguments.partials_replace_stages),
        done_(Barriers(memory).partials(wave)) {
    if (others_ == 0) return;
    uint32_t turn = wave;
    const uint32_t owner = arguments.loads.splits.divide(turn);
    is_owner_ = owner == share.split;
    place_ = arguments.partials_offset + turn * others_ * wave_bytes + threadIdx.x % 32 * chunk_bytes;
    if (!is_owner_) {
      const uint32_t base = arch::shared_address(memory);
      const uint32_t distance = arch::distance_to_block(base, owner);
      place_ += base + distance + (share.split - (share.split > owner ? 1 : 0)) * wave_bytes;
      done_.address += distance;
    } else if (arch::elect_one()) {
      done_.initialise(1);
      done_.arrive_expecting(others_ * cols_ * 16 * 4);
      arch::publish_barriers();
    }
    if (!is_late_) arch::arrive_in_cluster();
  }

  // Whether this wave has the whole sums now.
  LACUNA_DEVICE bool gathers(Sums<C>& sums, bool has_rows) const {
    if (others_ == 0) return true;
    if (is_late_) arch::arrive_in_cluster();
    arch::wait_for_cluster();
    if (!has_rows) return false;
    if (!is_owner_) {
      LACUNA_UNROLL
      for (int i = 0; i < C::n / 2; i += 4) {
        const Part part{{sums.sum(0, i), sums.sum(0, i + 1), sums.sum(0, i + 2), sums.sum(0, i + 3)}};
        if (2 * i < cols_) arch::send_chunk(place_ + i / 4 * part_bytes, bits_as<Chunk>(part), done_);
      }
      return false;
    }
    done_.wait(0);
    LACUNA_ROLLED
    for (uint32_t place = place_; place != place_ + others_ * wave_bytes; place += wave_bytes) {
      LACUNA_UNROLL
      for (int i = 0; i < C::n / 2; i += 4) {
        const auto part = bits_as<Part>(arch::load_shared<Chunk>(memory_ + place + i / 4 * part_bytes));
        LACUNA_UNROLL
        for (int j = 0; j < 4; ++j) sums.set(0, i + j, plus(sums.sum(0, i + j), part.value[j]));
      }
    }
    return true;
  }

 private:
  using Part = LaneAccumulators<typename Sums<C>::Accumulator, 4>;  // of eight columns
  static constexpr int part_bytes = 32 * sizeof(Part);
  static constexpr int wave_bytes = C::n / 8 * part_bytes;

  std::byte* memory_;
  uint32_t others_;
  int cols_;
  bool is_late_;
  arch::Barrier done_;
  bool is_owner_ = true;
  uint32_t place_ = 0;  // in this block's memory, or an address in the owner's
};

}  // namespace lacuna::burst
