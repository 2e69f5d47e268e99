#include "common/peers/sparse_copies.hpp"

#include <algorithm>
#include <utility>

#include "common/peers/column_major.hpp"

namespace lacuna::clients::peers {
namespace {

constexpr int64_t index_bytes = sizeof(int32_t);

// The blocks of A that hold an entry. A block's slot is its place among those of its row of blocks.
struct Blocks {
  explicit Blocks(const PeerProduct& product) : side(product.block) {
    const Pattern& pattern = product.csr->pattern;
    if (pattern.rows % side != 0 || pattern.cols % side != 0) return;
    columns.resize(pattern.rows / side);
    std::vector<int64_t> last_seen_in(narrowed(pattern.cols) / side, -1);
    for (int64_t row = 0; row < rows(); ++row) {
      for (int64_t entry = pattern.offsets[row * side]; entry < pattern.offsets[(row + 1) * side]; ++entry) {
        const auto block = static_cast<int32_t>(pattern.columns[entry] / side);
        if (std::exchange(last_seen_in[block], row) != row) columns[row].push_back(block);
      }
      std::ranges::sort(columns[row]);
      width = std::max(width, std::ssize(columns[row]));
    }
  }

  [[nodiscard]] int64_t rows() const { return std::ssize(columns); }
  [[nodiscard]] int64_t within_block(int64_t row, int64_t col, Order order) const {
    return order == Order::row_major ? (row % side * side) + (col % side) : (col % side * side) + (row % side);
  }

  int64_t side;
  int64_t width = 0;                          // the most in one row; 0 too where the blocks do not tile A
  std::vector<std::vector<int32_t>> columns;  // for each row of blocks, in order
};

// The values of so many blocks, with each entry of A at place(row, col, slot) and zeros elsewhere.
template <class Place>
std::vector<std::byte> block_values(const PeerProduct& product, const Blocks& blocks, int64_t count, Place place) {
  const Pattern& pattern = product.csr->pattern;
  const lacuna_type type = product.copies.front().a.type;
  const int64_t bytes = element_bytes(type);
  std::vector<std::byte> values(narrowed(count * blocks.side * blocks.side) * bytes);
  for (int64_t row = 0; row < pattern.rows; ++row) {
    const std::vector<int32_t>& columns = blocks.columns[row / blocks.side];
    for (int64_t entry = pattern.offsets[row]; entry < pattern.offsets[row + 1]; ++entry) {
      const int64_t col = pattern.columns[entry];
      const int64_t slot = std::ranges::lower_bound(columns, col / blocks.side) - columns.begin();
      store(type, &values[place(row, col, slot) * bytes], product.csr->values[entry]);
    }
  }
  return values;
}

}  // namespace

void SparseCopies::add(Device& device, Buffer first, int64_t bytes, size_t copies) {
  arrays_.emplace_back(device, firsts_.emplace_back(std::move(first)).get(), bytes, copies);
}

std::shared_ptr<const SparseCopies> SparseCopies::csr(Device& device, const PeerProduct& product) {
  DeviceCsr first(device, *product.csr, product.copies.front().a.type);
  const lacuna_csr& arrays = first.arrays;
  if (arrays.index_type != LACUNA_INDEX_I32) throw Refusal("a size does not fit 32 bits");
  const size_t copies = product.copies.size();
  auto a = std::make_shared<SparseCopies>();
  a->entries_ = arrays.entries;
  a->add(device, std::move(first.memory[2]), arrays.entries * element_bytes(arrays.type), copies);
  a->add(device, std::move(first.memory[1]), arrays.entries * index_bytes, copies);
  a->add(device, std::move(first.memory[0]), (arrays.rows + 1) * index_bytes, copies);
  return a;
}

std::shared_ptr<SparseCopies> SparseCopies::of_blocks(Device& device, const PeerProduct& product,
                                                      const std::vector<std::byte>& values,
                                                      const std::vector<int32_t>& indices) {
  auto a = std::make_shared<SparseCopies>();
  a->entries_ = std::ssize(values) / element_bytes(product.copies.front().a.type);
  a->add(device, uploaded(device, values), std::ssize(values), product.copies.size());
  a->add(device, uploaded(device, indices), std::ssize(indices) * index_bytes, product.copies.size());
  return a;
}

std::shared_ptr<const SparseCopies> SparseCopies::blocked_ell(Device& device, const PeerProduct& product) {
  const Blocks blocks(product);
  if (blocks.width == 0) return nullptr;
  std::vector<int32_t> indices(blocks.rows() * blocks.width, -1);
  for (int64_t row = 0; row < blocks.rows(); ++row)
    std::ranges::copy(blocks.columns[row], &indices[row * blocks.width]);
  const auto place = [&](int64_t row, int64_t col, int64_t slot) {
    return (((row * blocks.width) + slot) * blocks.side) + (col % blocks.side);
  };
  return of_blocks(device, product, block_values(product, blocks, std::ssize(indices), place), indices);
}

std::shared_ptr<const SparseCopies> SparseCopies::slot_major_ell(Device& device, const PeerProduct& product,
                                                                 Order in_block) {
  const Blocks blocks(product);
  if (blocks.width == 0) return nullptr;
  std::vector<int32_t> indices(blocks.rows() * blocks.width, -1);
  for (int64_t row = 0; row < blocks.rows(); ++row) {
    for (int64_t slot = 0; slot < std::ssize(blocks.columns[row]); ++slot) {
      indices[(slot * blocks.rows()) + row] = blocks.columns[row][slot];
    }
  }
  const auto place = [&](int64_t row, int64_t col, int64_t slot) {
    const int64_t block = (slot * blocks.rows()) + (row / blocks.side);
    return (block * blocks.side * blocks.side) + blocks.within_block(row, col, in_block);
  };
  return of_blocks(device, product, block_values(product, blocks, std::ssize(indices), place), indices);
}

std::shared_ptr<const SparseCopies> SparseCopies::bsr(Device& device, const PeerProduct& product, Order in_block) {
  const Blocks blocks(product);
  if (blocks.width == 0) return nullptr;
  std::vector<int32_t> indices;
  std::vector<int32_t> offsets{0};
  for (const std::vector<int32_t>& columns : blocks.columns) {
    indices.insert(indices.end(), columns.begin(), columns.end());
    offsets.push_back(narrowed(std::ssize(indices)));
  }
  const auto place = [&](int64_t row, int64_t col, int64_t slot) {
    const int64_t block = offsets[row / blocks.side] + slot;
    return (block * blocks.side * blocks.side) + blocks.within_block(row, col, in_block);
  };
  auto a = of_blocks(device, product, block_values(product, blocks, std::ssize(indices), place), indices);
  a->add(device, uploaded(device, offsets), std::ssize(offsets) * index_bytes, product.copies.size());
  return a;
}

}  // namespace lacuna::clients::peers
