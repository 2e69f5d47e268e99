// Where in a sparse matrix each element of its array of values stands.
#pragma once

#include <cstdint>
#include <vector>

#include "common/device.hpp"

namespace lacuna::clients {

struct Place {
  int64_t row;
  int64_t col;  // negative in an empty slot, and past the last column

  [[nodiscard]] bool is_used() const { return col >= 0; }
};

struct Places {
  int64_t rows;  // of the array
  int64_t cols;
  std::vector<Place> all;

  [[nodiscard]] const Place& at(int64_t row, int64_t col) const { return all[(row * cols) + col]; }
};

// Of CSR, blocked-ELL or 2:4 that the library has made, with one item.
Places places_of(Device& device, const Sparse& pattern);

}  // namespace lacuna::clients
