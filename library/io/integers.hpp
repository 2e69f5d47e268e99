// Offsets or indices from a flat array of I32 or I64, kept as narrow as they are stored.
#pragma once

#include <cstring>
#include <utility>
#include <vector>

#include "io/window.hpp"

namespace lacuna::io {

using Bytes = std::vector<std::byte>;

class Integers {
 public:
  // It starts empty.
  explicit Integers(const Array& array) : source_(array.source), width_(array.dtype->bytes()) {}

  // Appends a range of the array.
  void read(const Range& range) {
    const int64_t start = count();
    resize(start + range.count);
    source_.read(range.first * width_, range.count * width_, bytes_.data() + start * width_);
  }

  [[nodiscard]] int64_t count() const { return std::ssize(bytes_) / width_; }
  void resize(int64_t count) { bytes_.resize(count * width_); }
  [[nodiscard]] int64_t operator[](int64_t i) const { return width_ == 4 ? load<int32_t>(i) : load<int64_t>(i); }
  // The low bytes come first.
  void set(int64_t i, int64_t value) { std::memcpy(&bytes_[i * width_], &value, width_); }
  [[nodiscard]] lacuna_index_type type() const { return width_ == 4 ? LACUNA_INDEX_I32 : LACUNA_INDEX_I64; }
  Bytes release() { return std::move(bytes_); }

 private:
  template <class T>
  [[nodiscard]] int64_t load(int64_t i) const {
    T value;
    std::memcpy(&value, &bytes_[i * sizeof value], sizeof value);
    return value;
  }

  Source source_;
  int64_t width_;
  Bytes bytes_;
};

}  // namespace lacuna::io
