// Moves tiles of full-precision elements to shared memory. Each is a load of its own, so one kernel serves all strides.
#pragma once

#include "common/complex.hpp"
#include "kernels/shared/tile_copy.hpp"

namespace lacuna {

// A thread's elements of a tile. Neighbouring threads take neighbours in memory, along a line or across the lines.
template <class Element, int Lines, int LineElements, int Threads>
class HeldElements {
  static constexpr int count = Lines * LineElements / Threads;
  static_assert(count > 0 && Threads % Lines == 0 && Threads % LineElements == 0);

 public:
  LACUNA_DEVICE void fetch_whole(unsigned thread, const Source& source, const Window& window) {
    const Seat seat(thread, source.crosswise);
    const std::byte* from = seat.first(source, window);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i, from += seat.step(source)) elements_[i] = load(from);
  }

  LACUNA_DEVICE void fetch(unsigned thread, const Source& source, const Window& window) {
    const Seat seat(thread, source.crosswise);
    const int lines = window.lines - seat.line;
    const int elements = window.elements - seat.element;
    // Only one of the two changes from element to element.
    const int room = lines <= 0 || elements <= 0 ? 0 : (source.crosswise ? elements : lines);
    const std::byte* from = seat.first(source, window);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i, from += seat.step(source)) {
      elements_[i] = {};
      if (i * (seat.line_step + seat.element_step) < room) elements_[i] = load(from);
    }
  }

  template <class Tile>
  LACUNA_DEVICE void stash(unsigned thread, const Source& source, const Tile& tile) const {
    const Seat seat(thread, source.crosswise);
    LACUNA_UNROLL
    for (int i = 0; i < count; ++i) {
      arch::store_shared(
          tile.at(seat.line + i * seat.line_step, (seat.element + i * seat.element_step) * sizeof(Element)),
          bits_as<Words<sizeof(Element) / 4>>(conjugated_if(source.conjugate, elements_[i])));
    }
  }

 private:
  struct Seat {
    int line;
    int element;
    int line_step;
    int element_step;

    LACUNA_DEVICE Seat(unsigned thread, bool crosswise)
        : line(crosswise ? thread % Lines : thread / LineElements),
          element(crosswise ? thread / Lines : thread % LineElements),
          line_step(crosswise ? 0 : Threads / LineElements),
          element_step(crosswise ? Threads / Lines : 0) {}

    [[nodiscard]] LACUNA_DEVICE const std::byte* first(const Source& source, const Window& window) const {
      return window.origin + (line * source.line_stride + element * source.element_stride);
    }
    [[nodiscard]] LACUNA_DEVICE int64_t step(const Source& source) const {
      return line_step * source.line_stride + element_step * source.element_stride;
    }
  };

  LACUNA_DEVICE static Element load(const std::byte* from) { return arch::load_global<Element>(from); }

  Element elements_[count];
};

}  // namespace lacuna
