// The element types of files, which are more than the library computes with.
#pragma once

#include <lacuna/lacuna.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace lacuna::io {

struct Dtype {
  const char* name;      // safetensors', but for C128, which it lacks
  std::string_view npy;  // NumPy's kind and size; empty if it has none
  int bits;
  lacuna_type type;  // 0 if there is none
  // A complex element gives two doubles. Null where the elements can only be copied.
  void (*widen)(const std::byte* elements, int64_t count, double* parts);

  [[nodiscard]] int64_t bytes() const { return bits / 8; }
  [[nodiscard]] int parts() const { return name[0] == 'C' ? 2 : 1; }
  [[nodiscard]] bool is_integer() const { return name[0] == 'I' || name[0] == 'U' || is("BOOL"); }
  [[nodiscard]] bool is(std::string_view other) const { return other == name; }
};

inline bool fits_f64(uint64_t integer) {
  return std::countl_zero(integer) + std::countr_zero(integer) >= 64 - std::numeric_limits<double>::digits;
}

inline bool fits_f64(int64_t integer) {
  const auto bits = static_cast<uint64_t>(integer);
  return fits_f64(integer < 0 ? -bits : bits);
}

// Null for a code that is not known.
const Dtype* find_npy_dtype(std::string_view code);

const Dtype& dtype_named(std::string_view name);
// Refuses a value that is no lacuna_type, as the argument that is named.
const Dtype& dtype_of(lacuna_type type, const char* argument);
inline const Dtype& dtype_of_indices(lacuna_index_type type) {
  return dtype_named(type == LACUNA_INDEX_I32 ? "I32" : "I64");
}
// Refuses a dtype whose elements can only be copied.
void require_numbers(const Dtype& dtype);

}  // namespace lacuna::io
