#include "bench/csv_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {
namespace {

class Scanner {
 public:
  Scanner(std::string_view text, const std::string& path) : rest_(text), path_(&path) {
    const size_t first = text.find_first_of(",;\t");
    if (first != std::string_view::npos) separator_ = text[first];
  }

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] size_t line() const { return line_; }

  std::vector<std::string> next_record() {
    const size_t first_line = line_;
    std::vector<std::string> fields(1);
    bool is_quoted = false;
    while (!rest_.empty()) {
      const char letter = rest_.front();
      rest_.remove_prefix(1);
      const bool ends_line = letter == '\n' || (letter == '\r' && !rest_.starts_with('\n'));
      if (ends_line) ++line_;
      if (letter == '"' && is_quoted && rest_.starts_with('"')) {
        fields.back() += letter;
        rest_.remove_prefix(1);
      } else if (letter == '"') {
        is_quoted = !is_quoted;
      } else if (is_quoted || (letter != separator_ && letter != '\r' && letter != '\n')) {
        fields.back() += letter;
      } else if (letter == separator_) {
        fields.emplace_back();
      } else if (ends_line) {
        break;
      }
    }
    if (is_quoted) throw BadSizeFile(fmt::format("{}:{}: a quote is not closed", *path_, first_line));
    return fields;
  }

 private:
  std::string_view rest_;
  const std::string* path_;
  char separator_ = ',';
  size_t line_ = 1;
};

}  // namespace

std::vector<CsvRecord> parse_csv(std::string_view text, const std::string& path) {
  Scanner scanner(text, path);
  std::vector<std::string> header;
  std::vector<CsvRecord> records;
  while (!scanner.is_at_end()) {
    const size_t line = scanner.line();
    const std::vector<std::string> fields = scanner.next_record();
    // Files that were joined repeat their header.
    if (std::ranges::all_of(fields, &std::string::empty) || fields == header) continue;
    if (header.empty()) {
      header = fields;
      continue;
    }
    if (fields.size() != header.size()) {
      throw BadSizeFile(fmt::format("{}:{}: the line has {} fields, but the header has {}", path, line, fields.size(),
                                    header.size()));
    }
    CsvRecord& record = records.emplace_back(CsvRecord{line, {}});
    for (size_t i = 0; i < header.size(); ++i) record.fields.emplace(header[i], fields[i]);
  }
  return records;
}

}  // namespace lacuna::clients::bench
