// Moves tiles of full-precision elements to shared memory. One kernel serves all strides: where a wide load will not
// do, each element is a load of its own.
#pragma once

#include "common/complex.hpp"
#include "kernels/shared/stage.hpp"

namespace lacuna::tiled {

// A thread's elements of a tile, in runs along a line. Neighbouring threads take neighbours in memory, along a line or
// across the lines.
template <class Element, int Lines, int LineElements, int Threads>
class RegisterElements {
  static constexpr int length = std::min<int>(Lines * LineElements / Threads, chunk_bytes / sizeof(Element));
  static constexpr int across = LineElements / length;
  static constexpr int runs = Lines * across / Threads;
  static_assert(Threads % Lines == 0 && Threads % across == 0);

 public:
  LACUNA_DEVICE void fetch_whole(unsigned thread, const Source& source, const Window& window) {
    const LaneCoordinates coords(thread, source.crosswise);
    const std::byte* from = coords.first(source, window);
    if (source.wide) {
      LACUNA_UNROLL
      for (int i = 0; i < runs; ++i, from += coords.step(source))
        runs_[i] = bits_as<Run>(arch::load_global<Piece>(from));
      return;
    }
    LACUNA_UNROLL
    for (int i = 0; i < runs; ++i, from += coords.step(source)) {
      LACUNA_UNROLL
      for (int j = 0; j < length; ++j) runs_[i].element[j] = load(from + j * source.element_stride);
    }
  }

  LACUNA_DEVICE void fetch(unsigned thread, const Source& source, const Window& window) {
    const LaneCoordinates coords(thread, source.crosswise);
    const std::byte* from = coords.first(source, window);
    LACUNA_UNROLL
    for (int i = 0; i < runs; ++i, from += coords.step(source)) {
      const int left = coords.line_of(i) < window.lines ? window.elements - coords.element_of(i) : 0;
      runs_[i] = {};
      LACUNA_UNROLL
      for (int j = 0; j < length; ++j) {
        if (j < left) runs_[i].element[j] = load(from + j * source.element_stride);
      }
    }
  }

  template <class Tile>
  LACUNA_DEVICE void store_to_lds(unsigned thread, const Source& source, const Tile& tile) const {
    const LaneCoordinates coords(thread, source.crosswise);
    LACUNA_UNROLL
    for (int i = 0; i < runs; ++i) {
      Run run = runs_[i];
      LACUNA_UNROLL
      for (Code& code : run.element) code = bits_as<Code>(conjugated_if(source.conjugate, bits_as<Element>(code)));
      arch::store_shared(tile.at(coords.line_of(i), coords.element_of(i) * sizeof(Element)), bits_as<Piece>(run));
    }
  }

 private:
  // Where any address will do, a complex f32 moves as one number, or the compiler would load its parts.
  using Code = std::conditional_t<sizeof(Element) == 8 && arch::wide_alignment == 1, uint64_t, Element>;

  struct Run {
    Code element[length];
  };
  using Piece = Words<sizeof(Run) / 4>;

  struct LaneCoordinates {
    int line;
    int element;
    int line_step;
    int element_step;

    LACUNA_DEVICE LaneCoordinates(unsigned thread, bool crosswise)
        : line(crosswise ? thread % Lines : thread / across),
          element((crosswise ? thread / Lines : thread % across) * length),
          line_step(crosswise ? 0 : Threads / across),
          element_step(crosswise ? Threads / Lines * length : 0) {}

    [[nodiscard]] LACUNA_DEVICE int line_of(int run) const { return line + run * line_step; }
    [[nodiscard]] LACUNA_DEVICE int element_of(int run) const { return element + run * element_step; }

    [[nodiscard]] LACUNA_DEVICE const std::byte* first(const Source& source, const Window& window) const {
      return window.origin + (line * source.line_stride + element * source.element_stride);
    }
    [[nodiscard]] LACUNA_DEVICE int64_t step(const Source& source) const {
      return line_step * source.line_stride + element_step * source.element_stride;
    }
  };

  LACUNA_DEVICE static Code load(const std::byte* from) { return arch::load_global<Code>(from); }

  Run runs_[runs];
};

}  // namespace lacuna::tiled
