#include "convert/magnitude.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <map>
#include <vector>

namespace lacuna::convert {
namespace {

constexpr int64_t least_elements_for_threads = int64_t{1} << 18;

struct Encoding {
  int mantissa_bits;
  int least_exponent;         // of a subnormal's lowest bit
  uint32_t first_not_finite;  // among the codes without a sign; the FNUZ encodings have theirs in the place of -0
};

const std::map<lacuna_type, Encoding> encodings{
    {LACUNA_F16, {10, -24, 0x7c00}},  {LACUNA_BF16, {7, -133, 0x7f80}},      {LACUNA_F8_E4M3, {3, -9, 0x7f}},
    {LACUNA_F8_E5M2, {2, -16, 0x7c}}, {LACUNA_F8_E4M3_FNUZ, {3, -10, 0x80}}, {LACUNA_F8_E5M2_FNUZ, {2, -17, 0x80}}};

template <class Element, class SizeOf>
Measure add_up(const lacuna_dense& dense, double limit, const SizeOf size_of) {
  double sum = 0;
  int64_t zeros = 0;
  const int64_t rows = dense.batch_count * dense.rows;
#pragma omp parallel for reduction(+ : sum, zeros) if (rows * dense.cols >= least_elements_for_threads)
  for (int64_t row = 0; row < rows; ++row) {
    const Element* elements = static_cast<const Element*>(dense.data) + row / dense.rows * dense.batch_stride +
                              row % dense.rows * dense.row_stride;
    std::array<double, 4> sums{};  // several, so that no addition waits for the one before
    const auto add = [&](int lane, int64_t col) {
      const double size = size_of(elements[col]);
      sums[lane] += size <= limit ? size : 0;
      zeros += size == 0 ? 1 : 0;
    };
    int64_t col = 0;
    for (; col + 4 <= dense.cols; col += 4) {
      for (int lane = 0; lane < 4; ++lane) add(lane, col + lane);
    }
    for (; col < dense.cols; ++col) add(0, col);
    sum += sums[0] + sums[1] + sums[2] + sums[3];
  }
  return {sum, rows * dense.cols - zeros};
}

template <class Number>
Measure add_up_numbers(const lacuna_dense& dense, double limit) {
  return add_up<Number>(dense, limit, [](Number number) { return std::abs(number); });
}

float size_of_code(uint32_t code, uint32_t sign, const Encoding& encoding) {
  if (code % sign >= encoding.first_not_finite || code == encoding.first_not_finite) return INFINITY;
  const uint32_t one = 1U << encoding.mantissa_bits;
  const int exponent = static_cast<int>(code % sign / one);
  return exponent == 0 ? std::ldexp(static_cast<float>(code % one), encoding.least_exponent)
                       : std::ldexp(static_cast<float>(one + code % one), encoding.least_exponent + exponent - 1);
}

// Looking a code up is faster than decoding it.
const float* table_of(lacuna_type type) {
  static std::map<lacuna_type, std::vector<float>> tables;
  std::vector<float>& values = tables[type];
  const uint32_t sign = 1U << (8 * lacuna_type_size(type) - 1);
  for (uint32_t code = values.size(); code < 2 * sign; ++code) {
    values.push_back((code < sign ? 1.0F : -1.0F) * size_of_code(code, sign, encodings.at(type)));
  }
  return values.data();
}

template <class Code>
Measure add_up_codes(const lacuna_dense& dense, double limit) {
  return add_up<Code>(dense, limit, [table = table_of(dense.type)](Code code) { return std::fabs(table[code]); });
}

template <class Element, class ValueOf>
double add_up_differences(const lacuna_dense& one, const lacuna_dense& other, const ValueOf value_of) {
  const auto* left = static_cast<const Element*>(one.data);
  const auto* right = static_cast<const Element*>(other.data);
  const int64_t count = one.batch_count * one.rows * one.cols;
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) if (count >= least_elements_for_threads)
  for (int64_t i = 0; i < count; ++i) sum += std::fabs(value_of(left[i]) - value_of(right[i]));
  return sum;
}

struct Arrays {
  lacuna_dense values;
  int64_t other_bytes;
};

int64_t bytes_of(lacuna_index_type type) { return type == LACUNA_INDEX_I32 ? 4 : 8; }

Arrays arrays_of(const lacuna_compact& arrays) {
  const auto in_rows = [&](int64_t unit) {
    return arrays.batch_count * arrays.rows * ((arrays.cols + unit - 1) / unit);
  };
  const bool is_bitmap = arrays.format == LACUNA_FORMAT_BITMAP;
  const int64_t count = is_bitmap ? arrays.entries : in_rows(4) * (arrays.codes == LACUNA_CODES_I4 ? 1 : 2);
  int64_t bytes = in_rows(8) + (is_bitmap ? (in_rows(LACUNA_BITMAP_SEGMENT) + 1) * bytes_of(arrays.offset_type) : 0);
  if (arrays.codes == LACUNA_CODES_NONE) return {lacuna_row_major(arrays.values, arrays.type, 1, count, count), bytes};
  const int64_t groups = arrays.group_size == 0 ? arrays.batch_count * arrays.rows : in_rows(arrays.group_size);
  bytes += groups * (lacuna_type_size(arrays.scale_type) + (arrays.zero_points != nullptr ? 1 : 0));
  return {lacuna_row_major(arrays.values, LACUNA_I8, 1, count, count), bytes};
}

Arrays arrays_of(const Sparse& sparse) {
  const lacuna_sparse_info info = sparse.info();
  if (info.format == LACUNA_FORMAT_BITMAP || info.codes != LACUNA_CODES_NONE) return arrays_of(sparse.arrays_compact());
  const auto values = [&](const void* data, int64_t length, int64_t row_stride, int64_t batch_stride) {
    return lacuna_batched(lacuna_row_major(data, info.type, info.rows, length, row_stride), info.batch_count,
                          batch_stride);
  };
  if (info.format == LACUNA_FORMAT_2_4) {
    const lacuna_2_4 arrays = sparse.arrays_2_4();
    return {values(arrays.values, (info.cols + 3) / 4 * 2, arrays.values_row_stride, arrays.values_batch_stride),
            info.batch_count * info.rows * ((info.cols + 7) / 8)};
  }
  if (info.format == LACUNA_FORMAT_CSR) {
    const lacuna_csr arrays = sparse.arrays_csr();
    return {lacuna_row_major(arrays.values, info.type, 1, arrays.entries, arrays.entries),
            arrays.entries * bytes_of(arrays.index_type) +
                (info.batch_count * info.rows + 1) * bytes_of(arrays.offset_type)};
  }
  const lacuna_blocked_ell arrays = sparse.arrays_blocked_ell();
  const int64_t length = arrays.width * arrays.block_size;
  const int64_t block_rows = info.batch_count * ((info.rows + arrays.block_size - 1) / arrays.block_size);
  return {values(arrays.values, length, length, arrays.values_batch_stride),
          block_rows * arrays.width * bytes_of(arrays.index_type)};
}

}  // namespace

Measure measure(const lacuna_dense& dense, double limit) {
  switch (dense.type) {
    case LACUNA_F16:
    case LACUNA_BF16:
      return add_up_codes<uint16_t>(dense, limit);
    case LACUNA_F32:
      return add_up_numbers<float>(dense, limit);
    case LACUNA_F64:
      return add_up_numbers<double>(dense, limit);
    case LACUNA_I8:
      return add_up_numbers<int8_t>(dense, limit);
    case LACUNA_COMPLEX_F32:
      return add_up_numbers<std::complex<float>>(dense, limit);
    case LACUNA_COMPLEX_F64:
      return add_up_numbers<std::complex<double>>(dense, limit);
    default:
      return add_up_codes<uint8_t>(dense, limit);
  }
}

Measure measure(const Sparse& sparse, double limit) { return measure(arrays_of(sparse).values, limit); }

double distance(const lacuna_dense& one, const lacuna_dense& other) {
  if (one.type == LACUNA_F32) return add_up_differences<float>(one, other, [](float value) { return value; });
  return add_up_differences<uint16_t>(one, other, [table = table_of(one.type)](uint16_t code) { return table[code]; });
}

float value_of_code(uint32_t code, lacuna_type type) { return table_of(type)[code]; }

double underflow_limit(lacuna_type type) {
  if (type == LACUNA_F32 || type == LACUNA_COMPLEX_F32) return 0x1p-150;
  return encodings.contains(type) ? std::ldexp(1.0, encodings.at(type).least_exponent - 1) : 0;
}

int64_t stored_bytes(const Sparse& sparse) {
  const auto [values, other_bytes] = arrays_of(sparse);
  return values.batch_count * values.rows * values.cols * lacuna_type_size(values.type) + other_bytes;
}

}  // namespace lacuna::convert
