// A file that grows beside its destination, and takes that place only when it is whole.
#pragma once

#include <cstdint>
#include <string>

#include "io/descriptor.hpp"

namespace lacuna::io {

class Temporary : public Descriptor {
 public:
  explicit Temporary(const std::string& destination);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();  // removes the file, unless it was committed

  // Valid as long as the file is.
  [[nodiscard]] Source source(int64_t offset, int64_t bytes) const;
  // Cuts the file to this size first.
  void commit(int64_t bytes);

 private:
  Temporary(std::string destination, std::string path);

  std::string destination_;
  std::string path_;
};

}  // namespace lacuna::io
