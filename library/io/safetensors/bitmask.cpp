#include "io/safetensors/bitmask.hpp"

#include <bit>

#include "formats/formats.hpp"
#include "formats/group.hpp"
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

Tensor import_tensor(const std::string& name, const Array& values, const Array& mask, const Array& shape) {
  Tensor tensor;
  tensor.name = name;
  tensor.format = LACUNA_FORMAT_2_4;
  require_dtype(shape, "I64");
  if (element_count(shape.shape) != 2) bad_file(quote(shape.name), " must hold two extents");
  tensor.shape.resize(2);
  shape.source.read(0, shape.source.size, tensor.shape.data());
  check_shape(tensor.shape);
  const int64_t cols = tensor.cols();
  if (cols % 4 != 0) bad_file("it has ", cols, " columns, but a bitmask needs a multiple of 4");
  require_shape(values, {tensor.rows(), values_per_row(cols)});
  require_shape(mask, {tensor.rows(), position_bytes_per_row(cols)});
  require_dtype(mask, "U8");
  tensor.arrays = {values, {mask.name, mask.dtype, mask.shape, positions_from(mask.source, cols)}};
  tensor.foreign = {values, mask, shape};
  return tensor;
}

}  // namespace

std::vector<Tensor> take_bitmask_tensors(LooseArrays& loose) {
  std::vector<Tensor> tensors;
  for (const auto& entry : loose) {
    if (!entry.first.ends_with(values_suffix)) continue;
    const std::string prefix(entry.first.substr(0, entry.first.size() - values_suffix.size()));
    const auto mask = loose.find(prefix + ".bitmask");
    const auto shape = loose.find(prefix + ".shape");
    // With row offsets it is the same project's unstructured form.
    if (mask == loose.end() || shape == loose.end() || loose.contains(prefix + ".row_offsets")) continue;
    const std::string name = prefix.ends_with(".weight") ? prefix : prefix + ".weight";
    within("tensor " + quote(name),
           [&] { tensors.push_back(import_tensor(name, *entry.second, *mask->second, *shape->second)); });
  }
  for (const Tensor& tensor : tensors) {
    for (const Array& array : tensor.foreign) loose.erase(array.name);
  }
  return tensors;
}

}  // namespace lacuna::io
