// The files in a tar or zip archive. Their names are only labels, and nothing is written to a disk.
#pragma once

#include <string>
#include <vector>

#include "io/archive/unpacker.hpp"

namespace lacuna::io {

struct Member {
  std::string path;
  Source source;
};

// Those that are named as matrices, in the archive's order and without their own gzip. Refuses an archive with none.
std::vector<Member> unpack_matrices(const Source& source, Unpacker& unpacker);

}  // namespace lacuna::io
