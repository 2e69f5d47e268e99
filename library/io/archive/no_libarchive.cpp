#include "io/archive/members.hpp"
#include "io/failure.hpp"

namespace lacuna::io {

std::vector<Member> unpack_matrices(const Source& /*source*/, Unpacker& /*unpacker*/) {
  fail(LACUNA_NOT_SUPPORTED, "it is a tar or zip archive, and this Lacuna was built without libarchive");
}

}  // namespace lacuna::io
