// What every kind of file is read into, and written from.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/dtype.hpp"
#include "io/failure.hpp"
#include "io/source.hpp"

namespace lacuna::io {

using Shape = std::vector<int64_t>;
using Metadata = std::map<std::string, std::string>;

inline constexpr const char* lone_tensor_name = "matrix";

// Elements in C's order, little-endian, with no gaps.
struct Array {
  std::string name;
  const Dtype* dtype = nullptr;
  Shape shape;
  Source source;
  size_t path = 0;  // its file's place among the paths of a sharded checkpoint
};

// Of a tensor whose values are codes, and else all 0.
struct Quantization {
  lacuna_codes codes = LACUNA_CODES_NONE;
  lacuna_type type{};  // of the weights
  int64_t group_size = 0;
  bool has_zero_points = false;
};

struct Tensor {
  std::string name;
  lacuna_format format = LACUNA_FORMAT_DENSE;
  Shape shape;
  std::vector<int32_t> axes;  // in the matrix's order; empty if that is their own
  size_t batch_rank = 0;
  int64_t block_size = 0;
  Quantization quantization;
  std::vector<Array> arrays;   // the values; the positions, mask or indices; then any offsets, scales and zero points
  std::vector<Array> foreign;  // what the file holds instead, if the tensor is imported from another format

  [[nodiscard]] const Array& values() const { return arrays[0]; }
  [[nodiscard]] const Array& indices() const { return arrays[1]; }
  [[nodiscard]] const Array& offsets() const { return arrays[2]; }
  [[nodiscard]] const Array& scales() const { return arrays.end()[quantization.has_zero_points ? -2 : -1]; }
  [[nodiscard]] const Array& zero_points() const { return arrays.back(); }
  [[nodiscard]] bool is_quantized() const { return quantization.codes != LACUNA_CODES_NONE; }
  [[nodiscard]] bool is_compact() const { return is_quantized() || format == LACUNA_FORMAT_BITMAP; }
  // Of the values, or of the weights that codes stand for.
  [[nodiscard]] const Dtype& dtype() const;
  // Of the axis that has this place in the matrix's order.
  [[nodiscard]] int64_t extent(size_t place) const { return shape[axes.empty() ? place : axes[place]]; }
  [[nodiscard]] int64_t batch_count() const { return batch_rank == 0 ? 1 : extent(0); }
  [[nodiscard]] int64_t rows() const { return shape.empty() ? 1 : extent(batch_rank); }
  [[nodiscard]] int64_t cols() const;
  // The shape of an array that has this shape for each batch item.
  [[nodiscard]] Shape batched(Shape item) const;
  [[nodiscard]] int64_t stored_bytes() const;
  [[nodiscard]] const std::vector<Array>& stored_arrays() const { return foreign.empty() ? arrays : foreign; }
};

struct Contents {
  std::vector<Tensor> tensors;
  Metadata metadata;
  std::optional<size_t> main_tensor{};  // if the others only accompany one
};

// What a safetensors file holds, before the arrays of sparse tensors are put together.
struct Archive {
  std::vector<Array> arrays;
  Metadata metadata;
};

// Those of an archive that belong to no sparse tensor so far, by name.
using LooseArrays = std::map<std::string_view, const Array*>;

Tensor dense_tensor(Array array);
// Names the arrays, which come in Tensor's order.
Tensor sparse_tensor(const std::string& name, lacuna_format format, Shape shape, std::vector<Array> arrays,
                     const Quantization& quantization = {});
// What follows a tensor's name in those of its arrays, in Tensor's order.
std::vector<std::string> array_suffixes(lacuna_format format, const Quantization& quantization);

// Such as "[2,3]", which is JSON too.
std::string shape_text(const Shape& shape);
// Refuses a shape that is past the limits, so that sizes which follow from it cannot overflow.
void check_shape(const Shape& shape);
// The same for a tensor's shape in the matrix's order, and for its axes and its batch.
void check_axes(const Tensor& tensor);
// Of a shape that check_shape accepts.
int64_t element_count(const Shape& shape);
void check_rows_are_backed(int64_t rows, int64_t stored_values);
// Refuses an array whose source has not just the bytes that its dtype and shape need.
void check_array(const Array& array);
// The place and the value are those of an offset or an index in the array of that name.
inline void check_element(const std::string& array, int64_t place, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    bad_file("element ", place, " of ", quote(array), " is ", value, ", but must be from ", least, " to ", most);
  }
}
void require_shape(const Array& array, const Shape& shape);
void require_dtype(const Array& array, std::string_view dtype);
void require_indices(const Array& array, const Shape& shape);

}  // namespace lacuna::io
