#include "convert/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "convert/failure.hpp"
#include "convert/magnitude.hpp"

namespace lacuna::convert {
namespace {

// The codes of a word begin at its lowest bits, and are stored with half of their range added.
int8_t unpack(const uint32_t* words, int64_t stride, int64_t index, int bits) {
  const int in_word = 32 / bits;
  const uint32_t stored = words[index / in_word * stride] >> (index % in_word * bits) & ((1U << bits) - 1);
  return static_cast<int8_t>(static_cast<int>(stored) - (1 << (bits - 1)));
}

// The least magnitude that rounds to infinity.
double overflow_limit(lacuna_type type) {
  if (type == LACUNA_F16) return 65520;
  return type == LACUNA_BF16 ? 0x1.ffp127 : 0x1p128;
}

}  // namespace

Import::Import(const Handle& host, const Checkpoint& input, const QuantizedWeight& weight, lacuna_type type)
    : host_(host),
      weight_(weight),
      place_(input.place_of(weight.info)),
      type_(type),
      scale_type_(weight.scales->type == type ? type : LACUNA_F32),
      rows_(weight.info.rows),
      cols_(weight.info.cols),
      scales_(load_all<float>(host, input, *weight.scales, LACUNA_F32)),
      stored_scales_(load_all<std::byte>(host, input, *weight.scales, scale_type_)),
      scale_columns_(scale_columns(host, input, weight)) {
  read_codes(input);
  if (weight.zero_points != nullptr) read_zero_points(input);
}

void Import::read_codes(const Checkpoint& input) {
  const lacuna_tensor_info& stored = *weight_.codes;
  if (!weight_.is_packed()) {
    codes_ = load_all<int8_t>(host_, input, stored, stored.type);
    return;
  }
  const std::vector<uint32_t> words = load_all<uint32_t>(host_, input, stored, LACUNA_I32);
  codes_.resize(rows_ * cols_);
  const int bits = weight_.bits();
#pragma omp parallel for
  for (int64_t row = 0; row < rows_; ++row) {
    for (int64_t col = 0; col < cols_; ++col)
      codes_[row * cols_ + col] = unpack(&words[row * stored.cols], 1, col, bits);
  }
}

void Import::read_zero_points(const Checkpoint& input) {
  const lacuna_tensor_info& stored = *weight_.zero_points;
  if (weight_.has_packed_zero_points()) {
    const std::vector<uint32_t> words = load_all<uint32_t>(host_, input, stored, LACUNA_I32);
    for (int64_t i = 0; i < std::ssize(scales_); ++i) {
      zero_points_.push_back(unpack(&words[i % stored.cols], stored.cols, i / stored.cols, weight_.bits()));
    }
    return;
  }
  zero_points_ = load_all<int8_t>(host_, input, stored, LACUNA_I8);
  if (weight_.bits() == 4 && std::ranges::any_of(zero_points_, [](int point) { return point < -8 || point > 7; })) {
    refuse(place_ + "its codes have 4 bits, but one of its zero points is not from -8 to 7");
  }
}

int64_t Import::group_at(int64_t row, int64_t col) const {
  return row / weight_.block_rows * weight_.scales->cols + scale_columns_[col];
}

int8_t Import::zero_point_at(int64_t row, int64_t col) const {
  return zero_points_.empty() ? int8_t{0} : zero_points_[group_at(row, col)];
}

void Import::for_each_band(const std::function<void(int64_t, const lacuna_dense&)>& visit) const {
  std::array<float, 256> numbers{};
  for (uint32_t code = 0; code < numbers.size(); ++code) {
    const bool is_float = weight_.info.codes == LACUNA_CODES_E4M3;
    numbers[code] = is_float ? value_of_code(code, LACUNA_F8_E4M3) : static_cast<float>(static_cast<int8_t>(code));
  }
  const double limit = overflow_limit(type_);
  const int64_t height = std::min(rows_, (int64_t{1} << 17) / cols_ + 1);
  std::vector<float> band(height * cols_);
  for (int64_t first = 0; first < rows_; first += height) {
    const int64_t rows = std::min(height, rows_ - first);
    for (int64_t row = first; row < first + rows; ++row) {
      const int64_t groups = row / weight_.block_rows * weight_.scales->cols;
      for (int64_t col = 0; col < cols_; ++col) {
        const int64_t group = groups + scale_columns_[col];
        const float point = zero_points_.empty() ? 0.0F : static_cast<float>(zero_points_[group]);
        const float value = (numbers[static_cast<uint8_t>(codes_[row * cols_ + col])] - point) * scales_[group];
        if (std::isnan(value) || std::fabs(value) >= limit) {
          refuse(fmt::format("{}its weight in row {}, column {} is not finite in {}", place_, row, col,
                             lacuna_type_name(type_)));
        }
        band[(row - first) * cols_ + col] = value;
      }
    }
    visit(first, lacuna_row_major(band.data(), LACUNA_F32, rows, cols_, cols_));
  }
}

void Import::dequantize(const lacuna_dense& dense) const {
  for_each_band([&](int64_t first_row, const lacuna_dense& band) {
    std::byte* start =
        static_cast<std::byte*>(dense.data) + first_row * dense.row_stride * lacuna_type_size(dense.type);
    const lacuna_dense rounded = lacuna_row_major(start, dense.type, band.rows, cols_, dense.row_stride);
    // A product of no terms leaves its C, rounded to the type of D.
    const lacuna_dense a = lacuna_row_major(nullptr, dense.type, band.rows, 0, 0);
    const lacuna_dense b = lacuna_row_major(nullptr, dense.type, 0, cols_, cols_);
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.beta = 1;
    epilogue.c = &band;
    check(lacuna_gemm(host_.get(), &a, &b, &rounded, &epilogue));
  });
}

// A position whose value is 0 only fills its group, and may name a code that pruning has dropped.
void Import::gather_2_4(const lacuna_2_4& kept, bool in_nibbles) {
  const int64_t slots = (cols_ + 3) / 4 * 2;
  const int64_t position_bytes = (cols_ + 7) / 8;
  const int in_byte = in_nibbles ? 2 : 1;
  result_.values.resize(rows_ * slots / in_byte);
  result_.positions.resize(rows_ * position_bytes);
#pragma omp parallel for
  for (int64_t row = 0; row < rows_; ++row) {
    const float* values = static_cast<const float*>(kept.values) + row * kept.values_row_stride;
    const uint8_t* positions = kept.positions + row * kept.positions_row_stride;
    std::copy_n(positions, position_bytes, &result_.positions[row * position_bytes]);
    for (int64_t slot = 0; slot < slots; ++slot) {
      const int64_t first_col = slot / 2 * 4;
      const int64_t col = first_col + (positions[slot / 4] >> (slot % 4 * 2) & 3);
      const auto code =
          static_cast<uint8_t>(values[slot] != 0 ? codes_[row * cols_ + col] : zero_point_at(row, first_col));
      if (in_nibbles) {
        result_.values[(row * slots + slot) / 2] |= (code & 15) << (slot % 2 * 4);
      } else {
        result_.values[row * slots + slot] = code;
      }
    }
  }
}

void Import::gather_bitmap(const lacuna_compact& kept) {
  result_.values.reserve(kept.entries);
  for (int64_t row = 0; row < rows_; ++row) {
    const uint8_t* mask = kept.pattern + row * ((cols_ + 7) / 8);
    for (int64_t col = 0; col < cols_; ++col) {
      if ((mask[col / 8] >> col % 8 & 1) != 0) result_.values.push_back(codes_[row * cols_ + col]);
    }
  }
}

void Import::gather_groups(const lacuna_compact& arrays) {
  const auto size = static_cast<int64_t>(lacuna_type_size(scale_type_));
  for (int64_t row = 0; row < rows_; ++row) {
    for (int64_t col = 0; col < cols_; col += arrays.group_size == 0 ? cols_ : arrays.group_size) {
      const auto scale = stored_scales_.begin() + group_at(row, col) * size;
      result_.scales.insert(result_.scales.end(), scale, scale + size);
      if (!zero_points_.empty()) result_.zero_points.push_back(zero_point_at(row, col));
    }
  }
}

Sparse Import::in_pattern_of(const Sparse& kept, const lacuna_tensor_info& form) {
  lacuna_compact arrays = lacuna_compact_shape(form.format, type_, rows_, cols_);
  if (form.format == LACUNA_FORMAT_BITMAP) {
    arrays = kept.arrays_compact();
    gather_bitmap(arrays);
  } else {
    gather_2_4(kept.arrays_2_4(), form.codes == LACUNA_CODES_I4);
    arrays.pattern = result_.positions.data();
  }
  arrays.type = type_;
  arrays.scale_type = scale_type_;
  arrays.codes = form.codes;
  arrays.group_size = form.group_size;
  gather_groups(arrays);
  arrays.values = result_.values.data();
  arrays.scales = result_.scales.data();
  arrays.zero_points = zero_points_.empty() ? nullptr : result_.zero_points.data();
  return Sparse::wrap(host_, arrays);
}

}  // namespace lacuna::convert
