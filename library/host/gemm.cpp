// The dense product: the CBLAS multiplies blocks of a fixed size, so the bits do not depend on the number of threads.
#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <type_traits>

#include "host/blocks.hpp"
#include "host/epilogue.hpp"
#include "host/products.hpp"

namespace lacuna::host {
namespace {

constexpr int block_rows = 256;
constexpr int block_cols = widest_block;
constexpr int block_depth = 256;

template <class T>
struct Scratch {
  T a[block_rows * block_depth];
  T b[block_depth * block_cols];
  T sums[block_rows * block_cols];
};

template <class T>
struct Factor {
  const T* data;
  CBLAS_TRANSPOSE transpose;
  int ld;
};

// The caller's own memory where the CBLAS can read it, else a copy in the buffer.
template <class T>
Factor<T> factor_of(const View& view, const Block& block, T* buffer) {
  const auto is_ld = [](int64_t stride, int least) {
    return stride >= least && stride <= std::numeric_limits<int>::max() / widest_block;
  };
  if (size_of(view.type) == sizeof(T) && !view.conjugate) {
    const T* data = reinterpret_cast<const T*>(view.data) + view.index(block.item, block.row, block.col);
    if (view.col_stride == 1 && is_ld(view.row_stride, block.cols)) {
      return {data, CblasNoTrans, static_cast<int>(view.row_stride)};
    }
    if (view.row_stride == 1 && is_ld(view.col_stride, block.rows)) {
      return {data, CblasTrans, static_cast<int>(view.col_stride)};
    }
  }
  load_block(view, block, buffer, block.cols);
  return {buffer, CblasNoTrans, block.cols};
}

template <class T>
void add_product(const Factor<T>& a, const Factor<T>& b, int m, int n, int k, T* sums) {
  const T one = 1;
  const auto call = [&](auto routine, auto unit) {
    routine(CblasRowMajor, a.transpose, b.transpose, m, n, k, unit, a.data, a.ld, b.data, b.ld, unit, sums, n);
  };
  if constexpr (std::is_same_v<T, float>) call(cblas_sgemm, one);
  if constexpr (std::is_same_v<T, double>) call(cblas_dgemm, one);
  if constexpr (std::is_same_v<T, std::complex<float>>) call(cblas_cgemm, &one);
  if constexpr (std::is_same_v<T, std::complex<double>>) call(cblas_zgemm, &one);
}

template <class T>
void multiply_block(const DenseProduct& product, const Block& block, Scratch<T>& scratch) {
  std::fill_n(scratch.sums, block.rows * block.cols, T(0));
  for (int64_t k = 0; k < product.k; k += block_depth) {
    const auto depth = static_cast<int>(std::min<int64_t>(block_depth, product.k - k));
    const Factor<T> a = factor_of(product.a, {block.item, block.row, k, block.rows, depth}, scratch.a);
    const Factor<T> b = factor_of(product.b, {block.item, k, block.col, depth, block.cols}, scratch.b);
    add_product(a, b, block.rows, block.cols, depth, scratch.sums);
  }
  finish_block(product.epilogue, product.d, block, scratch.sums, block.cols);
}

}  // namespace

void gemm(const DenseProduct& product, Team& team) {
  const Tiling tiling{product.m, product.n, product.batch, block_rows, block_cols};
  const int threads =
      team.threads_for(static_cast<double>(product.m * product.n * product.batch) * static_cast<double>(product.k + 1));
  with_sum_type(product.a.type, [&]<class T>(T) {
    team.for_each<Scratch<T>>(tiling.count(), threads, [&](int64_t index, Scratch<T>& scratch) {
      const int threads_before = omp_get_max_threads();
      omp_set_num_threads(1);  // for the CBLAS
      multiply_block(product, tiling.block(index), scratch);
      omp_set_num_threads(threads_before);
    });
  });
}

}  // namespace lacuna::host
