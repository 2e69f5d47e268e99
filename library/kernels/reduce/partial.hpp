// A lane's columns of a row, reduced over some neighbouring entries. Min is the max of the negated terms.
#pragma once

#include "arch/hints.hpp"

namespace lacuna::reduce {

template <class Accumulator, int Columns, bool Picks>
struct alignas(chunk_bytes) Partial {
  Accumulator value[Columns];

  LACUNA_DEVICE static Partial before(uint32_t /*place*/) { return {}; }
  LACUNA_DEVICE void take(int column, Accumulator a, Accumulator b, uint32_t /*place*/) { value[column] += a * b; }
  LACUNA_DEVICE void renumber(uint32_t /*difference*/) {}

  LACUNA_DEVICE void append(const Partial& later) {
    LACUNA_UNROLL
    for (int i = 0; i < Columns; ++i) value[i] += later.value[i];
  }
};

// A NaN beats every number, and of equals the first wins.
template <class Accumulator, int Columns>
struct alignas(chunk_bytes) Partial<Accumulator, Columns, true> {
  Accumulator value[Columns];
  uint32_t winner[Columns];

  // The first term wins even if it is minus infinity.
  LACUNA_DEVICE static Partial before(uint32_t place) {
    Partial partial;
    LACUNA_UNROLL
    for (int i = 0; i < Columns; ++i) {
      partial.value[i] = -INFINITY;
      partial.winner[i] = place;
    }
    return partial;
  }

  LACUNA_DEVICE void take(int column, Accumulator a, Accumulator b, uint32_t place) { offer(column, a * b, place); }

  LACUNA_DEVICE void renumber(uint32_t difference) {
    LACUNA_UNROLL
    for (uint32_t& place : winner) place += difference;
  }

  // Without the copy, AMD's compiler would load each winner in a branch of its own.
  LACUNA_DEVICE void append(const Partial& later) {
    LACUNA_UNROLL
    for (int i = 0; i < Columns; ++i) offer(i, later.value[i], arch::fresh_copy(later.winner[i]));
  }

 private:
  LACUNA_DEVICE void offer(int column, Accumulator term, uint32_t place) {
    const bool is_no_better = term <= value[column];
    const bool stands = is_no_better || __builtin_isnan(value[column]);
    value[column] = stands ? value[column] : term;
    winner[column] = stands ? winner[column] : place;
  }
};

}  // namespace lacuna::reduce
