#include "common/csr.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "common/parallel.hpp"
#include "common/random.hpp"

namespace lacuna::clients {
namespace {

void zero(const lacuna_dense& dense, int64_t item, int64_t row, int64_t first_col, int64_t end_col) {
  const auto bytes = static_cast<size_t>(element_bytes(dense.type));
  for (int64_t col = first_col; col < end_col; ++col) std::memset(address(dense, item, row, col), 0, bytes);
}

template <class Task>
void for_each_row(const lacuna_dense& dense, const Task& task) {
  const int64_t rows = dense.batch_count * dense.rows;
  parallel_for(rows, rows * dense.cols, [&](int64_t row) { task(row / dense.rows, row % dense.rows); });
}

// Calls drop(i) for exactly this share of the i below count, at random.
template <class Drop>
void drop_share(int64_t count, double share, uint64_t stream, const Drop& drop) {
  auto to_drop = static_cast<uint64_t>((share * static_cast<double>(count)) + 1e-9);
  for (int64_t i = 0; i < count; ++i) {
    if (random_bits(stream, i) % static_cast<uint64_t>(count - i) >= to_drop) continue;
    drop(i);
    --to_drop;
  }
}

}  // namespace

Csr csr_of(const lacuna_dense& dense, int64_t item) {
  Csr csr{{dense.rows, dense.cols}, {}};
  for (int64_t row = 0; row < dense.rows; ++row) {
    for (int64_t col = 0; col < dense.cols; ++col) {
      const Complex value = get(dense, item, row, col);
      if (value == 0.0) continue;
      csr.pattern.columns.push_back(col);
      csr.values.push_back(value);
    }
    csr.pattern.offsets.push_back(std::ssize(csr.values));
  }
  return csr;
}

Csr with_random_values(Device& device, Pattern pattern, lacuna_type type, Data data, uint64_t seed) {
  const int64_t entries = pattern.entries();
  const Matrix drawn = host_matrix(device, lacuna_per_col(nullptr, type, entries));
  fill_random(drawn.view, data, seed);
  Csr csr{std::move(pattern), std::vector<Complex>(entries)};
  parallel_for(entries, entries, [&](int64_t entry) { csr.values[entry] = get(drawn.view, 0, 0, entry); });
  return csr;
}

void scatter(const Csr& csr, const lacuna_dense& dense) {
  for_each_row(dense, [&](int64_t item, int64_t row) {
    zero(dense, item, row, 0, dense.cols);
    for (int64_t entry = csr.pattern.offsets[row]; entry < csr.pattern.offsets[row + 1]; ++entry) {
      set(dense, item, row, csr.pattern.columns[entry], csr.values[entry]);
    }
  });
}

void drop_elements(const lacuna_dense& dense, double share, uint64_t seed) {
  for_each_row(dense, [&](int64_t item, int64_t row) {
    const uint64_t stream = random_bits(seed, (item * dense.rows) + row);
    for (int64_t col = 0; col < dense.cols; ++col) {
      if (unit_of(random_bits(stream, col)) < share) zero(dense, item, row, col, col + 1);
    }
  });
}

void drop_blocks(const lacuna_dense& dense, double share, int64_t side, uint64_t seed) {
  const int64_t blocks = pieces(dense.cols, side);
  for_each_row(dense, [&](int64_t item, int64_t row) {
    const uint64_t stream = random_bits(seed, (item * dense.rows) + (row / side));
    drop_share(blocks, share, stream,
               [&](int64_t block) { zero(dense, item, row, block * side, std::min((block + 1) * side, dense.cols)); });
  });
}

void drop_periodically(const lacuna_dense& dense, double share, int64_t period, uint64_t seed) {
  for_each_row(dense, [&](int64_t item, int64_t row) {
    const uint64_t stream = random_bits(seed, (item * dense.rows) + row);
    for (int64_t first = 0; first < dense.cols; first += period) {
      drop_share(period, share, random_bits(stream, first),
                 [&](int64_t i) { zero(dense, item, row, first + i, std::min(first + i + 1, dense.cols)); });
    }
  });
}

void set_nonzeros_to_one(const lacuna_dense& dense) {
  for_each_row(dense, [&](int64_t item, int64_t row) {
    for (int64_t col = 0; col < dense.cols; ++col) {
      if (get(dense, item, row, col) != 0.0) set(dense, item, row, col, 1);
    }
  });
}

DeviceCsr::DeviceCsr(Device& device, const Csr& csr, lacuna_type type)
    : arrays(lacuna_csr_shape(type, csr.pattern.rows, csr.pattern.cols, csr.pattern.entries())) {
  const bool narrow = std::max(arrays.entries, arrays.cols) <= INT32_MAX;
  arrays.offset_type = arrays.index_type = narrow ? LACUNA_INDEX_I32 : LACUNA_INDEX_I64;
  arrays.offsets = memory.emplace_back(uploaded_indices(device, arrays.offset_type, csr.pattern.offsets)).get();
  arrays.indices = memory.emplace_back(uploaded_indices(device, arrays.index_type, csr.pattern.columns)).get();

  const int64_t bytes = element_bytes(type);
  std::vector<std::byte> values(arrays.entries * bytes);
  parallel_for(arrays.entries, arrays.entries,
               [&](int64_t entry) { store(type, &values[entry * bytes], csr.values[entry]); });
  arrays.values = memory.emplace_back(uploaded(device, values)).get();
}

}  // namespace lacuna::clients
