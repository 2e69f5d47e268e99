// CSV as we write it, and as a spreadsheet saves it again.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace lacuna::clients::bench {

struct CsvRecord {
  size_t line;
  std::map<std::string, std::string, std::less<>> fields;  // by the names in the header
};

// The header tells whether commas, semicolons or tabs separate the fields. Empty lines are passed over. Throws
// BadSizeFile, whose message starts with the path, for an open quote or a line with another number of fields.
std::vector<CsvRecord> parse_csv(std::string_view text, const std::string& path);

}  // namespace lacuna::clients::bench
