// What the first bytes of a file say that it is, so that a refusal names the cause.
#pragma once

#include <string_view>

namespace lacuna::clients::sizes {

// These two give a clause such as "it is compressed with xz; unpack it first", or nothing.

// An archive, or a pointer in the file's place.
std::string_view packaging_of(std::string_view start);
// A matrix or a checkpoint where a size file was expected.
std::string_view matrix_content_of(std::string_view start);

// Its name for iconv, or null if the text is not in UTF-16.
const char* utf16_encoding_of(std::string_view start);

}  // namespace lacuna::clients::sizes
