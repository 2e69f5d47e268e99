// What the tests of bitmaps, quantised matrices and grouped products share.
#pragma once

#include <functional>
#include <vector>

#include "harness.hpp"

namespace lacuna::clients {

inline constexpr std::array compact_types{LACUNA_F16, LACUNA_BF16, LACUNA_F32};

// The case in each format and with each kind of codes. The types, the group sizes, the zero points and the types of the
// scales and offsets take turns, from this turn on.
std::vector<Case> in_every_compact_form(const Case& product, size_t turn = 0);

class CompactTest : public DeviceTest {
 protected:
  // Makes the product as it is chosen, and then by the favourite of each family of kernels, with K whole and split.
  void on_every_family(const std::function<void()>& multiply_and_check);
  void expect_right_on_every_family(const Case& product);

  // Of one item in f16, or of another type.
  Sparse from_values(lacuna_format format, int64_t rows, const Values& values, lacuna_type type = LACUNA_F16);
  // By the reference's reading of the arrays, and by the library's.
  Values decoded(const Sparse& sparse);
  Values expanded(const Sparse& sparse, Order order = Order::row_major);
};

}  // namespace lacuna::clients
