#include "common/projection.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "common/matrix.hpp"
#include "common/parallel.hpp"
#include "common/random.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t block_width = 32;
constexpr int64_t run_length = 1024;  // read at once, along the axis that is contiguous

struct Block {
  int64_t row;
  int64_t index;
  double weighted_sum;
  double squares;
};

template <class Visit>
void visit_along_row(const lacuna_dense& view, int64_t item, int64_t row, int64_t first_col, const double* weights,
                     const Visit& visit) {
  std::array<double, run_length> storage;
  double* values = storage.data();
  const int64_t count = std::min(run_length, view.cols - first_col);
  load_run(view.type, address(view, item, row, first_col), view.col_stride, count, values);
  for (int64_t first = 0; first < count; first += block_width) {
    const int64_t end = std::min(count, first + block_width);
    double sum = 0;
    double squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (int64_t j = first; j < end; ++j) {
      sum += weights[first_col + j] * values[j];
      squares += values[j] * values[j];
    }
    visit(Block{row, (first_col + first) / block_width, sum, squares});
  }
}

template <class Visit>
void visit_down_rows(const lacuna_dense& view, int64_t item, int64_t first_row, int64_t block, const double* weights,
                     const Visit& visit) {
  std::array<double, 3 * run_length> storage{};
  double* values = storage.data();
  double* sums = values + run_length;
  double* squares = sums + run_length;
  const int64_t count = std::min(run_length, view.rows - first_row);
  for (int64_t col = block * block_width; col < std::min(view.cols, (block + 1) * block_width); ++col) {
    load_run(view.type, address(view, item, first_row, col), view.row_stride, count, values);
    const double weight = weights[col];
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) {
      sums[i] += weight * values[i];
      squares[i] += values[i] * values[i];
    }
  }
  for (int64_t i = 0; i < count; ++i) visit(Block{first_row + i, block, sums[i], squares[i]});
}

// Visits each block once, from several threads.
template <class Visit>
void for_each_block(const lacuna_dense& view, int64_t item, const std::vector<double>& weights, const Visit& visit) {
  const bool by_rows = view.col_stride <= view.row_stride;
  const int64_t runs = pieces(by_rows ? view.cols : view.rows, run_length);
  const int64_t lines = by_rows ? view.rows : pieces(view.cols, block_width);
  parallel_for(lines * runs, view.rows * view.cols, [&](int64_t task) {
    if (by_rows) {
      visit_along_row(view, item, task / runs, (task % runs) * run_length, weights.data(), visit);
    } else {
      visit_down_rows(view, item, (task % runs) * run_length, task / runs, weights.data(), visit);
    }
  });
}

// Distinct within a block, so that exchanged elements show; near 1, so that all count alike; short, so that sums of
// integers stay exact.
std::vector<double> random_weights(int64_t count) {
  std::vector<double> weights(static_cast<size_t>(count));
  for (uint64_t col = 0; col < weights.size(); ++col) {
    const uint64_t rank = (col ^ random_bits(1, col / block_width)) % block_width;
    weights[col] = (1 + (static_cast<double>(rank) / 64)) * (random_bits(2, col) % 2 == 0 ? 1 : -1);
  }
  return weights;
}

double scale_at(const lacuna_dense* scale, int64_t item, int64_t index) {
  return scale != nullptr ? get(*scale, item, index, index).real() : 1;
}

}  // namespace

bool can_project(const HostProduct& product) {
  const lacuna_epilogue& epilogue = product.epilogue;
  return !is_complex_type(product.a.type) && epilogue.activation == LACUNA_ACTIVATION_NONE && epilogue.alpha != 0 &&
         epilogue.device_alpha == nullptr && epilogue.device_beta == nullptr && epilogue.residual == nullptr &&
         (epilogue.scale_d == nullptr || epilogue.scale_d->rows * epilogue.scale_d->cols == 1);
}

Projection::Projection(const HostProduct& product, int64_t item, Norms norms)
    : product_(&product),
      item_(item),
      blocks_(pieces(product.b.cols, block_width)),
      norms_(std::move(norms)),
      weights_(random_weights(product.b.cols)),
      row_noise_(norms_.rows),
      block_noise_(static_cast<size_t>(blocks_)) {
  if (!can_project(product)) throw std::invalid_argument("projections need a real product with a linear epilogue");
  const lacuna_epilogue& epilogue = product.epilogue;
  const int64_t k = product.a.cols;

  std::vector<double> b_weights = weights_;
  for (size_t col = 0; col < b_weights.size(); ++col) {
    b_weights[col] *= scale_at(epilogue.col_scale, item, static_cast<int64_t>(col));
    block_noise_[col / block_width] += std::pow(b_weights[col] * norms_.cols[col], 2);
  }
  for (double& noise : block_noise_) noise = std::sqrt(noise);

  const Doubles b_sums = uninitialised_doubles(k * blocks_);
  for_each_block(product.b, item, b_weights, [&](const Block& block) {
    b_sums[static_cast<size_t>((block.row * blocks_) + block.index)] = block.weighted_sum;
  });
  sums_ = real_product(product.a, lacuna_row_major(b_sums.get(), LACUNA_F64, k, blocks_, blocks_), item);

  const double scale_d = scale_at(epilogue.scale_d, item, 0);
  parallel_for(product.a.rows, product.a.rows * blocks_, [&](int64_t row) {
    const double factor = scale_d * epilogue.alpha * scale_at(epilogue.row_scale, item, row);
    row_noise_[static_cast<size_t>(row)] *= std::abs(factor) * accumulation_error(product.accumulation, k);
    for (int64_t i = row * blocks_; i < (row + 1) * blocks_; ++i) sums_[static_cast<size_t>(i)] *= factor;
  });
  if (epilogue.beta != 0) add_terms(*epilogue.c, scale_d * epilogue.beta);
  if (epilogue.bias != nullptr) add_terms(*epilogue.bias, scale_d);
}

void Projection::add_terms(const lacuna_dense& view, double factor) {
  lacuna_dense broadcast = view;
  if (view.rows == 1) broadcast.row_stride = 0;
  if (view.cols == 1) broadcast.col_stride = 0;
  broadcast.rows = product_->a.rows;
  broadcast.cols = product_->b.cols;
  for_each_block(broadcast, item_, weights_, [&](const Block& block) {
    sums_[static_cast<size_t>((block.row * blocks_) + block.index)] += factor * block.weighted_sum;
  });
}

double Projection::rounding_noise(lacuna_type type, double block_norm) const {
  const RoundingError rounding = rounding_error(type);
  const lacuna_epilogue& epilogue = product_->epilogue;
  const bool integers = product_->accumulation == Accumulation::exact && epilogue.alpha == 1 && epilogue.beta == 0 &&
                        epilogue.bias == nullptr && epilogue.row_scale == nullptr && epilogue.col_scale == nullptr &&
                        epilogue.scale_d == nullptr;
  if (integers && block_norm * rounding.relative < 1) return 0;
  const double relative = rounding.relative + (4 * epilogue_roundoff(*product_));
  // About five deviations of the sum of the block's roundings.
  return (2.5 * relative * block_norm) + (3.5 * rounding.absolute * std::sqrt(double{block_width}));
}

Verdict Projection::check(const lacuna_dense& result) const {
  Verdict verdict;
  std::atomic<bool> failed = false;
  for_each_block(result, item_, weights_, [&](const Block& block) {
    const double difference = block.weighted_sum - sums_[static_cast<size_t>((block.row * blocks_) + block.index)];
    const double noise = (row_noise_[static_cast<size_t>(block.row)] * block_noise_[static_cast<size_t>(block.index)]) +
                         rounding_noise(result.type, std::sqrt(block.squares));
    if ((std::isfinite(difference) && std::abs(difference) <= noise) || failed) return;

    const int64_t first = block.index * block_width;
    const Patch patch(*product_, item_, norms_, {block.row},
                      index_range(first, std::min(first + block_width, result.cols)));
    Verdict found = patch.check(result);
    if (!found.ok() && !failed.exchange(true)) verdict = std::move(found);
  });
  return verdict;
}

}  // namespace lacuna::clients
