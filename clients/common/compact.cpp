#include "common/compact.hpp"

#include <algorithm>
#include <cstring>

#include "common/matrix.hpp"
#include "common/parallel.hpp"

namespace lacuna::clients {
namespace {

struct Extent {
  int64_t count;
  int64_t element_bytes;
};

// In the order of bytes_of.
std::array<Extent, 5> extents_of(const lacuna_compact& arrays, bool has_zero_points) {
  const int64_t rows = arrays.batch_count * arrays.rows;
  const bool is_bitmap = arrays.format == LACUNA_FORMAT_BITMAP;
  const bool has_codes = arrays.codes != LACUNA_CODES_NONE;
  const int64_t values = is_bitmap ? arrays.entries : rows * 2 * pieces(arrays.cols, 4);
  const int64_t groups = has_codes ? rows * scale_groups(arrays) : 0;
  return {{{arrays.codes == LACUNA_CODES_I4 ? values / 2 : values, has_codes ? 1 : element_bytes(arrays.type)},
           {rows * pieces(arrays.cols, 8), 1},
           {is_bitmap ? (rows * segments(arrays)) + 1 : 0, element_bytes(carrier_of(arrays.offset_type))},
           {groups, element_bytes(arrays.scale_type)},
           {has_zero_points ? groups : 0, 1}}};
}

CompactArrays allocated(Device& device, Buffer (Device::*allocate)(int64_t), const lacuna_compact& shape,
                        bool has_zero_points, int64_t misalignment) {
  CompactArrays made{shape, {}};
  std::vector<void*> starts;
  for (const auto [count, size] : extents_of(shape, has_zero_points)) {
    if (count > 0) made.memory.push_back((device.*allocate)((misalignment + count) * size));
    starts.push_back(count > 0 ? made.memory.back().get() + (misalignment * size) : nullptr);
  }
  made.arrays.values = starts[0];
  made.arrays.pattern = static_cast<const uint8_t*>(starts[1]);
  made.arrays.offsets = starts[2];
  made.arrays.scales = starts[3];
  made.arrays.zero_points = static_cast<const int8_t*>(starts[4]);
  return made;
}

CompactArrays copied(Device& device, Buffer (Device::*allocate)(int64_t), const lacuna_compact& arrays,
                     int64_t misalignment) {
  CompactArrays copy = allocated(device, allocate, arrays, arrays.zero_points != nullptr, misalignment);
  const auto from = bytes_of(arrays);
  const auto to = bytes_of(copy.arrays);
  for (size_t i = 0; i < from.size(); ++i) device.copy(to[i].data(), from[i].data(), from[i].size());
  return copy;
}

int signed_nibble(int bits) { return ((bits & 15) ^ 8) - 8; }

double code_at(const lacuna_compact& arrays, int64_t place) {
  const auto* const bytes = static_cast<const uint8_t*>(arrays.values);
  if (arrays.codes == LACUNA_CODES_I4) return signed_nibble(bytes[place / 2] >> (4 * (place % 2)));
  return load(arrays.codes == LACUNA_CODES_I8 ? LACUNA_I8 : LACUNA_F8_E4M3, bytes + place).real();
}

// Calls visit(col, place) for each value that a row stores. Rows are counted over all items.
template <class Visit>
void for_each_stored(const lacuna_compact& arrays, int64_t row, const Visit& visit) {
  const uint8_t* const pattern = arrays.pattern + (row * pieces(arrays.cols, 8));
  if (arrays.format == LACUNA_FORMAT_2_4) {
    const int64_t width = 2 * pieces(arrays.cols, 4);
    for (int64_t i = 0; i < width; ++i) {
      const int64_t col = (i / 2 * 4) + ((pattern[i / 4] >> (2 * (i % 4))) & 3);
      if (col < arrays.cols) visit(col, (row * width) + i);
    }
    return;
  }
  for (int64_t segment = 0; segment < segments(arrays); ++segment) {
    int64_t place = load_index(arrays.offset_type, arrays.offsets, (row * segments(arrays)) + segment);
    const int64_t end = std::min(arrays.cols, (segment + 1) * LACUNA_BITMAP_SEGMENT);
    for (int64_t col = segment * LACUNA_BITMAP_SEGMENT; col < end; ++col) {
      if (((pattern[col / 8] >> (col % 8)) & 1) != 0) visit(col, place++);
    }
  }
}

}  // namespace

int64_t scale_groups(const lacuna_compact& arrays) {
  return arrays.group_size == 0 ? 1 : pieces(arrays.cols, arrays.group_size);
}

int64_t segments(const lacuna_compact& arrays) { return pieces(arrays.cols, LACUNA_BITMAP_SEGMENT); }

std::array<std::span<std::byte>, 5> bytes_of(const lacuna_compact& arrays) {
  const std::array<const void*, 5> starts{arrays.values, arrays.pattern, arrays.offsets, arrays.scales,
                                          arrays.zero_points};
  const std::array<Extent, 5> extents = extents_of(arrays, arrays.zero_points != nullptr);
  std::array<std::span<std::byte>, 5> bytes;
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = {static_cast<std::byte*>(const_cast<void*>(starts[i])),
                static_cast<size_t>(extents[i].count * extents[i].element_bytes)};
  }
  return bytes;
}

CompactArrays host_arrays(Device& device, const lacuna_compact& shape, bool has_zero_points, int64_t misalignment) {
  return allocated(device, &Device::allocate_on_host, shape, has_zero_points, misalignment);
}

CompactArrays copy_to_device(Device& device, const lacuna_compact& arrays, int64_t misalignment) {
  return copied(device, &Device::allocate, arrays, misalignment);
}

CompactArrays copy_to_host(Device& device, const lacuna_compact& arrays) {
  return copied(device, &Device::allocate_on_host, arrays, 0);
}

Sparse quantized(const Device& device, const Sparse& sparse, const Quantization& quantization) {
  lacuna_quantization choices = lacuna_default_quantization(quantization.codes);
  choices.group_size = quantization.group_size;
  choices.zero_points = quantization.zero_points ? 1 : 0;
  return sparse.quantized(device, choices);
}

Scaling scaling_of(const lacuna_compact& arrays, int64_t group) {
  const auto* const scale = static_cast<const std::byte*>(arrays.scales) + (group * element_bytes(arrays.scale_type));
  const int zero_point =
      arrays.zero_points != nullptr ? static_cast<int>(load(LACUNA_I8, arrays.zero_points + group).real()) : 0;
  return {load(arrays.scale_type, scale).real(),
          arrays.codes == LACUNA_CODES_I4 ? signed_nibble(zero_point) : zero_point};
}

void decode(const lacuna_compact& arrays, const lacuna_dense& dense) {
  const int64_t rows = arrays.batch_count * arrays.rows;
  const int64_t size = element_bytes(arrays.type);
  parallel_for(rows, 8 * rows * arrays.cols, [&](int64_t row) {
    std::byte* const first = address(dense, row / arrays.rows, row % arrays.rows, 0);
    const auto element = [&](int64_t col) { return first + (col * dense.col_stride * size); };
    for (int64_t col = 0; col < arrays.cols; ++col) std::memset(element(col), 0, size);
    for_each_stored(arrays, row, [&](int64_t col, int64_t place) {
      if (arrays.codes == LACUNA_CODES_NONE) {
        std::memcpy(element(col), static_cast<const std::byte*>(arrays.values) + (place * size), size);
        return;
      }
      const int64_t group = (row * scale_groups(arrays)) + (arrays.group_size == 0 ? 0 : col / arrays.group_size);
      const auto [scale, zero_point] = scaling_of(arrays, group);
      store(arrays.type, element(col), round_to(LACUNA_F32, (code_at(arrays, place) - zero_point) * scale));
    });
  });
}

}  // namespace lacuna::clients
