// Text that PowerShell or Notepad has saved as UTF-16.
#pragma once

#include "io/source.hpp"

namespace lacuna::io {

// The same text in UTF-8 if it starts with a byte-order mark of UTF-16, and else the source itself.
Source without_utf16(const Source& source);

}  // namespace lacuna::io
