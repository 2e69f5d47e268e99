#include "io/archive/unpacker.hpp"

#include <algorithm>

#include "io/failure.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

constexpr int64_t block_bytes = int64_t{1} << 16;

}  // namespace

Unpacker::Unpacker(int64_t file_bytes) : file_bytes_(file_bytes), buffer_(block_bytes) {}

// The size that an archive states is not trusted, and one growing array would need up to three times the memory.
Source Unpacker::read_to_end(const Stream& stream) {
  const auto blocks = std::make_shared<std::vector<std::vector<std::byte>>>();
  int64_t size = 0;
  for (int64_t bytes = block_bytes; bytes == block_bytes; size += bytes) {
    bytes = stream(buffer_.data(), block_bytes);
    unpacked_bytes_ += bytes;
    if ((unpacked_bytes_ - limits::free_unpacked_bytes) / limits::unpacked_per_byte > file_bytes_) {
      bad_file("the file's ", file_bytes_, " bytes unpack to more than the limit of ",
               limits::free_unpacked_bytes >> 20, " MiB and ", limits::unpacked_per_byte,
               " times its size: if you trust it, unpack it first, or save it without compression");
    }
    blocks->emplace_back(buffer_.begin(), buffer_.begin() + bytes);
  }
  return make_source(size, [blocks](int64_t offset, int64_t bytes, std::byte* to) {
    for (const int64_t end = offset + bytes; offset < end;) {
      const int64_t run = std::min(end - offset, block_bytes - offset % block_bytes);
      to = std::copy_n((*blocks)[offset / block_bytes].data() + offset % block_bytes, run, to);
      offset += run;
    }
  });
}

}  // namespace lacuna::io
