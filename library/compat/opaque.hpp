// The API's objects are bytes of the caller's, with no alignment, so our state is copied in and out of them.
// Only a handle owns anything: callers such as PyTorch never destroy some of the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "compat/barrier.hpp"

namespace lacuna::compat {

inline constexpr size_t opaque_bytes = sizeof(hipsparseLtHandle_t);  // of every object, in cuSPARSELt too

// Marks an object as initialised, and as holding a State.
template <class State>
inline constexpr uint64_t tag = 0x6c6163756e610000 + State::kind;

enum Kind : uint8_t { handle_kind, matrix_kind, matmul_kind, selection_kind, plan_kind };

template <class State>
void store(void* object, const State& state, const char* name) {
  static_assert(std::is_trivially_copyable_v<State> && sizeof tag<State> + sizeof state <= opaque_bytes);
  std::memcpy(present(object, name), &tag<State>, sizeof tag<State>);
  std::memcpy(static_cast<std::byte*>(object) + sizeof tag<State>, &state, sizeof state);
}

template <class State>
State load(const void* object, const char* name) {
  if (std::memcmp(present(object, name), &tag<State>, sizeof tag<State>) != 0) {
    fail(LACUNA_INVALID_VALUE, name, " was never initialised, or has been destroyed");
  }
  State state;
  std::memcpy(&state, static_cast<const std::byte*>(object) + sizeof tag<State>, sizeof state);
  return state;
}

// The API destroys through pointers to const.
inline void erase(const void* object, const char* name) {
  std::memset(const_cast<void*>(present(object, name)), 0, sizeof(uint64_t));
}

// An attribute's value within a state.
using Field = std::span<std::byte>;

template <class T>
Field field(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

inline void set_field(Field to, const void* data, size_t bytes) {
  if (bytes != to.size()) fail(LACUNA_INVALID_SIZE, "data has ", bytes, " bytes, but the attribute has ", to.size());
  std::memcpy(to.data(), present(data, "data"), bytes);
}

inline void get_field(Field from, void* data, size_t bytes) {
  if (bytes < from.size()) fail(LACUNA_INVALID_SIZE, "data has ", bytes, " bytes, but the attribute has ", from.size());
  std::memcpy(present(data, "data"), from.data(), from.size());
}

}  // namespace lacuna::compat
