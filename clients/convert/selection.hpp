// Which tensors of a checkpoint are converted. docs/convert.md lists the rules.
#pragma once

#include <lacuna/io.h>

#include <initializer_list>
#include <string>

#include "convert/options.hpp"

namespace lacuna::convert {

// Whatever the case, and with a dot before and after the name, so that a glob can ask for a whole part of it.
bool is_named(const std::string& name, std::initializer_list<const char*> globs);
// For the user's globs.
bool matches(const std::string& glob, const std::string& name);

// Both give null for a tensor that is converted. The first asks only --include and --exclude.
const char* reason_of_globs(const lacuna_tensor_info& tensor, const Options& options);
const char* reason_to_copy(const lacuna_tensor_info& tensor, const Options& options);

}  // namespace lacuna::convert
