#include "bench/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <tuple>

namespace lacuna::clients::bench {
namespace {

namespace fs = std::filesystem;

// /dev/stdout may lead to a plain file, whose position must then be shared with the table.
int standard_stream_on(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status{};
    if (fstat(stream, &status) == 0 && status.st_dev == file.st_dev && status.st_ino == file.st_ino) return stream;
  }
  return -1;
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0) return false;
    text.remove_prefix(written);
  }
  return true;
}

// A full disk takes a part of the text, which is then cut off again.
bool write_at_end(int descriptor, off_t size, std::string_view text) {
  if (lseek(descriptor, size, SEEK_SET) == size && write_all(descriptor, text)) return true;
  const int error = errno;
  std::ignore = ftruncate(descriptor, size);
  errno = error;
  return false;
}

// The part that needs new room is written first, so that a full disk shows before any old byte has changed.
bool overwrite(int descriptor, off_t size, std::string_view text) {
  if (std::ssize(text) > size && !write_at_end(descriptor, size, text.substr(size))) return false;
  return lseek(descriptor, 0, SEEK_SET) == 0 && write_all(descriptor, text.substr(0, size)) &&
         ftruncate(descriptor, std::ssize(text)) == 0;
}

}  // namespace

fs::path resolved(const fs::path& name) {
  // weakly_canonical stops at a link whose target is missing, and throws for a cycle of links.
  const fs::path path = fs::weakly_canonical(fs::absolute(name));
  return fs::is_symlink(path) && !fs::exists(path) ? resolved(path.parent_path() / fs::read_symlink(path)) : path;
}

OutputFile::OutputFile(const std::string& name) : name_(name) {
  struct stat status{};
  const bool exists = stat(name.c_str(), &status) == 0;
  const int standard = exists ? standard_stream_on(status) : -1;
  is_stream_ = exists && (standard >= 0 || !S_ISREG(status.st_mode));
  if (standard >= 0) {
    descriptor_ = dup(standard);
  } else if (!exists) {
    made_ = resolved(name);
    descriptor_ = open(made_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } else if (is_stream_ || status.st_size == 0) {
    descriptor_ = open(name.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    require(access(name.c_str(), W_OK) == 0);
    open_draft(status.st_mode, status.st_uid, status.st_gid);
  }
  require(descriptor_ >= 0);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (size_ == 0 && !made_.empty()) unlink(made_.c_str());
}

void OutputFile::require(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
}

// It keeps the extension, so that a browser or a spreadsheet opens it.
void OutputFile::open_draft(mode_t mode, uid_t owner, gid_t group) {
  earlier_ = resolved(name_);
  const std::string extension = earlier_.extension().string();
  std::string path = (earlier_.parent_path() / earlier_.stem()).string() + ".partial-XXXXXX" + extension;
  descriptor_ = mkostemps(path.data(), static_cast<int>(extension.size()), O_CLOEXEC);
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make a draft beside " + name_);
  made_ = path;
  // Only root may give a file away, and some file systems have no modes.
  std::ignore = fchown(descriptor_, geteuid() == 0 ? owner : geteuid(), group);
  fchmod(descriptor_, mode & ALLPERMS);
}

void OutputFile::append(std::string_view text) {
  require(is_stream_ ? write_all(descriptor_, text) : write_at_end(descriptor_, size_, text));
  size_ += std::ssize(text);
}

void OutputFile::replace(std::string_view text) {
  require(is_stream_ ? write_all(descriptor_, text) : overwrite(descriptor_, size_, text));
  size_ = std::ssize(text);
}

void OutputFile::commit() {
  if (is_stream_) return;
  require(fsync(descriptor_) == 0);  // a network's disk may be found full only now
  if (earlier_.empty()) return;
  // Renaming would part a file from its other hard links, and cannot replace one that is mounted into a container.
  const bool has_links = fs::exists(earlier_) && fs::hard_link_count(earlier_) > 1;
  if (has_links || std::rename(made_.c_str(), earlier_.c_str()) != 0) {
    copy_over_earlier();
    unlink(made_.c_str());
  }
  earlier_.clear();
  made_.clear();
}

void OutputFile::copy_over_earlier() const {
  std::string text(size_, '\0');
  require(pread(descriptor_, text.data(), text.size(), 0) == size_);
  const int earlier = open(earlier_.c_str(), O_WRONLY | O_CLOEXEC);
  require(earlier >= 0);
  const bool copied = overwrite(earlier, lseek(earlier, 0, SEEK_END), text) && fsync(earlier) == 0;
  require(close(earlier) == 0 && copied);
}

}  // namespace lacuna::clients::bench
