// A stage of one factor on its way into shared memory, where its lines run along K whichever way they do in memory.
#pragma once

#include "arch/hints.hpp"
#include "kernels/sample/catalog.hpp"
#include "kernels/shared/stage.hpp"

namespace lacuna::sample {

// In each call, line_of(i) names the source's line for the tile's i-th.
template <class Code, int Lines>
class TileCopy {
  static constexpr int piece = chunk_bytes / sizeof(Code);
  static constexpr int depth = stage_line_bytes / sizeof(Code);
  static constexpr int loads = Lines * depth / piece / team_threads;
  using Along = ThreadMap<Lines, depth, sizeof(Code), chunk_bytes, team_threads>;
  using Across = ThreadMap<depth, Lines, sizeof(Code), chunk_bytes, team_threads, loads>;

 public:
  using Tile = SharedTile<Lines, stage_line_bytes, piece>;

  // For a wide source. It fetches the first stage.
  template <class LineOf>
  LACUNA_DEVICE TileCopy(const Source& source, uint32_t item, LineOf line_of) : is_crosswise_(source.crosswise) {
    const Along along{arch::fresh_thread_index()};
    const Across across{along.thread};
    LACUNA_UNROLL
    for (int i = 0; i < loads; ++i) {
      const int line = source.crosswise ? across.first_element() : along.first_line() + Along::line_of(i);
      from_[i] = source.at(item, line_of(line), source.crosswise ? across.first_line() + i : along.first_element());
    }
    fetch(source, 0);
  }

  // The stage that lies so many further on.
  LACUNA_DEVICE void fetch(const Source& source, int stages) {
    LACUNA_UNROLL
    for (int i = 0; i < loads; ++i) {
      from_[i] += stages * depth * source.element_stride;
      chunks_[i] = arch::load_global<Chunk>(from_[i]);
    }
  }

  LACUNA_DEVICE void store_to_lds(const Tile& tile) const {
    const Along along{arch::fresh_thread_index()};
    const Across across{along.thread};
    if (!is_crosswise_) {
      LACUNA_UNROLL
      for (int i = 0; i < loads; ++i) {
        arch::store_shared(tile.at(along.first_line() + Along::line_of(i), along.first_element() * sizeof(Code)),
                           chunks_[i]);
      }
      return;
    }
    LACUNA_UNROLL
    for (int line = 0; line < piece; ++line) {
      arch::store_shared(tile.at(across.first_element() + line, across.first_line() * sizeof(Code)), gathered(line));
    }
  }

  // For any source, and for the end of K, past which the tile gets zeros.
  template <class LineOf>
  LACUNA_DEVICE static void copy_elements(const Source& source, uint32_t item, LineOf line_of, int64_t first_k,
                                          int64_t k, const Tile& tile) {
    constexpr int in_flight = 8;
    const int last = at_most(k - first_k, depth) - 1;
    LACUNA_ROLLED
    for (unsigned first = arch::fresh_thread_index(); first < Lines * depth; first += in_flight * team_threads) {
      const auto line = [&](unsigned i) -> int { return source.crosswise ? i % Lines : i / depth; };
      const auto element = [&](unsigned i) -> int { return source.crosswise ? i / Lines : i % depth; };
      uint32_t codes[in_flight];
      LACUNA_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const unsigned own = first + i * team_threads;
        codes[i] = arch::load_global<Code>(source.at(item, line_of(line(own)), first_k + std::min(element(own), last)));
      }
      LACUNA_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const unsigned own = first + i * team_threads;
        const uint32_t code = arch::zero_unless(element(own) <= last, codes[i]);
        arch::store_shared(tile.at(line(own), element(own) * sizeof(Code)), static_cast<Code>(code));
      }
    }
  }

 private:
  // One element of each chunk.
  [[nodiscard]] LACUNA_DEVICE auto gathered(int element) const {
    Words<loads * sizeof(Code) / 4> words;
    LACUNA_UNROLL
    for (size_t i = 0; i < loads * sizeof(Code) / 4; ++i) {
      if constexpr (sizeof(Code) == 4) {
        words.word[i] = chunks_[i].word[element];
      } else {
        words.word[i] = arch::permute_bytes(chunks_[2 * i].word[element / 2], chunks_[2 * i + 1].word[element / 2],
                                            element % 2 == 0 ? 0x05040100 : 0x07060302);
      }
    }
    return words;
  }

  bool is_crosswise_;
  const std::byte* from_[loads];
  Chunk chunks_[loads];
};

}  // namespace lacuna::sample
