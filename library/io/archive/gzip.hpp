#pragma once

#include "io/archive/unpacker.hpp"

namespace lacuna::io {

// What the source unpacks to if it starts as gzip does, and else the source itself.
Source without_gzip(const Source& source, Unpacker& unpacker);

}  // namespace lacuna::io
