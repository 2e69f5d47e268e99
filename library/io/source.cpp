#include "io/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "io/descriptor.hpp"
#include "io/failure.hpp"

namespace lacuna::io {

void Source::read(int64_t offset, int64_t bytes, void* to) const {
  if (offset < 0 || bytes < 0 || bytes > size - offset) {
    bad_file("it ends after ", size, " bytes, but must have at least ", offset + bytes);
  }
  if (bytes > 0) (*reader)(start + offset, bytes, static_cast<std::byte*>(to));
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

// Read and not mapped: a file that shrinks must be an error and no signal.
Source open_source(const std::string& path) {
  const auto file = std::make_shared<Descriptor>(path, O_RDONLY | O_NONBLOCK, "open it");  // a pipe would block
  struct stat status{};
  if (fstat(file->number(), &status) != 0) fail_to("read it");
  if (!S_ISREG(status.st_mode)) bad_file(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  return make_source(status.st_size,
                     [file](int64_t offset, int64_t bytes, std::byte* to) { file->read(offset, bytes, to); });
}

}  // namespace lacuna::io
