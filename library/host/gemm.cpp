// The dense product. Its two factors are treated alike, as lines along K: the rows of A and the columns of B. The order
// of each sum depends on the product's shape and strides alone, so the number of threads never changes its bits.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "host/blocks.hpp"
#include "host/epilogue.hpp"
#include "host/gemm_tiles.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

constexpr int block_lines = 256;
constexpr int outer_depth = 256;
constexpr int thin_depth = 16;   // beside a thin factor, the other is read in place, so many rows at a time
constexpr int dot_depth = 1024;  // deeper, since each sum ends by adding up its lanes
// Lines of a power of two in length would compete for the same sets of the cache.
constexpr int padding = 16;

template <class T>
struct Scratch {
  alignas(64) T left[block_lines * (outer_depth + padding)];
  alignas(64) T right[16 * (dot_depth + padding)];
  alignas(64) RealOf<T> sums[block_lines * block_lines * parts_of<T> * parts_of<T>];
};

// The lines of a factor that one block of D needs. They are the rows of the view.
struct Lines {
  View view;
  int64_t item;
  int64_t first;
  int count;

  [[nodiscard]] Block part(int line, int lines, int64_t k, int depth) const {
    return {item, first + line, k, lines, depth};
  }
};

Block transposed(const Block& block) { return {block.item, block.col, block.row, block.cols, block.rows}; }

// The left factor is read element by element, so its copy keeps whichever order it has.
template <class T>
Strided<T> load_left(const Lines& left, int64_t k, int depth, bool is_reused, T* buffer) {
  constexpr int pitch = outer_depth + padding;
  static_assert(block_lines == outer_depth);
  const Block part = left.part(0, left.count, k, depth);
  if (!is_reused && has_plain_rows<T>(left.view, depth)) return {first_of<T>(left.view, part), left.view.row_stride, 1};
  if (by_columns(left.view)) {
    load_block(transposed(left.view), transposed(part), buffer, pitch);
    return {buffer, 1, pitch};
  }
  load_block(left.view, part, buffer, pitch);
  return {buffer, pitch, 1};
}

// The lines become the panel's columns, with zeros up to its width.
template <class T>
Strided<T> load_panel(const View& view, const Block& part, int width, bool is_reused, T* panel) {
  if (!is_reused && part.rows == width && has_plain_rows<T>(transposed(view), width)) {
    return {first_of<T>(view, part), view.col_stride, 1};
  }
  if (part.rows < width) std::fill_n(panel, part.cols * width, T(0));
  const int step = by_columns(view) ? part.cols : 32;  // rows of the panel, which stay in L1 while they are transposed
  for (int k = 0; k < part.cols; k += step) {
    load_block(transposed(view), {part.item, part.col + k, part.row, std::min(step, part.cols - k), part.rows},
               panel + k * width, width);
  }
  return {panel, width, 1};
}

// The pieces of its columns are too short for the processor to see a stream in them.
void prefetch_columns(const View& view, const Block& part) {
  const int64_t bytes = size_of(view.type);
  const std::byte* column = view.data + view.index(part.item, part.row, part.col) * bytes;
  for (int col = 0; col < part.cols; ++col) {
    for (int64_t at = 0; at < part.rows * bytes; at += 64)
      __builtin_prefetch(column + col * view.col_stride * bytes + at, 0, 2);
  }
}

// Vectors lie across the right factor's lines. Returns the pitch of the sums.
template <class Isa, class T>
int sum_outer_products(const Lines& left, const Lines& right, int64_t length, int step, Scratch<T>& scratch) {
  constexpr int parts = parts_of<T>;
  constexpr int lanes = Isa::vector_bytes / sizeof(T);
  constexpr int panel_lines = widest_tile<Isa> * lanes;
  const int pitch = round_up(right.count, lanes) * parts;
  std::fill_n(scratch.sums, left.count * parts * pitch, 0);
  for (int64_t k = 0; k < length; k += step) {
    const auto depth = static_cast<int>(std::min<int64_t>(step, length - k));
    const Strided<T> elements = load_left(left, k, depth, right.count > panel_lines, scratch.left);
    for (int line = 0; line < right.count; line += panel_lines) {
      const int lines = std::min(panel_lines, right.count - line);
      const int width = round_up(lines, lanes);
      if (step == thin_depth && k + 2 * step <= length)
        prefetch_columns(right.view, right.part(line, lines, k + step, step));
      const Strided<T> panel =
          load_panel(right.view, right.part(line, lines, k, depth), width, step != thin_depth, scratch.right);
      add_outer_products<Isa>(elements, left.count, panel, width / lanes, depth, scratch.sums + line * parts, pitch);
    }
  }
  return pitch;
}

// Copies lines, with zeros up to a whole number of vectors.
template <class T>
Strided<T> load_padded(const View& view, const Block& part, int padded_depth, T* buffer) {
  constexpr int pitch = dot_depth + padding;
  load_block(view, part, buffer, pitch);
  for (int line = 0; line < part.rows; ++line) {
    std::fill(buffer + line * pitch + part.cols, buffer + line * pitch + padded_depth, T(0));
  }
  return {buffer, pitch, 1};
}

// Vectors lie along K, for a right factor with too few lines to fill one. Returns the pitch of the sums.
template <class Isa, class T>
int sum_dot_products(const Lines& left, const Lines& right, int64_t length, Scratch<T>& scratch) {
  std::fill_n(scratch.sums, left.count * right.count, 0);
  for (int64_t k = 0; k < length; k += dot_depth) {
    const auto depth = static_cast<int>(std::min<int64_t>(dot_depth, length - k));
    const int padded = round_up<int>(depth, Isa::vector_bytes / sizeof(T));
    const Strided<T> few = load_padded(right.view, right.part(0, right.count, k, depth), padded, scratch.right);
    for (int line = 0; line < left.count; line += dot_rows) {
      const int lines = std::min(dot_rows, left.count - line);
      const Block part = left.part(line, lines, k, depth);
      const Strided<T> band = padded == depth && has_plain_rows<T>(left.view, depth)
                                  ? Strided<T>{first_of<T>(left.view, part), left.view.row_stride, 1}
                                  : load_padded(left.view, part, padded, scratch.left);
      add_dot_products<Isa>(band, lines, few, right.count, padded, scratch.sums + line * right.count, right.count);
    }
  }
  return right.count;
}

struct Plan {
  bool b_is_left = false;
  bool by_dots = false;
  int depth = outer_depth;
};

// Where one factor is thin, reading the other takes the time, so vectors lie the way that its memory does.
Plan plan_for(const DenseProduct& product, int lanes, bool real) {
  if (std::min(product.m, product.n) >= lanes) return {};
  const bool a_is_thin = product.m < product.n;
  if (by_columns(a_is_thin ? transposed(product.b) : product.a)) return {.b_is_left = !a_is_thin, .depth = thin_depth};
  return {.b_is_left = a_is_thin, .by_dots = real && product.k >= 4 * lanes};
}

template <class Isa, class T>
void multiply_block(const DenseProduct& product, Plan plan, const Block& block, Scratch<T>& scratch) {
  Lines left{product.a, block.item, block.row, block.rows};
  Lines right{transposed(product.b), block.item, block.col, block.cols};
  if (plan.b_is_left) std::swap(left, right);
  int pitch = 0;
  if constexpr (is_real<T>) {
    pitch = plan.by_dots ? sum_dot_products<Isa>(left, right, product.k, scratch)
                         : sum_outer_products<Isa>(left, right, product.k, plan.depth, scratch);
    if (!plan.b_is_left) return finish_block(product.epilogue, product.d, block, scratch.sums, pitch);
  } else {
    pitch = sum_outer_products<Isa>(left, right, product.k, plan.depth, scratch);
  }
  T* const result = scratch.left;
  for (int row = 0; row < block.rows; ++row) {
    for (int col = 0; col < block.cols; ++col) {
      result[row * block.cols + col] =
          plan.b_is_left ? sum_at<T>(scratch.sums, pitch, col, row) : sum_at<T>(scratch.sums, pitch, row, col);
    }
  }
  finish_block(product.epilogue, product.d, block, result, block.cols);
}

template <class Isa, class T>
void multiply(const DenseProduct& product, Team& team) {
  const Plan plan = plan_for(product, Isa::vector_bytes / sizeof(T), is_real<T>);
  const Tiling tiling{product.m, product.n, product.batch, block_lines, block_lines};
  const int threads =
      team.threads_for(static_cast<double>(product.m * product.n * product.batch) * static_cast<double>(product.k + 1));
  team.for_each<Scratch<T>>(tiling.count(), threads, [&](int64_t index, Scratch<T>& scratch) {
    multiply_block<Isa>(product, plan, tiling.block(index), scratch);
  });
}

}  // namespace

void multiply(const DenseProduct& product, int kernel, Team& team) {
  with_accumulator_type(product.a.type, [&]<class T>(T) {
    if (kernel == avx512) return multiply<cpu::Avx512, T>(product, team);
    if (kernel == avx2) return multiply<cpu::Avx2, T>(product, team);
    multiply<cpu::Portable, T>(product, team);
  });
}

}  // namespace lacuna::host
