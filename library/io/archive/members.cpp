#include "io/archive/members.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <exception>
#include <new>

#include "io/archive/gzip.hpp"
#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/limits.hpp"

namespace lacuna::io {
namespace {

// libarchive gives names in the thread's locale, and loses those that the locale cannot spell.
class Utf8Locale {
 public:
  Utf8Locale() : before_(uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(before_); }

 private:
  static locale_t utf8() {
    static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t before_;
};

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source), buffer_(std::min(int64_t{1} << 16, source.size)) {
    if (!archive_) throw std::bad_alloc();
    archive_read_support_format_tar(archive_.get());
    // Only the directory at a zip archive's end shows that no member is missing.
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_set_seek_callback(archive_.get(), seek);
    if (archive_read_open(archive_.get(), this, nullptr, fetch, nullptr) != ARCHIVE_OK) refuse();
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  // Null after the last.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr) refuse();
    return entry;
  }

  int64_t read(std::byte* to, int64_t bytes) {
    int64_t done = 0;
    for (int64_t run = 1; run != 0 && done < bytes; done += run) {
      run = archive_read_data(archive_.get(), to + done, bytes - done);
      if (run < 0) refuse();
    }
    return done;
  }

 private:
  static la_ssize_t fetch(archive* /*archive*/, void* reader, const void** block) {
    Reader& self = *static_cast<Reader*>(reader);
    const int64_t bytes = std::min(std::ssize(self.buffer_), self.source_.size - self.at_);
    try {
      self.source_.read(self.at_, bytes, self.buffer_.data());
    } catch (...) {
      self.failure_ = std::current_exception();  // it must not pass through C
      return ARCHIVE_FATAL;
    }
    self.at_ += bytes;
    *block = self.buffer_.data();
    return bytes;
  }

  static la_int64_t seek(archive* /*archive*/, void* reader, la_int64_t offset, int whence) {
    Reader& self = *static_cast<Reader*>(reader);
    const int64_t size = self.source_.size;
    const int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self.at_ : size;
    return self.at_ = base + std::clamp<int64_t>(offset, -base, size - base);
  }

  [[noreturn]] void refuse() const {
    if (failure_) std::rethrow_exception(failure_);
    const char* cause = archive_error_string(archive_.get());
    bad_file("the archive is cut short or damaged", cause == nullptr ? "" : ": libarchive says " + quote(cause));
  }

  Utf8Locale locale_;
  Source source_;
  int64_t at_ = 0;
  std::vector<std::byte> buffer_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

bool names_a_matrix(const std::string& path) {
  if (path.substr(path.rfind('/') + 1).starts_with("._")) return false;  // macOS keeps a file's attributes there
  const FileKind kind = kind_of(without_gz(path));
  return kind == FileKind::matrix_market || kind == FileKind::smtx || kind == FileKind::npy;
}

Source unpack(Reader& reader, archive_entry* entry, Unpacker& unpacker) {
  if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
    bad_file("it is a link or a device, and not a regular file");
  }
  if (archive_entry_is_encrypted(entry) != 0) fail(LACUNA_NOT_SUPPORTED, "it is encrypted");
  const Source source = unpacker.read_to_end([&](std::byte* to, int64_t bytes) { return reader.read(to, bytes); });
  return without_gzip(source, unpacker);
}

[[noreturn]] void refuse_other_files(const std::string& first) {
  if (first.empty()) bad_file("it is an empty archive");
  if (first.ends_with("/data.pkl")) bad_file("it is a zip archive that torch.save wrote: save it as safetensors");
  bad_file("it is an archive with no .mtx, .smtx or .npy file, only others such as ", quote(first));
}

}  // namespace

std::vector<Member> unpack_matrices(const Source& source, Unpacker& unpacker) {
  Reader reader(source);
  std::vector<Member> members;
  std::string first_other;
  size_t count = 0;
  while (archive_entry* entry = reader.next()) {
    if (++count > limits::archive_members)
      bad_file("it has more than the limit of ", limits::archive_members, " members");
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    std::string path = archive_entry_pathname(entry);
    if (path.starts_with("./")) path.erase(0, 2);
    if (names_a_matrix(path)) {
      members.push_back({path, within("member " + quote(path), [&] { return unpack(reader, entry, unpacker); })});
    } else if (first_other.empty()) {
      first_other = path;
    }
  }
  if (members.empty()) refuse_other_files(first_other);
  return members;
}

}  // namespace lacuna::io
