// A vector times a matrix, in full precision: B streams from memory to registers, once for each row of A.
#include "arch/vector_unit.hpp"
#include "kernels/shared/instances.hpp"
#include "kernels/shared/precise_epilogue.hpp"
#include "kernels/shared/recompute.hpp"
#include "kernels/shared/scheduler.hpp"
#include "kernels/shared/teams.hpp"
#include "kernels/vector/catalog.hpp"

namespace lacuna::vector {
namespace {

struct VectorArguments {
  int64_t n;
  int64_t k;
  int64_t split_k;
  View a;
  View b;
  bool b_along_k;
  bool a_is_wide;
  bool b_is_wide;
  int lane_bits;
  int teams;
  Divisor splits;
  Divisor tiles;
  Divisor rows;
  Output output;  // never transposed
};

// A chunk of elements. Along K they are terms of one sum, and else one term each of neighbouring columns.
template <class T>
struct Piece {
  static constexpr int length = chunk_bytes / sizeof(T);

  T element[length];

  // What is past `count` is zero, and is not read.
  LACUNA_DEVICE static Piece load(const T* from, int64_t stride, bool is_wide, int64_t count) {
    if (is_wide && count >= length) {
      return bits_as<Piece>(arch::load_global<Chunk>(reinterpret_cast<const std::byte*>(from)));
    }
    Piece piece = {};
    LACUNA_UNROLL
    for (int i = 0; i < length; ++i) {
      if (i < count) piece.element[i] = from[i * stride];
    }
    return piece;
  }
};

// Of the terms from `first` on, in steps, while there are any `left`.
template <class T, bool AlongK>
LACUNA_DEVICE auto sum_terms(const VectorArguments& arguments, const T* a, const T* b, int64_t left, int step,
                             int64_t cols) {
  constexpr int in_flight = vector_loads(AlongK);
  LaneAccumulators<T, Piece<T>::length> acc = {};
  const int64_t a_step = step * arguments.a.col_stride;
  const int64_t b_step = step * arguments.b.row_stride;
  arch::wait_for_earlier_kernels(a + a_step, b + b_step);
  LACUNA_ROLLED
  while (left > 0) {
    Piece<T> of_a[in_flight];
    Piece<T> of_b[in_flight];
    LACUNA_UNROLL
    for (int i = 0; i < in_flight; ++i, a += a_step, b += b_step, left -= step) {
      if (left <= 0) {
        of_a[i] = of_b[i] = {};
      } else if constexpr (AlongK) {
        of_a[i] = Piece<T>::load(a, arguments.a.col_stride, arguments.a_is_wide, left);
        of_b[i] = Piece<T>::load(b, arguments.b.row_stride, arguments.b_is_wide, left);
      } else {
        of_a[i].element[0] = *a;
        of_b[i] = Piece<T>::load(b, arguments.b.col_stride, arguments.b_is_wide, cols);
      }
    }
    LACUNA_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      LACUNA_UNROLL
      for (int j = 0; j < Piece<T>::length; ++j) {
        T& sum = acc.value[AlongK ? 0 : j];
        sum = multiply_add(conjugated_if(arguments.a.conjugate, of_a[i].element[AlongK ? j : 0]),
                           conjugated_if(arguments.b.conjugate, of_b[i].element[j]), sum);
      }
    }
  }
  return acc;
}

template <class T>
using VectorTeams = Teams<LaneAccumulators<T, Piece<T>::length>>;

template <class T>
LACUNA_KERNEL(team_threads, vector_blocks, 64)
void product_by_vectors(const LACUNA_GRID_CONSTANT VectorArguments parameter) {
  using Memory = typename VectorTeams<T>::Memory;
  const auto arguments = [&]() -> const VectorArguments& { return arch::fresh_arguments(parameter); };
  const VectorTeams<T> teams(parameter.teams, parameter.lane_bits,
                             *reinterpret_cast<Memory*>(arch::shared_memory<sizeof(Memory)>()));
  uint32_t item = blockIdx.x;
  const uint32_t split = parameter.splits.divide(item);
  const uint32_t tile = item;  // numbers the tiles of the whole batch
  const int64_t tile_col = parameter.tiles.divide(item);
  const uint32_t row = parameter.rows.divide(item);

  constexpr int length = Piece<T>::length;
  const bool along_k = parameter.b_along_k;
  const int64_t col =
      along_k ? tile_col * parameter.teams + teams.team() : ((tile_col << parameter.lane_bits) + teams.lane()) * length;
  const int cols = std::min<int64_t>(parameter.n - col, along_k ? 1 : length);
  const int64_t first = split * parameter.split_k + teams.group() * (along_k ? length : 1);
  const int64_t left = cols > 0 ? std::min((split + 1) * parameter.split_k, parameter.k) - first : 0;
  const T* a = reinterpret_cast<const T*>(parameter.a.data) + parameter.a.index(item, row, first);
  const T* b = reinterpret_cast<const T*>(parameter.b.data) + parameter.b.index(item, first, col);
  auto acc = along_k ? sum_terms<T, true>(arguments(), a, b, left, teams.groups() * length, cols)
                     : sum_terms<T, false>(arguments(), a, b, left, teams.groups(), cols);

  teams.add_up(acc);
  if (const uint32_t splits = arguments().splits.value(); splits > 1) {
    const auto place_of = [&](int part) { return tile * splits + part; };
    if (!teams.gathers(acc, split, splits, place_of, tile, arguments().output.workspace)) return;
  }
  if (cols <= 0 || teams.group() != 0) return;
  T run[run_length] = {};
  LACUNA_UNROLL
  for (int i = 0; i < length; ++i) run[i] = acc.value[i];
  const Run place{item, row, col, 1, 4, cols};
  recompute_non_finite(parameter, place, run);
  finish_run<false>(arguments().output, place, run);
}

}  // namespace

void enqueue(const AnyProduct& product, const Launch& launch) {
  const View& a = std::get<View>(product.a);
  const VectorShares plan = vector_shares(launch.shape, launch.spec.operands, launch.splits, launch.device);
  const VectorArguments arguments{
      .n = product.n,
      .k = product.k,
      .split_k = plan.split_k,
      .a = a,
      .b = product.b,
      .b_along_k = plan.along_k,
      .a_is_wide = has_aligned_lines(a, product.k, arch::wide_alignment),
      .b_is_wide = plan.along_k ? has_aligned_lines(transposed(product.b), product.k, arch::wide_alignment)
                                : has_aligned_lines(product.b, product.n, arch::wide_alignment),
      .lane_bits = std::countr_zero<unsigned>(plan.lanes),
      .teams = plan.teams,
      .splits = Divisor(launch.splits),
      .tiles = Divisor(plan.tiles),
      .rows = Divisor(product.m),
      .output = output_of(product, launch.workspace, arch::wide_alignment, false)};
  const auto blocks = static_cast<uint32_t>(launch.splits * plan.tiles * product.m * product.batch);
  with_operands<Loop>(launch.spec.operands, [&](auto kind) {
    using T = arch::FullPrecision<decltype(kind)::value>;
    arch::launch<product_by_vectors<T>>(blocks, team_threads, sizeof(typename VectorTeams<T>::Memory), launch.stream,
                                        arguments, launch.options());
  });
}

}  // namespace lacuna::vector
