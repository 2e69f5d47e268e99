#include "io/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "io/failure.hpp"

namespace lacuna::io {

void Source::read(int64_t offset, int64_t bytes, void* to) const {
  if (offset < 0 || bytes < 0 || bytes > size - offset) {
    bad_file("it ends after ", size, " bytes, but must have at least ", offset + bytes);
  }
  if (bytes > 0) (*reader)(start + offset, bytes, static_cast<std::byte*>(to));
}

void Source::write(const Descriptor& file, int64_t offset) const {
  std::vector<std::byte> chunk(std::min(chunk_bytes, size));
  for (int64_t done = 0; done < size; done += chunk_bytes) {
    const int64_t bytes = std::min(chunk_bytes, size - done);
    read(done, bytes, chunk.data());
    file.write(offset + done, bytes, chunk.data());
  }
  // The disk then works while the next tensor is made. A failure shows at the last flush.
  if (size >= chunk_bytes) sync_file_range(file.number(), offset, size, SYNC_FILE_RANGE_WRITE);
}

std::string Source::text(int64_t offset, int64_t bytes) const {
  std::string letters(bytes, '\0');
  read(offset, bytes, letters.data());
  return letters;
}

std::vector<std::byte> Source::all() const {
  std::vector<std::byte> bytes(size);
  read(0, size, bytes.data());
  return bytes;
}

Source make_source(int64_t size, Source::Reader reader) {
  return {.size = size, .reader = std::make_shared<Source::Reader>(std::move(reader))};
}

// The file is read and not mapped, since one that shrinks must give an error and no signal.
Source open_source(const std::string& path) {
  const auto file = std::make_shared<Descriptor>(path, O_RDONLY | O_NONBLOCK, "open it");  // a pipe would block
  struct stat status{};
  if (fstat(file->number(), &status) != 0) throw FileError("read it");
  if (!S_ISREG(status.st_mode)) bad_file(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  return make_source(status.st_size,
                     [file](int64_t offset, int64_t bytes, std::byte* to) { file->read(offset, bytes, to); });
}

}  // namespace lacuna::io
