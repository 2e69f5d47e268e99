#include "io/tensor.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "io/failure.hpp"
#include "io/limits.hpp"

namespace lacuna::io {

int64_t Tensor::cols() const {
  int64_t cols = 1;
  for (size_t place = batch_rank + 1; place < shape.size(); ++place) cols *= extent(place);
  return cols;
}

const Dtype& Tensor::dtype() const { return is_quantized() ? dtype_of(quantization.type, "type") : *values().dtype; }

Shape Tensor::batched(Shape item) const {
  if (batch_rank != 0) item.insert(item.begin(), batch_count());
  return item;
}

int64_t Tensor::stored_bytes() const {
  int64_t bytes = 0;
  for (const Array& array : stored_arrays()) bytes += array.source.size;
  return bytes;
}

Tensor dense_tensor(Array array) {
  Tensor tensor;
  tensor.name = array.name;
  tensor.shape = array.shape;
  tensor.arrays.push_back(std::move(array));
  return tensor;
}

Tensor sparse_tensor(const std::string& name, lacuna_format format, Shape shape, std::vector<Array> arrays,
                     const Quantization& quantization) {
  Tensor tensor;
  tensor.name = name;
  tensor.format = format;
  tensor.shape = std::move(shape);
  tensor.quantization = quantization;
  tensor.arrays = std::move(arrays);
  auto array = tensor.arrays.begin();
  for (const std::string& suffix : array_suffixes(format, quantization)) array++->name = name + suffix;
  return tensor;
}

std::vector<std::string> array_suffixes(lacuna_format format, const Quantization& quantization) {
  const bool is_bitmap = format == LACUNA_FORMAT_BITMAP;
  std::vector<std::string> suffixes{".values", is_bitmap ? ".mask" : ".indices"};
  if (format == LACUNA_FORMAT_2_4) suffixes.back() = ".positions";
  if (format == LACUNA_FORMAT_CSR || is_bitmap) suffixes.emplace_back(".offsets");
  if (quantization.codes != LACUNA_CODES_NONE) suffixes.emplace_back(".scales");
  if (quantization.has_zero_points) suffixes.emplace_back(".zero_points");
  return suffixes;
}

std::string shape_text(const Shape& shape) {
  std::string text = "[";
  for (const int64_t extent : shape) text.append(text.size() == 1 ? "" : ",").append(std::to_string(extent));
  return text + "]";
}

void check_shape(const Shape& shape) {
  if (shape.size() > limits::rank) bad_file("the shape has ", shape.size(), " axes, but the limit is ", limits::rank);
  int64_t cols = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) bad_file("the shape ", shape_text(shape), " has a negative extent");
    if (shape[axis] > limits::extent / cols) {
      bad_file("the shape ", shape_text(shape), " is past the limit of ", limits::extent, " rows or columns");
    }
    if (axis > 0) cols *= std::max<int64_t>(shape[axis], 1);
  }
}

void check_axes(const Tensor& tensor) {
  check_shape(tensor.shape);
  Shape ordered(tensor.shape.size());
  std::iota(ordered.begin(), ordered.end(), 0);
  if (!tensor.axes.empty() && !std::ranges::is_permutation(tensor.axes, ordered)) {
    bad_file("the axes ", shape_text({tensor.axes.begin(), tensor.axes.end()}), " must name each axis of the shape ",
             shape_text(tensor.shape), " once");
  }
  for (int64_t& place : ordered) place = tensor.extent(place);
  check_shape(ordered);
  if (tensor.batch_rank == 0) return;
  if (tensor.batch_rank > 1) bad_file("the batch has ", tensor.batch_rank, " axes, but the limit is 1");
  if (ordered.size() < 2 || ordered[0] == 0) bad_file("the shape ", shape_text(tensor.shape), " holds no batch");
  if (ordered[1] > limits::extent / ordered[0]) {
    bad_file("the batch has more than the limit of ", limits::extent, " rows in all");
  }
}

int64_t element_count(const Shape& shape) {
  constexpr double most = 0x1p55;  // the bits of so many of the widest elements still fit int64_t
  if (std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies()) > most) {
    bad_file("the shape ", shape_text(shape), " has more elements than a file can hold");
  }
  return static_cast<int64_t>(std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies()));
}

void check_rows_are_backed(int64_t rows, int64_t stored_values) {
  if ((rows - limits::free_rows + limits::rows_per_value - 1) / limits::rows_per_value > stored_values) {
    bad_file("it has ", rows, " rows for ", stored_values, " stored values, but the limit is ", limits::free_rows,
             " rows and ", limits::rows_per_value, " more for each value");
  }
}

void check_array(const Array& array) {
  check_shape(array.shape);
  const int64_t count = element_count(array.shape);
  const int64_t bits = count * array.dtype->bits;
  if (bits % 8 != 0) bad_file(count, " elements of ", array.dtype->name, " do not fill whole bytes");
  if (bits / 8 != array.source.size) {
    bad_file(array.dtype->name, " of the shape ", shape_text(array.shape), " takes ", bits / 8,
             " bytes, but the data has ", array.source.size);
  }
  if (!array.shape.empty()) check_rows_are_backed(array.shape[0], count);
}

void require_shape(const Array& array, const Shape& shape) {
  if (array.shape != shape) {
    bad_file(quote(array.name), " has the shape ", shape_text(array.shape), ", but must have ", shape_text(shape));
  }
}

void require_dtype(const Array& array, std::string_view dtype) {
  if (!array.dtype->is(dtype)) bad_file(quote(array.name), " is ", array.dtype->name, ", but must be ", dtype);
}

void require_indices(const Array& array, const Shape& shape) {
  require_shape(array, shape);
  if (!array.dtype->is("I32")) require_dtype(array, "I64");
}

}  // namespace lacuna::io
