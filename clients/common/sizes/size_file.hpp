// Size files: every kind that we read becomes one list of cases.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "common/case.hpp"

namespace lacuna::clients {

// Its message starts with "FILE:LINE: " wherever a line is to blame.
class BadSizeFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct SizeFile {
  std::vector<Case> cases;
  std::vector<std::string> warnings;
};

// The content tells the kind. Throws BadSizeFile.
SizeFile read_size_file(const std::string& path);
SizeFile parse_size_file(const std::string& text, const std::string& path);

// The type of D where none is asked for: one that the peers offer too.
lacuna_type default_output_type(lacuna_type input);

}  // namespace lacuna::clients
