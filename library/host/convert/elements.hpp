// Values of any type as their bits, so that one piece of code moves them all, and they survive exactly.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "common/problem.hpp"

namespace lacuna::host {

struct Element {
  uint64_t words[2] = {};
};

class Elements {
 public:
  explicit Elements(lacuna_type type);

  // A view without data holds ones.
  [[nodiscard]] Element load(const View& view, int64_t index) const {
    if (view.data == nullptr) return one_;
    Element value;
    const std::byte* from = view.data + index * bytes_;
    with_size([&]<class Word>(Word word) {
      std::memcpy(&word, from, sizeof word);
      value.words[0] = word;
    });
    if (bytes_ == 16) std::memcpy(&value.words[1], from + 8, 8);
    if (view.conjugate) value.words[bytes_ == 16 ? 1 : 0] ^= uint64_t{1} << 63;
    return value;
  }

  void store(const View& view, int64_t index, const Element& value) const {
    std::byte* to = view.data + index * bytes_;
    with_size([&]<class Word>(Word word) {
      word = static_cast<Word>(value.words[0]);
      std::memcpy(to, &word, sizeof word);
    });
    if (bytes_ == 16) std::memcpy(to + 8, &value.words[1], 8);
  }

  [[nodiscard]] bool is_zero(const Element& value) const {
    return ((value.words[0] | value.words[1]) & magnitude_mask_) == 0;
  }

  [[nodiscard]] std::complex<double> number(Element value) const;
  [[nodiscard]] double magnitude(Element value) const;
  // Rounds to nearest; integers and FP8 saturate.
  [[nodiscard]] Element element(std::complex<double> value) const;

 private:
  // A copy of a constant size is one instruction, and of any other a call.
  template <class Visit>
  void with_size(const Visit& visit) const {
    if (bytes_ == 4) return visit(uint32_t{});
    if (bytes_ == 2) return visit(uint16_t{});
    if (bytes_ == 1) return visit(uint8_t{});
    return visit(uint64_t{});
  }

  lacuna_type type_;
  int bytes_;
  uint64_t magnitude_mask_;
  Element one_;
};

}  // namespace lacuna::host
