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

// LACUNA_F8_E4M3 may be written f8_e4m3, though its name is e4m3.
std::string without_f8_prefix(const std::string& type_name);

// The type of D where none is asked for: one that the peers offer too.
lacuna_type default_output_type(lacuna_type input);

}  // namespace lacuna::clients
