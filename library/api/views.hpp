// Checks of the caller's dense views, and of the fields that other arguments share with them.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>

#include "common/problem.hpp"
#include "formats/job.hpp"

namespace lacuna {

enum class Access : uint8_t { read, write };

constexpr bool is_type(lacuna_type type) { return type >= LACUNA_F16 && type <= LACUNA_COMPLEX_F64; }
constexpr int alignment_of(lacuna_type type) { return is_complex(type) ? size_of(type) / 2 : size_of(type); }
void check_type(lacuna_type type, const char* name);
void check_input_type(lacuna_type type, const char* name);
void check_count(int64_t count, const char* name, const char* field);
void check_reserved(int32_t reserved, const char* name);
void check_aligned(const void* data, int alignment, const char* name);
// Adds a times b to sum, and says whether that is still a count.
bool accumulate(int64_t& sum, int64_t a, int64_t b);
void check_extents(const Dimensions& extents, const char* name);

// A view whose type, sizes and strides are sound. Its pointer is checked only once it is known to be needed.
struct Operand {
  const char* name;
  Dimensions extents;
  View view;

  void check_pointer() const;
};

Operand check_view(const lacuna_dense& dense, const char* name, Access access);
Operand read_view(const lacuna_dense* dense, const char* name, Access access);

}  // namespace lacuna
