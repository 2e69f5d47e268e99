// Bytes that can be read at any offset, by many threads at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/files.hpp"

namespace lacuna::io {

// Large enough that a call costs nothing, and small enough to stay in the cache.
inline constexpr int64_t chunk_bytes = int64_t{1} << 20;

struct Source {
  // The range lies inside the source, and is not empty.
  using Reader = std::function<void(int64_t offset, int64_t bytes, std::byte* to)>;

  int64_t size = 0;
  std::shared_ptr<const Reader> reader;
  int64_t start = 0;

  void read(int64_t offset, int64_t bytes, void* to) const;
  void write(const Descriptor& file, int64_t offset) const;
  [[nodiscard]] std::string text(int64_t offset, int64_t bytes) const;
  [[nodiscard]] std::vector<std::byte> all() const;
  [[nodiscard]] Source part(int64_t offset, int64_t bytes) const { return {bytes, reader, start + offset}; }
};

Source make_source(int64_t size, Source::Reader reader);
Source open_source(const std::string& path);

template <class T>
Source memory_source(std::vector<T> elements) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(elements));
  return make_source(owner->size() * sizeof(T), [owner](int64_t offset, int64_t bytes, std::byte* to) {
    std::memcpy(to, reinterpret_cast<const std::byte*>(owner->data()) + offset, bytes);
  });
}

// Element i is element_at(i). Reads take whole elements.
template <class ElementAt>
Source generated_source(int64_t count, const ElementAt& element_at) {
  constexpr int64_t size = sizeof(element_at(0));
  return make_source(count * size, [element_at](int64_t offset, int64_t bytes, std::byte* to) {
    for (int64_t done = 0; done < bytes; done += size) {
      const auto element = element_at((offset + done) / size);
      std::memcpy(to + done, &element, size);
    }
  });
}

}  // namespace lacuna::io
