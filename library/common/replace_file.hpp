#pragma once

#include <string>
#include <string_view>

namespace lacuna {

// Whatever happens meanwhile, a power cut included, path holds the earlier file or the new one, whole. The new one has
// the earlier one's mode, and a symbolic link stays one.
void replace_file(const std::string& path, std::string_view text);

}  // namespace lacuna
