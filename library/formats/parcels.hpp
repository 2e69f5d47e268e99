// How optimising deals out the entries of a CSR matrix, so that all of a GPU's lanes have equal work however the rows
// fall. It describes the pattern alone: products still read the matrix's own indices and values.
#pragma once

#include <cstdint>

namespace lacuna {

// The parcels of one block. No row is cut between two bundles.
inline constexpr int bundle_parcels = 32;

// Up to 32 steps through neighbouring rows. A step takes the next entry, or ends a row, or does both.
struct alignas(16) Parcel {
  static constexpr uint32_t is_open = 1U << 30;    // its last row goes on in the next parcel
  static constexpr uint32_t continues = 1U << 31;  // it holds nothing but a part of such a row

  uint32_t row_and_flags;
  uint32_t first_entry;
  uint32_t takes;  // a bit for each step
  uint32_t ends;
};

// One that no bundle has room for.
struct alignas(16) LongRow {
  uint32_t row;
  uint32_t first_entry;
  uint32_t end;
};

struct ParcelCounts {
  int steps = 0;  // of a parcel, at most; 0 if the matrix has not been dealt out
  int parcels = 0;
  int long_rows = 0;
  int long_entries = 0;  // of them all
  int longest_row = 0;

  bool operator==(const ParcelCounts&) const = default;
};

struct Parcels {
  const Parcel* parcels = nullptr;  // whole bundles
  const LongRow* long_rows = nullptr;
  ParcelCounts counts;
};

}  // namespace lacuna
