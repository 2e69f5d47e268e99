// What a file is, by its first bytes.
#pragma once

#include "io/failure.hpp"
#include "io/kinds.hpp"
#include "io/source.hpp"

namespace lacuna::io {

bool is_gzip(const Source& source);
// The kind that the first bytes tell, and else that of the name without any ".gz".
FileKind kind_of(const Source& source, const std::string& path);

// Refuses a file whose first bytes are those of a known stand-in or wrapping, such as a Git LFS pointer.
void refuse_known_signature(const Source& source);

// The signatures are asked only after a failure, since a good safetensors file can start like gzip.
template <class Read>
auto read_or_identify(const Source& source, const Read& read) {
  try {
    return read(source);
  } catch (const Error&) {
    refuse_known_signature(source);
    throw;
  }
}

}  // namespace lacuna::io
