// A range of a tensor's rows and columns.
#pragma once

#include <lacuna/io.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/structs.hpp"
#include "io/tensor.hpp"

template <>
inline constexpr size_t lacuna::oldest_size<lacuna_shard> = offsetof(lacuna_shard, first_item);

namespace lacuna::io {

struct Range {
  int64_t first = 0;
  int64_t count = 0;

  [[nodiscard]] int64_t end() const { return first + count; }
};

struct Window {
  Range rows;
  Range cols;
};

// The same window in each of some batch items.
struct Shard {
  Range items;
  Window window;
};

// Null is all of the tensor. Refuses a shard that leaves the tensor, or cuts through a unit of its format.
Shard shard_of(const Tensor& tensor, const lacuna_shard* shard);

// Row by row and with no gaps, from an array whose rows have `width` elements.
void read_window(const Array& array, int64_t width, const Window& window, const Dtype& dtype, std::byte* to);
std::vector<std::byte> read_window(const Array& array, int64_t width, const Window& window, const Dtype& dtype);
// The shard's rows of each of its items, from an array that has a row for each of the matrix's.
std::vector<std::byte> read_rows(const Tensor& tensor, const Shard& shard, const Array& array, const Range& cols,
                                 const Dtype& dtype);
// For a message, such as "row 3 of item 1". The line counts the shard's rows, item by item.
std::string name_of_row(const Tensor& tensor, const Shard& shard, int64_t line);

}  // namespace lacuna::io
