// Public structs begin with their size, so that a caller may be older or newer than the library.
#pragma once

#include <lacuna/lacuna.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "common/barrier.hpp"

namespace lacuna {

// A struct's size when it was first published. Specialise this when a struct gains a field.
template <class T>
inline constexpr size_t oldest_size = sizeof(T);
template <>
inline constexpr size_t oldest_size<lacuna_sparse_info> = offsetof(lacuna_sparse_info, codes);
template <>
inline constexpr size_t oldest_size<lacuna_epilogue> = offsetof(lacuna_epilogue, residual);

// No struct will grow so large, so such a size was never set.
inline constexpr size_t largest_struct = 4096;

template <class T>
void check_struct_size(size_t size, const char* name) {
  if (size < oldest_size<T> || size > largest_struct) {
    fail(LACUNA_INVALID_SIZE, name, ".size is ", size, ", but the struct has ", sizeof(T),
         " bytes: begin with its initialiser");
  }
}

// A newer caller's fields ask for nothing as long as they are zero.
inline void check_newer_fields(const void* fields, size_t known_size, size_t size, const char* name) {
  for (size_t offset = known_size; offset < size; ++offset) {
    if (static_cast<const uint8_t*>(fields)[offset] != 0) {
      fail(LACUNA_NOT_SUPPORTED, name, " sets a field at byte ", offset, ", which Lacuna ", lacuna_version(),
           " does not know");
    }
  }
}

// Fields that the caller does not know of read as zero.
template <class T>
T read_struct(const T* from, const char* name) {
  const size_t size = required(from, name).size;
  if (size == sizeof(T)) [[likely]] {
    return *from;
  }
  check_struct_size<T>(size, name);
  check_newer_fields(from, sizeof(T), size, name);
  T copy{};
  std::memcpy(&copy, from, std::min(size, sizeof(T)));
  return copy;
}

// Fields that the library does not know of become zero.
template <class T>
void fill_struct(T* to, size_t size, T value, const char* name) {
  required(to, name);
  check_struct_size<T>(size, name);
  value.size = size;
  std::memset(to, 0, size);
  std::memcpy(to, &value, std::min(size, sizeof(T)));
}

template <class T>
void write_struct(T* to, const T& value, const char* name) {
  fill_struct(to, required(to, name).size, value, name);
}

}  // namespace lacuna
