// SDDMM. A task takes a block of the values, notes the row and column of each, and goes over them for each stretch of
// K. The stretches depend on the layouts alone, so no number of threads changes the bits.
#include <algorithm>
#include <cstdint>

#include "common/search.hpp"
#include "host/epilogue.hpp"
#include "host/products.hpp"
#include "host/unstructured/dots.hpp"

namespace lacuna::host {
namespace {

constexpr int block_rows = 64;
constexpr int block_cols = 256;
constexpr int most_values = block_rows * block_cols;
constexpr int64_t padding = -1;  // in the place of a column

template <class T>
struct Scratch {
  int64_t rows[most_values];
  int64_t cols[most_values];
  alignas(64) T sums[most_values];
  LineCache<T> of_a;
  LineCache<T> of_b;
};

template <class T>
class Sampler {
 public:
  Sampler(const AnyProduct& product, int kernel, Team& team) : product_(&product), kernel_(kernel), team_(&team) {}

  // Each item's entries are cut into equal parts.
  void sample(const Csr& pattern) const {
    const int64_t m = product_->m;
    const int64_t batch = product_->batch;
    const int64_t entries = pattern.is_stacked() ? ceil_div(pattern.entries, batch) : pattern.entries;
    const int threads = threads_for(entries);
    const int64_t parts = threads == 1 ? 1 : ceil_div<int64_t>(8 * threads, batch);
    team_->for_each<Scratch<T>>(batch * parts, threads, [&](int64_t task, Scratch<T>& scratch) {
      const int64_t item = task / parts;
      const auto start = [&](int64_t row) { return pattern.offsets.at(item, row); };
      const int64_t share = ceil_div(start(m) - start(0), parts);
      int64_t first = start(0) + task % parts * share;
      const int64_t end = std::min(first + share, start(m));
      int64_t row = partition_point(m, [&](int64_t each) { return start(each + 1) <= first; });
      for (; first < end; first += most_values) {
        const auto count = static_cast<int>(std::min<int64_t>(most_values, end - first));
        for (int i = 0; i < count; ++i) {
          while (start(row + 1) <= first + i) ++row;
          scratch.rows[i] = row;
          scratch.cols[i] = pattern.indices.at(item, first + i);
        }
        sample_block({item, 0, first, 1, count}, scratch);
      }
    });
  }

  void sample(const BlockedEll& pattern) const {
    const SparseRows rows = rows_of(pattern, product_->m);
    sample_rows(pattern.width * pattern.block_size, [&](int64_t item, int64_t row, int64_t place) {
      return rows.column_in_slots(item, row, place, product_->n);
    });
  }

  void sample(const Structured& pattern) const {
    sample_rows(values_per_row(product_->n), [&](int64_t item, int64_t row, int64_t place) {
      const int64_t col = place / 2 * 4 + (row_of_positions(pattern, item, row)[place / 4] >> (place % 4 * 2) & 3);
      return col < product_->n ? col : padding;
    });
  }

 private:
  // With so many values in each item.
  [[nodiscard]] int threads_for(int64_t values) const {
    return team_->threads_for(static_cast<double>(values) * static_cast<double>(product_->batch) *
                              static_cast<double>(product_->k + 32) * 2);
  }

  // For rows of equal length. Those of a block share their columns of B, or half of them.
  template <class ColumnOf>
  void sample_rows(int64_t length, const ColumnOf& column_of) const {
    const Tiling tiling{product_->m, length, product_->batch, block_rows, block_cols};
    team_->for_each<Scratch<T>>(tiling.count(), threads_for(product_->m * length),
                                [&](int64_t task, Scratch<T>& scratch) {
                                  const Block block = tiling.block(task);
                                  for (int row = 0, i = 0; row < block.rows; ++row) {
                                    for (int col = 0; col < block.cols; ++col, ++i) {
                                      scratch.rows[i] = block.row + row;
                                      scratch.cols[i] = column_of(block.item, block.row + row, block.col + col);
                                    }
                                  }
                                  sample_block(block, scratch);
                                });
  }

  void sample_block(const Block& block, Scratch<T>& scratch) const {
    const int count = block.rows * block.cols;
    std::fill_n(scratch.sums, count, T(0));
    add_dots(block.item, count, scratch);
    for (int col = 0; col < block.cols; col += widest_block) {
      const Block piece{block.item, block.row, block.col + col, block.rows, std::min(widest_block, block.cols - col)};
      finish_block(product_->epilogue, product_->d, piece, scratch.sums + col, block.cols);
    }
    std::fill_n(scratch.sums, block.cols, T(0));
    for (int row = 0; row < block.rows; ++row) {
      const int64_t* cols = scratch.cols + row * block.cols;
      const int64_t* end = cols + block.cols;
      for (const int64_t* run = cols; (run = std::find(run, end, padding)) != end;) {
        const auto length = static_cast<int>(std::find_if(run, end, [](int64_t col) { return col != padding; }) - run);
        store_block(product_->d, {block.item, block.row + row, block.col + (run - cols), 1, length}, scratch.sums, 0);
        run += length;
      }
    }
  }

  void add_dots(int64_t item, int count, Scratch<T>& scratch) const {
    if constexpr (is_real<T>) {
      const int64_t bytes = product_->k * int{sizeof(T)};
      if (kernel_ == avx512 && bytes >= cpu::Avx512::vector_bytes) return add_dots<cpu::Avx512>(item, count, scratch);
      if (kernel_ != portable && bytes >= cpu::Avx2::vector_bytes) return add_dots<cpu::Avx2>(item, count, scratch);
    }
    add_dots<cpu::Portable>(item, count, scratch);
  }

  template <class Isa>
  void add_dots(int64_t item, int count, Scratch<T>& scratch) const {
    const int64_t k = product_->k;
    const View& a = product_->call.left;
    const View b = transposed(product_->b);
    const bool is_a_plain = has_plain_rows<T>(a, k);
    const bool is_b_plain = has_plain_rows<T>(b, k);
    const int stretch = (is_a_plain && is_b_plain ? 4 : 1) * copied_line_bytes / int{sizeof(T)};
    const bool is_scattered = route_of(product_->a) == LACUNA_ROUTE_CSR;
    const auto [lowest, highest] = std::minmax_element(scratch.cols, scratch.cols + count);
    for (int64_t first = 0; first < k; first += stretch) {
      const auto depth = static_cast<int>(std::min<int64_t>(stretch, k - first));
      const Lines<T> rows(a, is_a_plain, item, scratch.rows[0], scratch.rows[count - 1], first, depth, scratch.of_a);
      const Lines<T> cols(b, is_b_plain, item, std::max<int64_t>(*lowest, 0), *highest, first, depth, scratch.of_b);
      Isa::run([&]() LACUNA_INLINED {
        for (int i = 0; i < count; ++i) {
          if (is_scattered && i + prefetch_distance < count) cols.prefetch(scratch.cols[i + prefetch_distance]);
          if (scratch.cols[i] == padding) continue;
          scratch.sums[i] += dot<Lanes<Isa, T>>(rows[scratch.rows[i]], cols[scratch.cols[i]], depth);
        }
      });
    }
  }

  const AnyProduct* product_;
  int kernel_;
  Team* team_;
};

}  // namespace

void sample(const AnyProduct& product, int kernel, Team& team) {
  with_accumulator_type(product.b.type, [&]<class T>(T) {
    const Sampler<T> sampler(product, kernel, team);
    if (const auto* csr = std::get_if<Csr>(&product.a)) return sampler.sample(*csr);
    if (const auto* ell = std::get_if<BlockedEll>(&product.a)) return sampler.sample(*ell);
    sampler.sample(std::get<Structured>(product.a));
  });
}

}  // namespace lacuna::host
