#pragma once

#include "formats/formats.hpp"
#include "kernels/shared/output.hpp"
#include "kernels/shared/scheduler.hpp"

namespace lacuna::rows {

struct RowsArguments {
  int64_t m;
  int64_t n;
  int64_t k;
  SparseRows a;
  View b;
  bool b_is_wide;  // every lane may load its columns in whole pieces
  bool d_is_bare;  // wide, of the inputs' type, and with no epilogue but alpha
  bool has_chiplets;
  // For PlainEntries.
  bool prefetches;
  float entries_per_thread;
  uint32_t last_entry;
  uint32_t b_row_bytes;

  int lane_bits;         // 2^this lanes work on an entry together
  int jump;              // from the first half of a lane's columns to the second
  int band_rows;         // a power of two
  uint32_t first_block;  // of this launch
  Divisor blocks;        // of a tile: first its helpers, then one for each band
  Divisor tiles;
  uint32_t helpers;
  int64_t share_length;  // of a helper
  uint64_t heavy;        // a band with more entries is left to the helpers
  Output output;         // never transposed
  BadRow* bad_row;

  // Whether these offsets of a row or a band lie within the arrays, in order.
  template <class Place>
  [[nodiscard]] LACUNA_DEVICE bool is_range(Place first, Place end) const {
    return first <= end && end <= static_cast<Place>(a.entries);
  }

  // A band's block and the helpers must agree on this, whatever the offsets hold.
  template <class Place>
  [[nodiscard]] LACUNA_DEVICE bool is_heavy(Place first, Place end) const {
    return is_range(first, end) && end - first > static_cast<Place>(heavy);
  }
};

}  // namespace lacuna::rows
