#include "common/expected.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "common/groups.hpp"
#include "common/parallel.hpp"
#include "common/patch.hpp"
#include "common/projection.hpp"
#include "common/random.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t sample_spacing = 128;

// One at a random place in each stretch of this length, and the last, where tiles are ragged.
Indices sample(int64_t extent, int64_t spacing) {
  Indices indices;
  for (int64_t first = 0; first < extent - 1; first += spacing) {
    const auto choices = static_cast<uint64_t>(std::min(spacing, extent - 1 - first));
    indices.push_back(first + static_cast<int64_t>(random_bits(3, static_cast<uint64_t>(first)) % choices));
  }
  indices.push_back(extent - 1);
  return indices;
}

// Whether results reach the end of the type's range, where every projection would stray. Judged by one row.
bool saturates(const HostProduct& product, lacuna_type d_type) {
  lacuna_dense row = product.a;
  row.rows = 1;
  lacuna_dense cols = product.b;
  cols.cols = std::min<int64_t>(cols.cols, 64);
  const Doubles sums = real_product(row, cols, 0);
  double squares = 0;
  for (int64_t col = 0; col < cols.cols; ++col) {
    squares += std::norm(apply_epilogue(product, 0, 0, col, {sums[static_cast<size_t>(col)]}).value);
  }
  return 4 * std::sqrt(squares / static_cast<double>(cols.cols)) > largest_finite(d_type);
}

Method suitable_method(const HostProduct& product, lacuna_type d_type) {
  const int64_t elements = product.batch * product.rows() * product.cols();
  if (product.places != nullptr) return elements * product.a.cols <= 1 << 30 ? Method::full : Method::samples;
  if (!product.csr.empty()) {
    const int64_t terms = product.batch * product.csr.front().pattern.entries() * product.b.cols;
    return elements <= 1 << 25 && terms <= 1 << 30 ? Method::full : Method::samples;
  }
  const int64_t terms = elements * product.a.cols;
  const bool thin = std::min(product.a.rows, product.b.cols) <= 16;
  if (thin || (elements <= 1 << 19 && terms <= 1 << 29)) return Method::full;
  if (can_project(product) && !saturates(product, d_type)) return Method::projections;
  return elements <= 1 << 22 && terms <= int64_t{1} << 32 ? Method::full : Method::samples;
}

// Poison is NaN, so this finds what was left unwritten between the samples.
Verdict find_nan(const lacuna_dense& result) {
  constexpr int64_t run_length = 512;
  const bool by_rows = result.col_stride <= result.row_stride;
  const lacuna_dense lines = part_of(by_rows ? result : lacuna_transposed(result), 0);
  Verdict verdict;
  std::atomic<bool> failed = false;
  parallel_for(lines.batch_count * lines.rows, lines.batch_count * lines.rows * lines.cols, [&](int64_t task) {
    const int64_t item = task / lines.rows;
    const int64_t line = task % lines.rows;
    std::array<double, run_length> values{};
    for (int64_t first = 0; first < lines.cols; first += run_length) {
      const int64_t count = std::min(run_length, lines.cols - first);
      load_run(lines.type, address(lines, item, line, first), lines.col_stride, count, values.data());
      const int64_t at = std::ranges::find_if(values, [](double value) { return std::isnan(value); }) - values.begin();
      if (at < count && !failed.exchange(true)) {
        verdict.fault = "D(" + std::to_string(by_rows ? line : first + at) + ", " +
                        std::to_string(by_rows ? first + at : line) + ") of item " + std::to_string(item) + " is nan";
      }
    }
  });
  return verdict;
}

}  // namespace

struct Expected::State {
  HostProduct product;
  Method method = Method::full;
  std::vector<Projection> projections;
  std::vector<Patch> patches;
  std::optional<ExpectedGroups> groups;
};

Expected::Expected(const HostProduct& product, lacuna_type d_type, Method method) {
  const auto state = std::make_shared<State>();
  state_ = state;
  state->product = product;
  const int64_t m = product.rows();
  const int64_t n = product.cols();
  if (m == 0 || n == 0 || product.batch == 0) return;
  if (!product.ends.empty()) {
    state->groups.emplace(product, d_type, method);
    return;
  }

  state->method = method == Method::automatic ? suitable_method(product, d_type) : method;
  for (int64_t item = 0; item < product.batch; ++item) {
    Norms norms = operand_norms(product, item);
    if (state->method == Method::full) {
      state->patches.emplace_back(product, item, norms, index_range(0, m), index_range(0, n));
    } else if (state->method == Method::samples) {
      if (m > 1) state->patches.emplace_back(product, item, norms, sample(m, sample_spacing), index_range(0, n));
      state->patches.emplace_back(product, item, norms, index_range(0, m), sample(n, sample_spacing));
    } else {
      state->patches.emplace_back(product, item, norms, sample(m, pieces(m, 3)), index_range(0, n));
      state->projections.emplace_back(state->product, item, std::move(norms));
    }
  }
}

Method Expected::method() const { return state_->method; }

Verdict Expected::check(const Output& output) const {
  const Matrix result = output.download();
  const Verdict guards = output.check_guards(result);
  return guards.ok() ? check_on_host(result.view) : guards;
}

Verdict Expected::check_winners(const Output& winners) const {
  const Matrix result = winners.download();
  const Verdict guards = winners.check_guards(result);
  return guards.ok() ? judge_winners(state_->product, result.view) : guards;
}

Verdict Expected::check_on_host(const lacuna_dense& result) const {
  const HostProduct& product = state_->product;
  if (result.rows != product.rows() || result.cols != product.cols() || result.batch_count != product.batch) {
    throw std::invalid_argument("the result does not have the product's shape");
  }
  if (state_->groups) return state_->groups->check(result);
  for (const Patch& patch : state_->patches) {
    if (Verdict verdict = patch.check(result); !verdict.ok()) return verdict;
  }
  for (const Projection& projection : state_->projections) {
    if (Verdict verdict = projection.check(result); !verdict.ok()) return verdict;
  }
  return state_->method == Method::samples ? find_nan(result) : Verdict{};
}

}  // namespace lacuna::clients
