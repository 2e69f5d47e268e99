// Takes a finished tile from the accumulators to D: through a slab of shared memory, which turns the matrix
// instruction's layout into runs along D's lines, and for a split K through the workspace.
#pragma once

#include "arch/device.hpp"
#include "kernels/memory.hpp"
#include "kernels/shared/bad_rows.hpp"
#include "kernels/shared/precise_epilogue.hpp"
#include "kernels/shared/recompute.hpp"
#include "kernels/shared/split_k.hpp"

namespace lacuna {

struct TilePlace {
  int64_t item;
  int64_t row;
  int64_t col;
  uint32_t counter;  // the same in all blocks that share the tile, and in no other
  uint32_t split;
  int splits;
  bool has_bad_index;
};

// A kernel may store less than its tile, and mend sums in a way of its own.
struct WholeTile {
  LACUNA_DEVICE static void clip(const Output& /*output*/, Run& /*run*/) {}
  template <class Sums>
  LACUNA_DEVICE static void mend(const Run& /*run*/, Sums& /*sums*/) {}
};

// Threads store a tile of Rows x Cols, a slab of SlabRows x SlabCols at a time. Copies waves hold parts of each sum.
// A thread has registers for the partial sums of InFlight splits.
template <class Accumulator, bool EightBit, int Threads, int Rows, int Cols, int SlabRows, int SlabCols, int Copies,
          int InFlight = (Rows * Cols <= 32 * Threads ? 16 / sizeof(Accumulator) : 1)>
class TileStore {
 public:
  static constexpr int slabs_across = Cols / SlabCols;
  static constexpr int slabs = Rows / SlabRows * slabs_across;

  LACUNA_DEVICE TileStore(const TilePlace& place, std::byte* memory) : place_(place), memory_(memory) {}

  // dump(slab, put) calls put(copy, row, col, sum) for this thread's sums in that slab; barrier() joins the threads.
  template <class Arguments, class Dump, class Barrier, class Part = WholeTile>
  LACUNA_DEVICE void store(const Arguments& arguments, Dump dump, Barrier barrier, const Part& part = {}) const {
    // With a split K every block leaves its sums in the workspace, and the last to arrive goes round again for them.
    const bool is_split = place_.splits > 1;
    LACUNA_ROLLED
    for (int turn = 0; turn < (is_split ? 2 * slabs : slabs); ++turn) {
      const int slab = turn % slabs;
      const bool is_gathering = turn >= slabs;
      if (turn == slabs && !is_last_split(arch::fresh_arguments(arguments).output, barrier)) return;
      if (!is_gathering) {
        if (turn != 0) barrier();
        fill(arch::fresh_arguments(arguments).output, slab, dump);
        barrier();
      }
      LACUNA_ROLLED
      for (int index = thread(); index < runs; index += Threads) {
        const Output& output = arch::fresh_arguments(arguments).output;
        const Spot spot = spot_of(output, index);
        Run run = run_of(output, slab, spot);
        part.clip(output, run);
        if (run.count <= 0) continue;
        Accumulators acc = is_gathering ? gather(output, slab, index) : read(output, spot);
        if (is_split && !is_gathering) {
          auto* to = reinterpret_cast<std::byte*>(partial(output, place_.split, slab, index));
          const auto chunks = bits_as<std::array<Chunk, sizeof acc / chunk_bytes>>(acc);
          [&]<size_t... Index>(std::index_sequence<Index...>) {
            (arch::store_global(to + Index * chunk_bytes, chunks[Index]), ...);
          }(std::make_index_sequence<sizeof acc / chunk_bytes>());
        } else if (place_.has_bad_index) {
          store_nan(output, run);
        } else {
          part.mend(run, acc.value);
          recompute_non_finite(arguments, run, acc.value);
          finish_run<EightBit>(arch::fresh_arguments(arguments).output, run, acc.value);
        }
      }
    }
  }

 private:
  static constexpr int accumulator_bytes = sizeof(Accumulator);
  static constexpr int runs = SlabRows * SlabCols / run_length;
  static constexpr int copy_words = slab_words(SlabRows, SlabCols);

  struct alignas(chunk_bytes) Accumulators : LaneAccumulators<Accumulator, run_length> {};

  struct Spot {
    int line;
    int first;
    int spacing;
    int jump;
    int word;
  };

  LACUNA_DEVICE static int thread() { return arch::fresh_thread_index() % Threads; }

  template <class Dump>
  LACUNA_DEVICE void fill(const Output& output, int slab, Dump dump) const {
    const auto put = [&](int copy, int word, Accumulator sum) {
      arch::store_shared(memory_ + accumulator_bytes * (copy * copy_words + word), sum);
    };
    // The slab's number must be a constant where it picks registers.
    LACUNA_UNROLL
    for (int s = 0; s < slabs; ++s) {
      if (s != slab) continue;
      if (output.transposed) {
        dump(s, [&](int copy, int row, int col, Accumulator sum) {
          put(copy, col * (SlabRows + slab_padding) + row, sum);
        });
      } else {
        dump(s, [&](int copy, int row, int col, Accumulator sum) {
          put(copy, row * (SlabCols + slab_padding) + col, sum);
        });
      }
    }
  }

  // The lanes' runs interleave by as much as one store takes, so that each store of a wave is contiguous.
  [[nodiscard]] LACUNA_DEVICE Spot spot_of(const Output& output, unsigned index) const {
    const int length = output.transposed ? SlabRows : SlabCols;
    const int line = output.transposed ? index / (SlabRows / run_length) : index / (SlabCols / run_length);
    const int first = (index - line * (length / run_length)) * output.per_store;
    return {line, first, output.wide ? 1 : length / run_length, output.per_store == run_length ? 4 : length / 2,
            line * (length + slab_padding) + first};
  }

  [[nodiscard]] LACUNA_DEVICE Run run_of(const Output& output, int slab, const Spot& spot) const {
    const int64_t row = place_.row + slab / slabs_across * SlabRows;
    const int64_t col = place_.col + slab % slabs_across * SlabCols;
    Run run{place_.item,
            (output.transposed ? col : row) + spot.line,
            (output.transposed ? row : col) + spot.first,
            spot.spacing,
            spot.jump,
            run_length};
    const int64_t left = run.line < output.lines ? output.line_length - run.first : 0;
    if (left <= run.offset(run_length - 1)) {
      const int inside = left < 0 ? 0 : static_cast<int>(left);
      run.count = 0;
      LACUNA_UNROLL
      for (int i = 0; i < run_length; ++i) run.count += run.offset(i) < inside ? 1 : 0;
    }
    return run;
  }

  [[nodiscard]] LACUNA_DEVICE Accumulators read(const Output& output, const Spot& spot) const {
    const std::byte* first = memory_ + accumulator_bytes * spot.word;
    Accumulators acc = {};
    if (accumulator_bytes == 4 && output.wide) {
      LACUNA_UNROLL
      for (int copy = 0; copy < Copies; ++copy) {
        const Chunk halves[sizeof acc / chunk_bytes] = {
            arch::load_shared<Chunk>(first + 4 * copy * copy_words),
            arch::load_shared<Chunk>(first + 4 * (copy * copy_words + spot.jump))};
        if (copy == 0) {
          acc = bits_as<Accumulators>(halves);
        } else {
          acc.add(bits_as<Accumulators>(halves));
        }
      }
    } else {
      LACUNA_UNROLL
      for (int i = 0; i < run_length; ++i) {
        LACUNA_UNROLL
        for (int copy = 0; copy < Copies; ++copy) {
          const std::byte* place = first + accumulator_bytes * (copy * copy_words + i * spot.spacing);
          acc.value[i] = plus(acc.value[i], arch::load_shared<Accumulator>(place));
        }
      }
    }
    return acc;
  }

  [[nodiscard]] LACUNA_DEVICE Accumulators* partial(const Output& output, uint32_t split, int slab, int index) const {
    const uint32_t share = place_.counter * place_.splits + split;
    return reinterpret_cast<Accumulators*>(output.workspace + counter_bytes) + ((share * slabs + slab) * runs + index);
  }

  // Always in the order of the splits, whichever block does it, so that the bits repeat.
  [[nodiscard]] LACUNA_DEVICE Accumulators gather(const Output& output, int slab, int index) const {
    Accumulators acc = {};
    LACUNA_ROLLED
    for (int first = 0; first < place_.splits; first += InFlight) {
      Accumulators parts[InFlight] = {};
      LACUNA_UNROLL
      for (int i = 0; i < InFlight; ++i) {
        if (first + i < place_.splits) parts[i] = *partial(output, first + i, slab, index);
      }
      LACUNA_UNROLL
      for (const Accumulators& part : parts) acc.add(part);
    }
    return acc;
  }

  template <class Barrier>
  LACUNA_DEVICE bool is_last_split(const Output& output, Barrier barrier) const {
    return arrives_last(
        output.workspace, place_.counter, place_.splits, memory_, [] { return thread() == 0; }, barrier);
  }

  TilePlace place_;
  std::byte* memory_;
};

}  // namespace lacuna
