// The weights that other programs have quantised: codes, with their scales in tensors beside them.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "convert/checkpoint.hpp"
#include "convert/options.hpp"

namespace lacuna::convert {

// Its info points into it, so it stays where it was made.
struct QuantizedWeight {
  std::string name;
  std::array<int64_t, 2> shape{};
  // As one quantised tensor, with the largest group size of Lacuna's that has the same weights.
  lacuna_tensor_info info{};
  std::string obstacle;  // if there is no such group size

  const lacuna_tensor_info* codes = nullptr;
  const lacuna_tensor_info* scales = nullptr;
  const lacuna_tensor_info* zero_points = nullptr;    // or null
  const lacuna_tensor_info* group_indices = nullptr;  // or null
  std::vector<const lacuna_tensor_info*> parts;       // those and any other
  int64_t block_rows = 1;                             // that share a scale, or 0 if that is in doubt
  int64_t block_cols = 1;

  [[nodiscard]] bool has_known_blocks() const { return block_rows != 0 && block_cols != 0; }
  [[nodiscard]] bool is_packed() const { return codes->type == LACUNA_I32; }
  [[nodiscard]] int bits() const { return info.codes == LACUNA_CODES_I4 ? 4 : 8; }
  [[nodiscard]] bool has_packed_zero_points() const {
    return is_packed() && zero_points != nullptr && zero_points->type == LACUNA_I32;
  }
};

// Those of a known form, if the options import any. It reads their shapes and group indices.
std::list<QuantizedWeight> find_quantized_weights(const Handle& host, const Checkpoint& input, const Options& options);

// For each column of the weight, that of its scales.
std::vector<int32_t> scale_columns(const Handle& host, const Checkpoint& input, const QuantizedWeight& weight);

// All of a matrix, row by row, as elements of the type.
template <class Element>
std::vector<Element> load_all(const Handle& host, const Checkpoint& input, const lacuna_tensor_info& tensor,
                              lacuna_type type) {
  std::vector<Element> elements(tensor.rows * tensor.cols * lacuna_type_size(type) / sizeof(Element));
  input.file.load_dense(host, tensor.name,
                        lacuna_row_major(elements.data(), type, tensor.rows, tensor.cols, tensor.cols));
  return elements;
}

}  // namespace lacuna::convert
