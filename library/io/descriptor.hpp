// An open file of the operating system.
#pragma once

#include <cstdint>
#include <string>

#include "io/source.hpp"

namespace lacuna::io {

class Descriptor {
 public:
  // flags and mode are those of open(); action is what a failure says that it cannot do.
  Descriptor(const std::string& path, int flags, const char* action, unsigned mode = 0);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  void read(int64_t offset, int64_t bytes, void* to) const;
  void write(int64_t offset, int64_t bytes, const void* from) const;
  void write(int64_t offset, const Source& source) const;

 private:
  int number_;
};

}  // namespace lacuna::io
