#include "io/repeats.hpp"

#include <algorithm>
#include <cmath>

#include "common/problem.hpp"
#include "io/cast.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

const Dtype& widest(const Dtype& stored) { return dtype_named(stored.parts() == 2 ? "C128" : "F64"); }

// Empty slots do not count.
bool ascend(const Integers& indices, int64_t first, int64_t end) {
  for (int64_t last = -1, place = first; place < end; ++place) {
    if (indices[place] < 0) continue;
    if (indices[place] <= last) return false;
    last = indices[place];
  }
  return true;
}

// Each index with its place, in the order of the indices.
std::vector<std::pair<int64_t, int64_t>> sorted(const Integers& indices, int64_t first, int64_t end) {
  std::vector<std::pair<int64_t, int64_t>> places;
  for (int64_t place = first; place < end; ++place) places.emplace_back(indices[place], place);
  std::ranges::sort(places);
  return places;
}

void add_doubles(std::byte* sums, const std::byte* terms, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += sizeof(double)) {
    double left = 0;
    double right = 0;
    std::memcpy(&left, sums + at, sizeof left);
    std::memcpy(&right, terms + at, sizeof right);
    const double sum = left + right;
    if (std::isinf(sum) && std::isfinite(left) && std::isfinite(right)) {
      fail(LACUNA_INVALID_VALUE, "it has repeated entries that add up to too much for f64");
    }
    std::memcpy(sums + at, &sum, sizeof sum);
  }
}

}  // namespace

const Dtype& add_repeats(CsrArrays& csr, const Dtype& stored) {
  const int64_t rows = csr.offsets.count() - 1;
  int64_t plain_rows = 0;
  while (plain_rows < rows && ascend(csr.indices, csr.offsets[plain_rows], csr.offsets[plain_rows + 1])) ++plain_rows;
  if (plain_rows == rows) return stored;  // NOLINT(bugprone-return-const-ref-from-parameter): every Dtype is static

  const Dtype& wide = widest(stored);
  const int64_t size = wide.bytes();
  const Bytes terms = cast(stored, std::exchange(csr.values, {}), wide);
  int64_t kept = 0;
  for (int64_t row = 0, first = 0; row < rows; ++row) {
    const int64_t end = csr.offsets[row + 1];
    for (const auto& [col, entry] : sorted(csr.indices, std::exchange(first, end), end)) {
      const std::byte* term = &terms[entry * size];
      if (kept > csr.offsets[row] && csr.indices[kept - 1] == col) {
        add_doubles(&csr.values[(kept - 1) * size], term, size);
      } else {
        csr.indices.set(kept++, col);
        csr.values.insert(csr.values.end(), term, term + size);
      }
    }
    csr.offsets.set(row + 1, kept);
  }
  csr.indices.resize(kept);
  return wide;
}

const Dtype& add_repeats(const lacuna_blocked_ell& shape, Integers& indices, Bytes& values, const Dtype& stored) {
  const Dtype* dtype = &stored;
  const int64_t side = shape.block_size;
  const int64_t block_rows = ceil_div(shape.rows, side);
  for (int64_t first = 0; first < indices.count(); first += shape.width) {
    if (ascend(indices, first, first + shape.width)) continue;
    values = cast(*dtype, std::move(values), widest(stored));
    dtype = &widest(stored);
    const int64_t item = first / shape.width / block_rows;
    const int64_t top = first / shape.width % block_rows * side;
    const auto start_of = [&](int64_t row, int64_t slot) {
      return &values[((item * shape.rows + row) * shape.width + slot - first) * side * dtype->bytes()];
    };
    int64_t target = -1;
    for (const auto& [block, slot] : sorted(indices, first, first + shape.width)) {
      if (block < 0 || target < 0 || indices[target] != block) {
        target = slot;
        continue;
      }
      for (int64_t row = top; row < std::min(top + side, shape.rows); ++row) {
        add_doubles(start_of(row, target), start_of(row, slot), side * dtype->bytes());
        std::memset(start_of(row, slot), 0, side * dtype->bytes());
      }
      indices.set(slot, -1);
    }
  }
  return *dtype;
}

}  // namespace lacuna::io
