// Searches that the host and kernels share.
#pragma once

#include <cstdint>

#include "common/host_device.hpp"

namespace lacuna {

// The first index from 0 to count of which holds() is false; it must be true of all before that.
template <class Holds>
LACUNA_HOST_DEVICE int64_t partition_point(int64_t count, const Holds& holds) {
  int64_t low = 0;
  while (low < count) {
    const int64_t middle = low + (count - low) / 2;
    holds(middle) ? low = middle + 1 : count = middle;
  }
  return low;
}

// The table must have such a row.
template <class Row, class Key>
constexpr const Row& row_with(const Row* table, Key Row::* column, Key key) {
  while (table->*column != key) ++table;
  return *table;
}

}  // namespace lacuna
