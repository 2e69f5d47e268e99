#include "io/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "io/failure.hpp"

namespace lacuna::io {
namespace {

template <class Call, class Byte>
void transfer(Call call, int file, int64_t offset, int64_t bytes, Byte* memory, const char* action) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t moved = call(file, memory + done, bytes - done, offset + done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved < 0) fail_to(action);
    if (moved == 0) bad_file("it has become shorter since it was opened");
    done += moved;
  }
}

}  // namespace

Descriptor::Descriptor(const std::string& path, int flags, const char* action, unsigned mode)
    : number_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (number_ < 0) fail_to(action);
}

Descriptor::~Descriptor() { close(number_); }

void Descriptor::read(int64_t offset, int64_t bytes, void* to) const {
  transfer(pread, number_, offset, bytes, static_cast<char*>(to), "read it");
}

void Descriptor::write(int64_t offset, int64_t bytes, const void* from) const {
  transfer(pwrite, number_, offset, bytes, static_cast<const char*>(from), "write it");
}

void Descriptor::write(int64_t offset, const Source& source) const {
  std::vector<std::byte> chunk(std::min(chunk_bytes, source.size));
  for (int64_t done = 0; done < source.size; done += chunk_bytes) {
    const int64_t bytes = std::min(chunk_bytes, source.size - done);
    source.read(done, bytes, chunk.data());
    write(offset + done, bytes, chunk.data());
  }
  // The disk then works while the next tensor is made. A failure shows at the last flush.
  if (source.size >= chunk_bytes) sync_file_range(number_, offset, source.size, SYNC_FILE_RANGE_WRITE);
}

}  // namespace lacuna::io
