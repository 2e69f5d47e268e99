// Files of the operating system. A message calls the file "it", and the caller puts its path in front.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>

#include "common/error.hpp"

namespace lacuna {

// A system call has just failed to do the action.
struct FileError : Error {
  explicit FileError(const char* action, std::error_code code = {errno, std::generic_category()})
      : Error(LACUNA_BAD_FILE, std::string("cannot ") + action + ": " + code.message()), cause(code) {}

  std::error_code cause;
};

class Descriptor {
 public:
  // The flags and the mode are those of open(), and the action is that of its FileError.
  Descriptor(const std::string& path, int flags, const char* action, unsigned mode = 0);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  void read(int64_t offset, int64_t bytes, void* to) const;
  void write(int64_t offset, int64_t bytes, const void* from) const;

 private:
  int number_;
};

// A file that grows beside its destination, and takes that place only when it is whole.
class AtomicFile : public Descriptor {
 public:
  explicit AtomicFile(const std::string& destination);
  ~AtomicFile();  // removes the file, unless it was committed

  // Cuts the file to this size first.
  void commit(int64_t bytes);

 private:
  AtomicFile(std::string destination, std::string path);

  std::string destination_;
  std::string path_;
};

}  // namespace lacuna
