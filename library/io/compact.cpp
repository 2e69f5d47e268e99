#include "io/compact.hpp"

#include <cmath>
#include <limits>

#include "formats/formats.hpp"
#include "io/cast.hpp"
#include "io/positions.hpp"

namespace lacuna::io {
namespace {

// How far a code can lie from its zero point.
double largest_step(const Quantization& quantization) {
  if (quantization.codes == LACUNA_CODES_E4M3) return 448;
  const int half = quantization.codes == LACUNA_CODES_I4 ? 8 : 128;
  return quantization.has_zero_points ? 2 * half - 1 : half;
}

Bytes bytes_of_offsets(const std::vector<int64_t>& offsets, lacuna_index_type type) {
  const std::span wide = std::as_bytes(std::span(offsets));
  return cast(dtype_named("I64"), {wide.begin(), wide.end()}, dtype_of_indices(type));
}

}  // namespace

const Dtype& dtype_of_codes(lacuna_codes codes) {
  if (codes == LACUNA_CODES_E4M3) return dtype_named("F8_E4M3");
  return dtype_named(codes == LACUNA_CODES_I4 ? "U8" : "I8");
}

int64_t stored_length(const Quantization& quantization, int64_t cols) {
  return values_per_row(cols) / (quantization.codes == LACUNA_CODES_I4 ? 2 : 1);
}

int64_t group_count(const Quantization& quantization, int64_t cols) {
  return quantization.group_size == 0 ? 1 : ceil_div(cols, quantization.group_size);
}

int64_t first_beyond(const Dtype& dtype, std::span<const std::byte> elements, double limit) {
  const int64_t count = std::ssize(elements) / dtype.bytes();
  for (int64_t i = 0; i < count; ++i) {
    double value = 0;
    dtype.widen(&elements[i * dtype.bytes()], 1, &value);
    if (std::isnan(value) || std::fabs(value) > limit) return i;
  }
  return count;
}

CompactShard::CompactShard(const Tensor& tensor, const Shard& shard) : tensor_(tensor), shard_(shard) {
  if (!tensor.is_compact()) fail(LACUNA_NOT_SUPPORTED, "it is neither quantised nor stored as a bitmap");
  if (tensor.format == LACUNA_FORMAT_BITMAP) bitmap_ = read_bitmap(tensor, shard);
}

lacuna_compact CompactShard::describe(const Dtype& dtype) const {
  if (!has_compact_form(dtype.type)) {
    fail(LACUNA_NOT_SUPPORTED, tensor_.is_quantized() ? "quantised weights" : "a bitmap's values", " cannot be ",
         lacuna_type_name(dtype.type), ": ask for f16, bf16 or f32, or convert it to another format");
  }
  const auto& [rows, cols] = shard_.window;
  lacuna_compact arrays = lacuna_compact_shape(tensor_.format, dtype.type, rows.count, cols.count);
  arrays.batch_count = shard_.items.count;
  arrays.codes = tensor_.quantization.codes;
  arrays.group_size = tensor_.quantization.group_size;
  if (tensor_.is_quantized() && tensor_.scales().dtype != &dtype) arrays.scale_type = LACUNA_F32;
  arrays.entries = bitmap_.offsets.back();
  arrays.offset_type = arrays.entries > INT32_MAX ? LACUNA_INDEX_I64 : LACUNA_INDEX_I32;
  return arrays;
}

CompactBytes CompactShard::read(const lacuna_compact& arrays) && {
  const Quantization& quantization = tensor_.quantization;
  const Dtype& dtype = tensor_.is_quantized() ? *tensor_.values().dtype : dtype_of(arrays.type, "arrays.type");
  CompactBytes bytes;
  if (tensor_.format == LACUNA_FORMAT_BITMAP) {
    bytes.values = read_entries(dtype);
    bytes.pattern = std::move(bitmap_.mask);
    bytes.offsets = bytes_of_offsets(bitmap_.offsets, arrays.offset_type);
  } else {
    const Range& cols = shard_.window.cols;
    const Range stored{stored_length(quantization, cols.first), stored_length(quantization, cols.count)};
    bytes.pattern = read_positions(tensor_, shard_);
    bytes.values = read_rows(tensor_, shard_, tensor_.values(), stored, dtype);
  }
  if (!tensor_.is_quantized()) return bytes;
  Bytes scales = read_groups(tensor_.scales());
  check_scales(scales, arrays.type);
  bytes.scales = cast(*tensor_.scales().dtype, std::move(scales), dtype_of(arrays.scale_type, "arrays.scale_type"));
  if (quantization.has_zero_points) bytes.zero_points = read_groups(tensor_.zero_points());
  return bytes;
}

Bytes CompactShard::read_entries(const Dtype& dtype) const {
  const Array& values = tensor_.values();
  Bytes bytes(bitmap_.offsets.back() * dtype.bytes());
  std::byte* to = bytes.data();
  for (const Range& run : bitmap_.runs) {
    read_window(values, values.shape[0], {{0, 1}, run}, dtype, to);
    to += run.count * dtype.bytes();
  }
  return bytes;
}

Bytes CompactShard::read_groups(const Array& array) const {
  const Quantization& quantization = tensor_.quantization;
  const Range& cols = shard_.window.cols;
  const int64_t first = quantization.group_size == 0 ? 0 : cols.first / quantization.group_size;
  return read_rows(tensor_, shard_, array, {first, group_count(quantization, cols.count)}, *array.dtype);
}

void CompactShard::check_scales(const Bytes& scales, lacuna_type type) const {
  const Dtype& dtype = *tensor_.scales().dtype;
  const int64_t count = std::ssize(scales) / dtype.bytes();
  const auto row_of = [&](int64_t place) {
    return name_of_row(tensor_, shard_, place / group_count(tensor_.quantization, shard_.window.cols.count));
  };
  if (const int64_t bad = first_beyond(dtype, scales, std::numeric_limits<double>::max()); bad < count) {
    bad_file("a scale in ", row_of(bad), " is not finite");
  }
  if (type != LACUNA_F16 || tensor_.quantization.type == LACUNA_F16) return;
  constexpr double largest_f16 = 65504;
  if (const int64_t bad = first_beyond(dtype, scales, largest_f16 / largest_step(tensor_.quantization)); bad < count) {
    fail(LACUNA_INVALID_VALUE, "a scale in ", row_of(bad), " allows weights that f16 cannot hold");
  }
}

}  // namespace lacuna::io
