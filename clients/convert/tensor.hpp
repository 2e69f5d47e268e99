// Converts one tensor.
#pragma once

#include <lacuna/io.h>

#include "convert/options.hpp"

namespace lacuna::convert {

struct Files {
  lacuna_handle host;
  lacuna_file input;
  lacuna_writer output;
};

// The type in which a converted tensor is written: 0 if it keeps a dtype that is no lacuna_type.
lacuna_type type_after(const lacuna_tensor_info& tensor, const Options& options);
// Returns the share of the magnitude that is kept.
double convert_tensor(const Files& files, const lacuna_tensor_info& tensor, const Options& options);

}  // namespace lacuna::convert
