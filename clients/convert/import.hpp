// Takes the codes and scales of another program's quantised weight over into Lacuna's arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "convert/quantized.hpp"

namespace lacuna::convert {

class Import {
 public:
  // It reads all of the weight, whose values must then fit the type.
  Import(const Handle& host, const Checkpoint& input, const QuantizedWeight& weight, lacuna_type type);

  // Gives visit the weights in f32, some rows at a time, with the number of the first.
  void for_each_band(const std::function<void(int64_t, const lacuna_dense&)>& visit) const;
  // Rounds the weights to the type of a row-major matrix.
  void dequantize(const lacuna_dense& dense) const;
  // The codes of the non-zeros of `kept`, which is these weights in f32, pruned or not. The result has the codes and
  // the groups of `form`, and borrows from this and from `kept`.
  [[nodiscard]] Sparse in_pattern_of(const Sparse& kept, const lacuna_tensor_info& form);

 private:
  void read_codes(const Checkpoint& input);
  void read_zero_points(const Checkpoint& input);
  // Among the scales and the zero points.
  [[nodiscard]] int64_t group_at(int64_t row, int64_t col) const;
  [[nodiscard]] int8_t zero_point_at(int64_t row, int64_t col) const;
  void gather_2_4(const lacuna_2_4& kept, bool in_nibbles);
  void gather_bitmap(const lacuna_compact& kept);
  void gather_groups(const lacuna_compact& arrays);

  const Handle& host_;
  const QuantizedWeight& weight_;
  std::string place_;
  lacuna_type type_;
  lacuna_type scale_type_;
  int64_t rows_;
  int64_t cols_;
  std::vector<int8_t> codes_;  // a byte for each element
  std::vector<float> scales_;
  std::vector<std::byte> stored_scales_;  // in scale_type_
  std::vector<int8_t> zero_points_;
  std::vector<int32_t> scale_columns_;

  struct {
    std::vector<uint8_t> values;
    std::vector<uint8_t> positions;
    std::vector<std::byte> scales;
    std::vector<int8_t> zero_points;
  } result_;
};

}  // namespace lacuna::convert
