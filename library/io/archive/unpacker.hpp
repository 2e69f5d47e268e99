// Holds what is unpacked in memory, up to a limit.
#pragma once

#include <functional>
#include <vector>

#include "io/source.hpp"

namespace lacuna::io {

// All that one of these unpacks counts against one limit, which follows from the size of the file on the disk.
class Unpacker {
 public:
  // Fills a buffer as far as it can, and returns the bytes that it gave.
  using Stream = std::function<int64_t(std::byte* to, int64_t bytes)>;

  explicit Unpacker(int64_t file_bytes);

  Source read_to_end(const Stream& stream);

 private:
  int64_t file_bytes_;
  int64_t unpacked_bytes_ = 0;
  std::vector<std::byte> buffer_;
};

}  // namespace lacuna::io
