#include "common/replace_file.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "common/error.hpp"

namespace lacuna {
namespace {

[[noreturn]] void refuse(const std::string& path, int error) {
  fail(LACUNA_BAD_FILE, "cannot write ", path, ": ", std::generic_category().message(error));
}

// The file at the end of a chain of links, which need not exist yet.
std::filesystem::path target_of(const std::string& path) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  for (int links = 0; links <= most_links; ++links) {
    std::error_code is_no_link;
    const std::filesystem::path next = std::filesystem::read_symlink(target, is_no_link);
    if (is_no_link) return target;
    target = target.parent_path() / next;
  }
  refuse(path, ELOOP);
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

// Only root can give a file away, so anyone else becomes its owner, and keeps its group if they are in it.
bool copy_permissions(int file, const struct stat& earlier) {
  [[maybe_unused]] const bool keeps_group =
      fchown(file, earlier.st_uid, earlier.st_gid) == 0 || fchown(file, static_cast<uid_t>(-1), earlier.st_gid) == 0;
  return fchmod(file, earlier.st_mode & ALLPERMS) == 0;
}

}  // namespace

void replace_file(const std::string& path, std::string_view text) {
  struct stat earlier{};
  const bool exists = stat(path.c_str(), &earlier) == 0;
  if (exists && !S_ISREG(earlier.st_mode)) fail(LACUNA_BAD_FILE, "cannot write ", path, ": it is not a regular file");
  if (exists && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) refuse(path, errno);
  const std::string target = target_of(path);
  uint32_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) refuse(path, errno);
  const std::string temporary = target + ".partial-" + std::to_string(unique);

  // Nothing throws while the temporary file exists.
  const int file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
  if (file < 0) refuse(path, errno);
  const bool is_replaced = write_all(file, text) && (!exists || copy_permissions(file, earlier)) && fsync(file) == 0 &&
                           std::rename(temporary.c_str(), target.c_str()) == 0;
  const int error = errno;
  close(file);
  if (is_replaced) return;
  unlink(temporary.c_str());
  refuse(path, error);
}

}  // namespace lacuna
