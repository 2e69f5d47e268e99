// The inner loops of the CSR and blocked-ELL products: sums of rows of B, each times a value of A. Every element is
// summed in the order of its terms, so no cut into chunks or bands changes its bits.
#pragma once

#include <cstdint>

namespace lacuna::host {

// Term t is values[t] times row b_rows[t] of b. No more than cols elements of any row are read or written.
template <class T>
struct Terms {
  const T* values;
  const int64_t* b_rows;
  const T* b;
  int64_t b_pitch;
  int cols;
};

template <class T>
struct Sums {
  T* data;
  int64_t pitch;

  [[nodiscard]] Sums from_row(int64_t row) const { return {data + row * pitch, pitch}; }
};

// A loop that does much for each term would not reach the next terms' loads in time, so it asks for them.
inline constexpr int prefetch_distance = 6;

[[gnu::always_inline]] inline void prefetch_bytes(const void* first, int bytes) {
  for (int byte = 0; byte < bytes; byte += 64) __builtin_prefetch(static_cast<const char*>(first) + byte);
}

// The distance between the rows of a band's values, and so the most terms that it has.
inline constexpr int band_terms = 64;

// Row i sums the terms from starts[i] up to starts[i + 1]. If continues is set, row 0 adds them to what it holds.
template <class T>
void sum_rows(int kernel, const Terms<T>& terms, const int* starts, int rows, bool continues, Sums<T> sums);

// Rows with their own values on the same rows of B, which share its loads. If continues is set, all of them add.
template <class T>
void sum_band(int kernel, const Terms<T>& terms, int count, int rows, bool continues, Sums<T> sums);

}  // namespace lacuna::host
