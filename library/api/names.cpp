// What statuses, types and this version are called.
#include <lacuna/lacuna.h>

#include <array>
#include <cstddef>

#include "api/views.hpp"
#include "common/problem.hpp"

#define LACUNA_QUOTE(text) #text
#define LACUNA_DOTTED(major, minor, patch) LACUNA_QUOTE(major) "." LACUNA_QUOTE(minor) "." LACUNA_QUOTE(patch)

const char* lacuna_version() { return LACUNA_DOTTED(LACUNA_VERSION_MAJOR, LACUNA_VERSION_MINOR, LACUNA_VERSION_PATCH); }

const char* lacuna_status_name(lacuna_status status) {
  static constexpr std::array names = {"LACUNA_SUCCESS",       "LACUNA_INVALID_POINTER", "LACUNA_INVALID_SIZE",
                                       "LACUNA_INVALID_VALUE", "LACUNA_NOT_SUPPORTED",   "LACUNA_NOT_2_4",
                                       "LACUNA_OUT_OF_MEMORY", "LACUNA_DEVICE_ERROR",    "LACUNA_BAD_FILE",
                                       "LACUNA_INTERNAL_ERROR"};
  const auto index = static_cast<size_t>(status);
  return index < names.size() ? names[index] : "unknown status";
}

const char* lacuna_type_name(lacuna_type type) {
  static constexpr std::array names = {"f16",  "bf16", "f32",       "f64",       "i8",  "i32",
                                       "e4m3", "e5m2", "e4m3_fnuz", "e5m2_fnuz", "c32", "c64"};
  return lacuna::is_type(type) ? names[type - LACUNA_F16] : nullptr;
}

size_t lacuna_type_size(lacuna_type type) { return lacuna::is_type(type) ? lacuna::size_of(type) : 0; }
