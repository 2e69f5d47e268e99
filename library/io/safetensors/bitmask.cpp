#include "io/safetensors/bitmask.hpp"

#include <bit>

#include "formats/formats.hpp"
#include "formats/group.hpp"
#include "io/bitmap.hpp"
#include "io/failure.hpp"

namespace lacuna::io {
namespace {

constexpr std::string_view values_suffix = ".compressed";

// A group's four bits, the first column's lowest, become its two positions.
unsigned positions_of_group(unsigned mask, int64_t row, int64_t first_col, int64_t cols) {
  if (first_col >= cols) return formats::empty_nibble;
  if (std::popcount(mask) != 2) {
    bad_file("its bitmask sets ", std::popcount(mask), " bits in row ", row, ", columns ", first_col, " to ",
             first_col + 3, ", but must set 2");
  }
  return std::countr_zero(mask) | (std::bit_width(mask) - 1) << 2;
}

Source positions_from(const Source& mask, int64_t cols) {
  return make_source(mask.size, [mask, cols](int64_t offset, int64_t bytes, std::byte* to) {
    mask.read(offset, bytes, to);
    for (int64_t i = 0; i < bytes; ++i) {
      const int64_t row = (offset + i) / position_bytes_per_row(cols);
      const int64_t col = (offset + i) % position_bytes_per_row(cols) * 8;
      const auto bits = std::to_integer<unsigned>(to[i]);
      const unsigned low = positions_of_group(bits & 0xf, row, col, cols);
      to[i] = static_cast<std::byte>(low | positions_of_group(bits >> 4, row, col + 4, cols) << 4);
    }
  });
}

// Each segment begins where its row does, plus the bits before it. A load compares that with where the next row begins.
Source offsets_from(const Array& row_offsets, const Array& mask, int64_t entries) {
  const int64_t row_bytes = mask.shape[1];
  const int64_t segments = ceil_div(row_bytes, segment_bytes);
  const int64_t last = mask.shape[0] * segments;
  constexpr int64_t size = sizeof(int64_t);
  return make_source((last + 1) * size, [=](int64_t offset, int64_t bytes, std::byte* to) {
    Bytes bits(std::min(row_bytes, mask.source.size));
    int64_t start = 0;
    for (int64_t i = 0; i < bytes / size; ++i) {
      const int64_t place = offset / size + i;
      if (place == last) {
        start = entries;
      } else if (i == 0 || place % segments == 0) {
        const int64_t row = place / segments;
        Integers stated(row_offsets);
        stated.read({row, 1});
        check_element(row_offsets.name, row, stated[0], 0, entries);
        mask.source.read(row * row_bytes, row_bytes, bits.data());
        start = stated[0] + count_bits(std::span(bits).first(place % segments * segment_bytes));
      } else {
        start += count_bits(std::span(bits).subspan((place % segments - 1) * segment_bytes, segment_bytes));
      }
      std::memcpy(to + i * size, &start, size);
    }
  });
}

// It has no arrays yet.
Tensor tensor_of(const std::string& name, lacuna_format format, const Array& mask, const Array& shape) {
  Tensor tensor;
  tensor.name = name;
  tensor.format = format;
  require_dtype(shape, "I64");
  if (element_count(shape.shape) != 2) bad_file(quote(shape.name), " must hold two extents");
  tensor.shape.resize(2);
  shape.source.read(0, shape.source.size, tensor.shape.data());
  check_shape(tensor.shape);
  require_shape(mask, {tensor.rows(), position_bytes_per_row(tensor.cols())});
  require_dtype(mask, "U8");
  return tensor;
}

Tensor import_2_4(const std::string& name, const Array& values, const Array& mask, const Array& shape) {
  Tensor tensor = tensor_of(name, LACUNA_FORMAT_2_4, mask, shape);
  const int64_t cols = tensor.cols();
  if (cols % 4 != 0) bad_file("it has ", cols, " columns, but a bitmask needs a multiple of 4");
  require_shape(values, {tensor.rows(), values_per_row(cols)});
  tensor.arrays = {values, {mask.name, mask.dtype, mask.shape, positions_from(mask.source, cols)}};
  tensor.foreign = {values, mask, shape};
  return tensor;
}

Tensor import_bitmap(const std::string& name, const Array& values, const Array& mask, const Array& shape,
                     const Array& row_offsets) {
  Tensor tensor = tensor_of(name, LACUNA_FORMAT_BITMAP, mask, shape);
  require_indices(row_offsets, {tensor.rows()});
  const Source offsets = offsets_from(row_offsets, mask, element_count(values.shape));
  const Dtype& wide = dtype_named("I64");
  tensor.arrays = {values, mask, {row_offsets.name, &wide, {offsets.size / wide.bytes()}, offsets}};
  tensor.foreign = {values, mask, shape, row_offsets};
  check_bitmap(tensor);
  return tensor;
}

// The unstructured form also holds tensors that are no matrix, and values that f32 would round.
bool fits_bitmap(const Array& values, const Array& shape) {
  const lacuna_type type = values.dtype->type;
  return element_count(shape.shape) == 2 &&
         (has_compact_form(type) || (type != lacuna_type{} && values.dtype->bits == 8));
}

}  // namespace

std::vector<Tensor> take_bitmask_tensors(LooseArrays& loose) {
  std::vector<Tensor> tensors;
  for (const auto& entry : loose) {
    if (!entry.first.ends_with(values_suffix)) continue;
    const std::string prefix(entry.first.substr(0, entry.first.size() - values_suffix.size()));
    const auto mask = loose.find(prefix + ".bitmask");
    const auto shape = loose.find(prefix + ".shape");
    const auto row_offsets = loose.find(prefix + ".row_offsets");
    const bool is_2_4 = row_offsets == loose.end();
    const Array& values = *entry.second;
    if (mask == loose.end() || shape == loose.end() || (!is_2_4 && !fits_bitmap(values, *shape->second))) continue;
    const std::string name = prefix.ends_with(".weight") ? prefix : prefix + ".weight";
    within("tensor " + quote(name), [&] {
      tensors.push_back(is_2_4 ? import_2_4(name, values, *mask->second, *shape->second)
                               : import_bitmap(name, values, *mask->second, *shape->second, *row_offsets->second));
    });
  }
  for (const Tensor& tensor : tensors) {
    for (const Array& array : tensor.foreign) loose.erase(array.name);
  }
  return tensors;
}

}  // namespace lacuna::io
