#include "common/patch.hpp"

#include <cmath>
#include <cstring>
#include <iomanip>
#include <numeric>
#include <sstream>
#include <utility>

#include "common/matrix.hpp"
#include "common/parallel.hpp"

namespace lacuna::clients {
namespace {

// An epilogue or a comparison takes as long as reading this many elements.
constexpr int64_t element_cost = 32;

// Some rows of a view. They are copied only if they are not one range.
class ChosenRows {
 public:
  ChosenRows(const lacuna_dense& from, int64_t item, const Indices& rows) : view_(lacuna_batched(from, 1, 0)) {
    view_.rows = std::ssize(rows);
    view_.data = address(from, item, rows.front(), 0);
    if (rows.back() - rows.front() + 1 == view_.rows) return;

    const int64_t size = element_bytes(from.type);
    copy_.resize(static_cast<size_t>(view_.rows * view_.cols * size));
    view_.data = copy_.data();
    view_.row_stride = view_.cols;
    view_.col_stride = 1;
    parallel_for(view_.rows, view_.rows * view_.cols, [&](int64_t i) {
      for (int64_t col = 0; col < view_.cols; ++col) {
        std::memcpy(address(view_, 0, i, col), address(from, item, rows[static_cast<size_t>(i)], col),
                    static_cast<size_t>(size));
      }
    });
  }

  [[nodiscard]] const lacuna_dense& view() const { return view_; }

 private:
  lacuna_dense view_;
  std::vector<std::byte> copy_;
};

// real holds the product of the real parts, and is completed here. Returns the imaginary part.
Doubles complete_complex_product(const lacuna_dense& a, const lacuna_dense& b, Doubles& real) {
  const double a_sign = a.conjugate != 0 ? -1 : 1;
  const double b_sign = b.conjugate != 0 ? -1 : 1;
  const Doubles imag_imag = real_product(part_of(a, 1), part_of(b, 1), 0);
  const Doubles imag_real = real_product(part_of(a, 1), part_of(b, 0), 0);
  Doubles imag = real_product(part_of(a, 0), part_of(b, 1), 0);
  for (size_t i = 0; i < static_cast<size_t>(a.rows * b.cols); ++i) {
    real[i] -= a_sign * b_sign * imag_imag[i];
    imag[i] = (b_sign * imag[i]) + (a_sign * imag_real[i]);
  }
  return imag;
}

bool is_right(lacuna_type type, double found, double value, double error) {
  if (std::isfinite(value)) return round_to(type, value - error) <= found && found <= round_to(type, value + error);
  const double rounded = round_to(type, value);
  return std::isnan(rounded) ? std::isnan(found) : found == rounded;
}

std::string text_of(lacuna_type type, Complex value) {
  std::ostringstream text;
  text << std::setprecision(real_type(type) == LACUNA_F64 ? 17 : 9) << value.real();
  if (is_complex_type(type)) text << std::showpos << value.imag() << 'i';
  return text.str();
}

}  // namespace

Indices index_range(int64_t first, int64_t end) {
  Indices indices(static_cast<size_t>(end - first));
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

Norms operand_norms(const HostProduct& product, int64_t item) {
  if (product.accumulation == Accumulation::exact || !product.csr.empty() || product.places != nullptr) {
    return {std::vector<double>(static_cast<size_t>(product.a.rows)),
            std::vector<double>(static_cast<size_t>(product.b.cols))};
  }
  return {row_norms(product.a, item), row_norms(lacuna_transposed(product.b), item)};
}

Patch::Patch(const HostProduct& product, int64_t item, const Norms& norms, Indices rows, Indices cols)
    : item_(item),
      rows_(std::move(rows)),
      cols_(std::move(cols)),
      errors_(uninitialised_doubles(std::ssize(rows_) * std::ssize(cols_))) {
  if (product.places != nullptr) {
    multiply_at_places(product);
  } else {
    product.csr.empty() ? multiply_dense(product, norms) : multiply_csr(product);
  }
  parallel_for(std::ssize(rows_), element_cost * std::ssize(rows_) * std::ssize(cols_), [&](int64_t i) {
    const int64_t row = rows_[static_cast<size_t>(i)];
    int64_t at = i * std::ssize(cols_);
    for (const int64_t col : cols_) {
      const bool is_unused = product.places != nullptr && !product.places->at(row, col).is_used();
      const Estimate sum{{real_[at], imag_ ? imag_[at] : 0}, errors_[at]};
      keep(at++, is_unused ? Estimate{} : apply_epilogue(product, item, row, col, sum));
    }
  });
}

void Patch::multiply_dense(const HostProduct& product, const Norms& norms) {
  const ChosenRows a(product.a, item_, rows_);
  const ChosenRows b_transposed(lacuna_transposed(product.b), item_, cols_);
  const lacuna_dense b = lacuna_transposed(b_transposed.view());
  real_ = real_product(part_of(a.view(), 0), part_of(b, 0), 0);
  if (is_complex_type(b.type)) imag_ = complete_complex_product(a.view(), b, real_);

  const double share = accumulation_error(product.accumulation, product.a.cols);
  parallel_for(std::ssize(rows_), std::ssize(rows_) * std::ssize(cols_), [&](int64_t i) {
    size_t at = static_cast<size_t>(i) * cols_.size();
    for (const int64_t col : cols_) errors_[at++] = share * norms.rows[rows_[i]] * norms.cols[col];
  });
}

void Patch::allocate_sums(const HostProduct& product) {
  real_ = uninitialised_doubles(std::ssize(rows_) * std::ssize(cols_));
  if (is_complex_type(product.b.type)) imag_ = uninitialised_doubles(std::ssize(rows_) * std::ssize(cols_));
}

void Patch::keep(int64_t at, const Estimate& estimate) {
  real_[at] = estimate.value.real();
  if (imag_) imag_[at] = estimate.value.imag();
  errors_[at] = estimate.error;
}

void Patch::multiply_csr(const HostProduct& product) {
  allocate_sums(product);
  parallel_for(std::ssize(rows_), element_cost * std::ssize(rows_) * std::ssize(cols_), [&](int64_t i) {
    int64_t at = i * std::ssize(cols_);
    for (const Estimate& estimate : reduce_row(product, item_, rows_[i], cols_)) keep(at++, estimate);
  });
}

void Patch::multiply_at_places(const HostProduct& product) {
  allocate_sums(product);
  const int64_t width = std::ssize(cols_);
  parallel_for(std::ssize(rows_) * width, product.a.cols * std::ssize(rows_) * width, [&](int64_t at) {
    keep(at, sample_at(product, item_, product.places->at(rows_[at / width], cols_[at % width])));
  });
}

Verdict Patch::check(const lacuna_dense& result) const {
  const size_t none = rows_.size() * cols_.size();
  size_t first_wrong = none;
  size_t wrong = 0;
  parallel_for(std::ssize(rows_), element_cost * std::ssize(rows_) * std::ssize(cols_), [&](int64_t i) {
    size_t at = static_cast<size_t>(i) * cols_.size();
    for (const int64_t col : cols_) {
      const Complex found = get(result, item_, rows_[static_cast<size_t>(i)], col);
      if (!is_right(result.type, found.real(), real_[at], errors_[at]) ||
          (imag_ && !is_right(result.type, found.imag(), imag_[at], errors_[at]))) {
#pragma omp critical(lacuna_wrong_element)
        {
          first_wrong = std::min(first_wrong, at);
          ++wrong;
        }
      }
      ++at;
    }
  });
  if (wrong == 0) return {};

  const int64_t row = rows_[first_wrong / cols_.size()];
  const int64_t col = cols_[first_wrong % cols_.size()];
  std::ostringstream fault;
  fault << "D(" << row << ", " << col << ") of item " << item_ << " is "
        << text_of(result.type, get(result, item_, row, col)) << ", but should be "
        << text_of(result.type, {real_[first_wrong], imag_ ? imag_[first_wrong] : 0}) << " within "
        << errors_[first_wrong] << " before rounding (" << wrong << " wrong of " << none << " compared)";
  return {fault.str()};
}

}  // namespace lacuna::clients
