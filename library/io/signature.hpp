// What a file really is, when it is not what its name says.
#pragma once

#include "io/failure.hpp"
#include "io/source.hpp"

namespace lacuna::io {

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
