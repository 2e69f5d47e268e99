// A list of entries, seen as CSR.
#pragma once

#include <algorithm>
#include <complex>
#include <memory>
#include <vector>

#include "io/tensor.hpp"

namespace lacuna::io {

// Each entry has a row, a col and a value. They are sorted and have no repeats. dtype is that of the values, or F32.
template <class Entry>
Tensor csr_of_entries(std::vector<Entry> sorted, int64_t rows, int64_t cols, const Dtype& dtype) {
  const auto entries = std::make_shared<std::vector<Entry>>(std::move(sorted));
  const int64_t count = entries->size();
  const auto value_at = [entries](int64_t i) { return (*entries)[i].value; };
  const auto f32_at = [entries](int64_t i) { return static_cast<float>(std::real((*entries)[i].value)); };
  const auto col_at = [entries](int64_t i) { return (*entries)[i].col; };
  // Found when they are read, so that the number of rows alone claims no memory.
  const auto offset_at = [entries](int64_t row) -> int64_t {
    return std::ranges::lower_bound(*entries, row, {}, &Entry::row) - entries->begin();
  };
  const Source values = dtype.is("F32") ? generated_source(count, f32_at) : generated_source(count, value_at);
  return sparse_tensor(lone_tensor_name, LACUNA_FORMAT_CSR, {rows, cols},
                       {{"", &dtype, {count}, values},
                        {"", &dtype_named("I64"), {count}, generated_source(count, col_at)},
                        {"", &dtype_named("I64"), {rows + 1}, generated_source(rows + 1, offset_at)}});
}

}  // namespace lacuna::io
