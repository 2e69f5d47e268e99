// Text that comes from a file.
#pragma once

#include <string>
#include <string_view>

namespace lacuna::io {

// For a message: cut short, and with all that is not printable escaped, so that it cannot steer a terminal.
std::string quote(std::string_view text);
// Of ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace lacuna::io
