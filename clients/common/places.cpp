#include "common/places.hpp"

#include "common/matrix.hpp"
#include "common/parallel.hpp"

namespace lacuna::clients {
namespace {

class HostIndices {
 public:
  HostIndices(Device& device, const void* indices, lacuna_index_type type, int64_t count)
      : type_(type), copy_(copy_to_host(device, lacuna_per_col(indices, carrier_of(type), count))) {}

  int64_t operator[](int64_t at) const { return load_index(type_, copy_.view.data, at); }

 private:
  lacuna_index_type type_;
  Matrix copy_;
};

// For an array with a row for each of the matrix's.
template <class ColumnOf>
Places by_rows(int64_t rows, int64_t width, int64_t cols, const ColumnOf& column_of) {
  Places places{rows, width, {}};
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < width; ++i) {
      const int64_t col = column_of(row, i);
      places.all.push_back({row, col < cols ? col : -1});
    }
  }
  return places;
}

Places places_in(Device& device, const lacuna_csr& csr) {
  const HostIndices offsets(device, csr.offsets, csr.offset_type, csr.rows + 1);
  const HostIndices indices(device, csr.indices, csr.index_type, csr.entries);
  Places places{1, csr.entries, {}};
  for (int64_t row = 0; row < csr.rows; ++row) {
    for (int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) places.all.push_back({row, indices[entry]});
  }
  return places;
}

Places places_in(Device& device, const lacuna_blocked_ell& ell) {
  const int64_t side = ell.block_size;
  const HostIndices indices(device, ell.indices, ell.index_type, pieces(ell.rows, side) * ell.width);
  return by_rows(ell.rows, ell.width * side, ell.cols, [&](int64_t row, int64_t i) {
    return (indices[(row / side * ell.width) + (i / side)] * side) + (i % side);
  });
}

Places places_in(Device& device, const lacuna_2_4& arrays) {
  const Matrix positions = copy_to_host(device, lacuna_row_major(arrays.positions, LACUNA_I8, arrays.rows,
                                                                 pieces(arrays.cols, 8), arrays.positions_row_stride));
  return by_rows(arrays.rows, 2 * pieces(arrays.cols, 4), arrays.cols, [&](int64_t row, int64_t i) {
    return (i / 2 * 4) + (std::to_integer<int>(*address(positions.view, 0, row, i / 4) >> (2 * (i % 4))) & 3);
  });
}

}  // namespace

Places places_of(Device& device, const Sparse& pattern) {
  const lacuna_format format = pattern.info().format;
  if (format == LACUNA_FORMAT_CSR) return places_in(device, pattern.arrays_csr());
  if (format == LACUNA_FORMAT_2_4) return places_in(device, pattern.arrays_2_4());
  return places_in(device, pattern.arrays_blocked_ell());
}

}  // namespace lacuna::clients
