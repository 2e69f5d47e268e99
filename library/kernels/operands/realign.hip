// Runs a kernel that needs aligned operands on copies of those that are not.
#include "kernels/estimate/realignment.hpp"
#include "kernels/operands/aligned_copy.hpp"
#include "kernels/operands/tiled_product.hpp"

namespace lacuna {
namespace {

constexpr int copy_threads = 256;

// A thread gathers one chunk of a line.
struct LineCopy {
  View from;  // its rows are the lines
  std::byte* to;
  int64_t to_line_bytes;
  int64_t length;
  Divisor chunks_per_line;
  Divisor lines;
  uint32_t chunks;
  uint32_t first_block;
};

struct LineCopies {
  int count = 0;
  uint32_t blocks = 0;
  LineCopy copy[3] = {};

  // Returns the view of the copy, whose lines are its rows or else its columns.
  View add(const View& from, int64_t batch, int64_t rows, int64_t cols, bool by_rows, std::byte* to) {
    return by_rows ? add(from, batch, rows, cols, to) : transposed(add(transposed(from), batch, cols, rows, to));
  }

  View add(const View& from, int64_t items, int64_t lines, int64_t length, std::byte* to) {
    const int bytes = size_of(from.type);
    const int64_t line_bytes = padded_line_bytes(length * bytes);
    const int64_t chunks_per_line = ceil_div<int64_t>(length * bytes, chunk_bytes);
    const auto chunks = static_cast<uint32_t>(chunks_per_line * lines * items);
    copy[count++] = {from, to, line_bytes, length, Divisor(chunks_per_line), Divisor(lines), chunks, blocks};
    blocks += ceil_div<uint32_t>(chunks, copy_threads);
    return {to, from.type, false, line_bytes / bytes, 1, items > 1 ? lines * line_bytes / bytes : 0};
  }
};

template <class Element>
LACUNA_DEVICE void copy_chunk(const LineCopy& copy, uint32_t index) {
  constexpr int elements = chunk_bytes / sizeof(Element);
  const int64_t first = int64_t{copy.chunks_per_line.divide(index)} * elements;
  std::byte* to = copy.to + (index * copy.to_line_bytes + first * sizeof(Element));
  const uint32_t line = copy.lines.divide(index);
  const Element* from = reinterpret_cast<const Element*>(copy.from.data) + copy.from.index(index, line, first);
  const int count = copy.length - first < elements ? static_cast<int>(copy.length - first) : elements;
  arch::prefetch_to_cache(reinterpret_cast<const std::byte*>(from));
  arch::wait_for_earlier_kernels();
  Element chunk[elements];
  LACUNA_UNROLL
  for (int i = 0; i < elements; ++i) chunk[i] = i < count ? from[i * copy.from.col_stride] : 0;
  arch::store_global(to, bits_as<Chunk>(chunk));
}

LACUNA_KERNEL(copy_threads, 8, 64) void copy_lines(const LACUNA_GRID_CONSTANT LineCopies copies) {
  int own = 0;
  while (own + 1 < copies.count && blockIdx.x >= copies.copy[own + 1].first_block) ++own;
  const LineCopy& copy = copies.copy[own];
  const uint32_t index = (blockIdx.x - copy.first_block) * copy_threads + threadIdx.x;
  if (index >= copy.chunks) return;
  size_of(copy.from.type) == 2 ? copy_chunk<uint16_t>(copy, index) : copy_chunk<uint8_t>(copy, index);
}

TiledProduct columns_of(TiledProduct product, int64_t first, int64_t cols) {
  const auto skip = [&](View& view) { view.data += first * view.col_stride * size_of(view.type); };
  skip(product.b);
  for (View* view : views_like_d(product)) skip(*view);
  if (product.stored.swapped) {
    product.stored.first_row += first;
  } else {
    skip(product.stored.b);
  }
  product.n = cols;
  return product;
}

}  // namespace

View aligned_copy(const View& from, const Dimensions& extents, std::byte* to, const Launch& launch) {
  LineCopies copies;
  const View copy = copies.add(from, extents.batch, extents.rows, extents.cols, to);
  arch::launch<copy_lines>(copies.blocks, copy_threads, 0, launch.stream, copies, {launch.options().is_dependent});
  return copy;
}

void launch_realigned(TiledProduct product, const Launch& launch,
                      void (*launch_loop)(const TiledProduct&, const Launch&)) {
  if (launch.shape.aligned()) return launch_loop(product, launch);
  const KernelSpec& spec = launch.spec;
  const auto planned = realignment_of(launch.shape, spec, launch.splits);
  if (!planned) fail(LACUNA_INTERNAL_ERROR, "the chosen kernel needs aligned copies that the workspace cannot hold");
  const Realignment& plan = *planned;
  std::byte* const values = launch.workspace + plan.offset;
  std::byte* const positions = values + plan.values_bytes;
  std::byte* const b = positions + plan.positions_bytes;

  LineCopies copies;
  TiledA& a = product.a;
  a.padded = {plan.values_bytes != 0, plan.positions_bytes != 0, plan.b_bytes != 0};
  const int64_t a_items = a.values.batch_stride == 0 && a.positions.batch_stride == 0 ? 1 : product.batch;
  if (plan.values_bytes != 0) {
    a.values = copies.add(a.values, a_items, product.m, spec.row().values(a.k), spec.a_along_k, values);
  }
  if (plan.positions_bytes != 0) {
    a.positions = copies.add(a.positions, a_items, product.m, spec.row().position_bytes(product.k), positions);
  }
  const int64_t b_items = product.b.batch_stride == 0 ? 1 : product.batch;
  for (int64_t first = 0; first < product.n; first += plan.pass_cols) {
    TiledProduct pass = columns_of(product, first, std::min(plan.pass_cols, product.n - first));
    if (plan.b_bytes != 0) pass.b = copies.add(pass.b, b_items, pass.k, pass.n, !spec.b_along_k, b);
    arch::launch<copy_lines>(copies.blocks, copy_threads, 0, launch.stream, copies, {launch.options().is_dependent});
    launch_loop(pass, launch);
    copies.count = 0;
    copies.blocks = 0;
  }
}

}  // namespace lacuna
