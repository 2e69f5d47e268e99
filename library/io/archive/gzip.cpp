// This is left to zlib because libarchive does not compare gzip's checksum, and would pass on damaged numbers.
#include "io/archive/gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "io/failure.hpp"
#include "io/signature.hpp"

namespace lacuna::io {

Source without_gzip(const Source& source, Unpacker& unpacker) {
  if (!is_gzip(source)) return source;
  z_stream stream{};
  constexpr int gzip_wrapper = 16;
  if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  std::vector<Bytef> input(std::min(chunk_bytes, source.size));
  int64_t consumed = 0;
  int status = Z_OK;
  return unpacker.read_to_end([&](std::byte* to, int64_t bytes) {
    stream.next_out = reinterpret_cast<Bytef*>(to);
    stream.avail_out = bytes;
    while (stream.avail_out > 0) {
      if (stream.avail_in == 0) {
        stream.next_in = input.data();
        stream.avail_in = std::min(chunk_bytes, source.size - consumed);
        source.read(consumed, stream.avail_in, input.data());
        consumed += stream.avail_in;
      }
      if (status == Z_STREAM_END) {
        if (stream.avail_in == 0) break;
        if (*stream.next_in == 0) {  // tar pads what it writes to a pipe
          ++stream.next_in;
          --stream.avail_in;
          continue;
        }
        inflateReset(&stream);  // bgzip and cat join several streams
      }
      status = inflate(&stream, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_BUF_ERROR) bad_file("its gzip data is cut short after ", source.size, " bytes");
      if (status != Z_OK && status != Z_STREAM_END) {
        bad_file("its gzip data is damaged: ", stream.msg != nullptr ? stream.msg : zError(status));
      }
    }
    return bytes - stream.avail_out;
  });
}

}  // namespace lacuna::io
