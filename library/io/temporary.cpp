#include "io/temporary.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "io/failure.hpp"

namespace lacuna::io {
namespace {

// Not mkstemp, whose files only their owner may read.
std::string path_beside(const std::string& destination) {
  struct stat status{};
  if (stat(destination.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) bad_file("it exists, and is not a file");
  uint32_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) fail_to("create it");
  return destination + ".partial-" + std::to_string(unique);
}

}  // namespace

Temporary::Temporary(const std::string& destination) : Temporary(destination, path_beside(destination)) {}

Temporary::Temporary(std::string destination, std::string path)
    : Descriptor(path, O_RDWR | O_CREAT | O_EXCL, "create it"),
      destination_(std::move(destination)),
      path_(std::move(path)) {}

Temporary::~Temporary() {
  if (!path_.empty()) unlink(path_.c_str());
}

Source Temporary::source(int64_t offset, int64_t bytes) const {
  return make_source(bytes, [this, offset](int64_t at, int64_t count, std::byte* to) { read(offset + at, count, to); });
}

void Temporary::commit(int64_t bytes) {
  if (ftruncate(number(), bytes) != 0 || fsync(number()) != 0) fail_to("write it");
  if (std::rename(path_.c_str(), destination_.c_str()) != 0) fail_to("put it in place");
  path_.clear();
}

}  // namespace lacuna::io
