#include "convert/magnitude.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <map>
#include <vector>

#include "common/elements.hpp"
#include "convert/failure.hpp"

namespace lacuna::convert {
namespace {

constexpr int64_t least_elements_for_threads = int64_t{1} << 18;

template <class Element, class SizeOf>
double add_up(const lacuna_dense& dense, const SizeOf size_of) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) if (dense.rows * dense.cols >= least_elements_for_threads)
  for (int64_t row = 0; row < dense.rows; ++row) {
    const Element* elements = static_cast<const Element*>(dense.data) + row * dense.row_stride;
    std::array<double, 4> sums{};  // several, so that no addition waits for the one before
    int64_t col = 0;
    for (; col + 4 <= dense.cols; col += 4) {
      for (int lane = 0; lane < 4; ++lane) sums[lane] += size_of(elements[col + lane]);
    }
    for (; col < dense.cols; ++col) sums[0] += size_of(elements[col]);
    sum += sums[0] + sums[1] + sums[2] + sums[3];
  }
  return sum;
}

template <class Number>
double finite_size(Number number) {
  const double size = std::abs(number);
  return std::isfinite(size) ? size : 0;
}

template <class Number>
double add_up_numbers(const lacuna_dense& dense) {
  return add_up<Number>(dense, [](Number number) { return finite_size(number); });
}

// Looking a code up is faster than decoding it.
template <class Code>
double add_up_codes(const lacuna_dense& dense) {
  static std::map<lacuna_type, std::vector<float>> tables;
  std::vector<float>& sizes = tables[dense.type];
  for (uint32_t code = sizes.size(); code <= std::numeric_limits<Code>::max(); ++code) {
    sizes.push_back(
        finite_size(dense.type == LACUNA_BF16 ? decode_bf16(code) : decode(code, minifloat_of(dense.type))));
  }
  return add_up<Code>(dense, [table = sizes.data()](Code code) { return table[code]; });
}

lacuna_dense values_of(lacuna_sparse sparse) {
  lacuna_sparse_info info = lacuna_empty_sparse_info();
  require(lacuna_sparse_get_info(sparse, &info));
  if (info.format == LACUNA_FORMAT_2_4) {
    lacuna_2_4 arrays = lacuna_empty_2_4();
    require(lacuna_sparse_get_2_4(sparse, &arrays));
    return lacuna_row_major(arrays.values, info.type, info.rows, values_per_row(info.cols), arrays.values_row_stride);
  }
  if (info.format == LACUNA_FORMAT_CSR) {
    lacuna_csr arrays = lacuna_empty_csr();
    require(lacuna_sparse_get_csr(sparse, &arrays));
    return lacuna_row_major(arrays.values, info.type, 1, arrays.entries, arrays.entries);
  }
  lacuna_blocked_ell arrays = lacuna_empty_blocked_ell();
  require(lacuna_sparse_get_blocked_ell(sparse, &arrays));
  const int64_t length = arrays.width * arrays.block_size;
  return lacuna_row_major(arrays.values, info.type, info.rows, length, length);
}

}  // namespace

double magnitude(const lacuna_dense& dense) {
  switch (dense.type) {
    case LACUNA_F16:
    case LACUNA_BF16:
      return add_up_codes<uint16_t>(dense);
    case LACUNA_F32:
      return add_up_numbers<float>(dense);
    case LACUNA_F64:
      return add_up_numbers<double>(dense);
    case LACUNA_I8:
      return add_up_numbers<int8_t>(dense);
    case LACUNA_COMPLEX_F32:
      return add_up_numbers<std::complex<float>>(dense);
    case LACUNA_COMPLEX_F64:
      return add_up_numbers<std::complex<double>>(dense);
    default:
      return add_up_codes<uint8_t>(dense);
  }
}

double magnitude(lacuna_sparse sparse) { return magnitude(values_of(sparse)); }

}  // namespace lacuna::convert
