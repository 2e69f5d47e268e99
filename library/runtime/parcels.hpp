#pragma once

#include "runtime/device.hpp"

namespace lacuna {

struct OwnedParcels {
  Parcels view;
  Buffer memory;
  int64_t bytes = 0;
};

// What deal_out would about give, once the matrix is packed so as CSR.
ParcelCounts expected_counts(const Device& device, const Matrix& matrix, const Packing& packing, int64_t n);

// Deals out a valid matrix for products with about n columns. The result is empty unless the matrix is CSR, the device
// has kernels for its parcels, and those fit so many bytes.
OwnedParcels deal_out(Device& device, const Matrix& matrix, int64_t n, int64_t most_bytes);

}  // namespace lacuna
