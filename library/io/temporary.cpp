#include "io/temporary.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "io/failure.hpp"

namespace lacuna::io {
namespace {

// A rename would replace a symbolic link, and not the file that it names. That file need not exist yet.
std::string behind_links(std::filesystem::path path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 && errno == ELOOP) fail_to("create it");
  std::error_code no_link;
  for (auto target = read_symlink(path, no_link); !no_link; target = read_symlink(path, no_link)) {
    path = path.parent_path() / target;
  }
  return path;
}

// Not mkstemp, whose files only their owner may read.
std::string path_beside(const std::string& destination) {
  struct stat status{};
  if (stat(destination.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) bad_file("it exists, and is not a file");
  uint32_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) fail_to("create it");
  return behind_links(destination) + ".partial-" + std::to_string(unique);
}

// What replaces a file stays private until the commit gives it that file's permissions.
mode_t first_mode(const std::string& destination) { return access(destination.c_str(), F_OK) == 0 ? 0600 : 0666; }

}  // namespace

Temporary::Temporary(const std::string& destination) : Temporary(behind_links(destination), path_beside(destination)) {}

Temporary::Temporary(std::string destination, std::string path)
    : Descriptor(path, O_RDWR | O_CREAT | O_EXCL, "create it", first_mode(destination)),
      destination_(std::move(destination)),
      path_(std::move(path)) {}

Temporary::~Temporary() {
  if (!path_.empty()) unlink(path_.c_str());
}

Source Temporary::source(int64_t offset, int64_t bytes) const {
  return make_source(bytes, [this, offset](int64_t at, int64_t count, std::byte* to) { read(offset + at, count, to); });
}

void Temporary::commit(int64_t bytes) {
  if (struct stat old{}; stat(destination_.c_str(), &old) == 0) {
    // Only root may give a file away. If even the group cannot be kept, another must not get its rights.
    const bool keeps_group = fchown(number(), old.st_uid, old.st_gid) == 0 || fchown(number(), -1, old.st_gid) == 0;
    if (fchmod(number(), old.st_mode & (keeps_group ? 0777 : 0707)) != 0 && errno != EPERM) fail_to("write it");
  }
  if (ftruncate(number(), bytes) != 0 || fsync(number()) != 0) fail_to("write it");
  if (std::rename(path_.c_str(), destination_.c_str()) != 0) fail_to("put it in place");
  path_.clear();
}

}  // namespace lacuna::io
