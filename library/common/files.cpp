#include "common/files.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <utility>

namespace lacuna {
namespace {

template <class Call, class Byte>
void transfer(Call call, int file, int64_t offset, int64_t bytes, Byte* memory, const char* action) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t moved = call(file, memory + done, bytes - done, offset + done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved < 0) throw FileError(action);
    if (moved == 0) fail(LACUNA_BAD_FILE, "it has become shorter since it was opened");
    done += moved;
  }
}

// A rename would replace a symbolic link, and not the file that it names. That file need not exist yet.
std::string behind_links(std::filesystem::path path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 && errno == ELOOP) throw FileError("create it");
  std::error_code no_link;
  for (auto target = read_symlink(path, no_link); !no_link; target = read_symlink(path, no_link)) {
    path = path.parent_path() / target;
  }
  return path;
}

// mkstemp does not serve here, since only their owner may read its files.
std::string path_beside(const std::string& destination) {
  struct stat status{};
  if (stat(destination.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    fail(LACUNA_BAD_FILE, "it exists, and is not a file");
  uint32_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) throw FileError("create it");
  return behind_links(destination) + ".partial-" + std::to_string(unique);
}

// What replaces a file stays private until the commit gives it that file's permissions.
mode_t first_mode(const std::string& destination) { return access(destination.c_str(), F_OK) == 0 ? 0600 : 0666; }

}  // namespace

Descriptor::Descriptor(const std::string& path, int flags, const char* action, unsigned mode)
    : number_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
  if (number_ < 0) throw FileError(action);
}

Descriptor::~Descriptor() { close(number_); }

void Descriptor::read(int64_t offset, int64_t bytes, void* to) const {
  transfer(pread, number_, offset, bytes, static_cast<char*>(to), "read it");
}

void Descriptor::write(int64_t offset, int64_t bytes, const void* from) const {
  transfer(pwrite, number_, offset, bytes, static_cast<const char*>(from), "write it");
}

AtomicFile::AtomicFile(const std::string& destination)
    : AtomicFile(behind_links(destination), path_beside(destination)) {}

AtomicFile::AtomicFile(std::string destination, std::string path)
    : Descriptor(path, O_RDWR | O_CREAT | O_EXCL, "create it", first_mode(destination)),
      destination_(std::move(destination)),
      path_(std::move(path)) {}

AtomicFile::~AtomicFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void AtomicFile::commit(int64_t bytes) {
  if (struct stat old{}; stat(destination_.c_str(), &old) == 0) {
    // Only root may give a file away. If even the group cannot be kept, another must not get its rights.
    const bool keeps_group = fchown(number(), old.st_uid, old.st_gid) == 0 || fchown(number(), -1, old.st_gid) == 0;
    if (fchmod(number(), old.st_mode & (keeps_group ? 0777 : 0707)) != 0 && errno != EPERM) throw FileError("write it");
  }
  if (ftruncate(number(), bytes) != 0 || fsync(number()) != 0) throw FileError("write it");
  if (std::rename(path_.c_str(), destination_.c_str()) != 0) throw FileError("put it in place");
  path_.clear();
}

}  // namespace lacuna
