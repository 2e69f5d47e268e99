// The text of a size file, and where each of its lines came from.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lacuna::clients::sizes {

// Takes the first line off the text, and returns it without its end.
std::string_view take_line(std::string_view& text);
std::string_view without_byte_order_mark(std::string_view text);
std::string_view trimmed(std::string_view text, std::string_view margin = " \t");

// Each "include: FILE" line is replaced by that file, from the includer's folder or else from one of the others.
class Source {
 public:
  Source(const std::string& text, const std::string& path, std::vector<std::string> include_folders);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& path() const { return paths_.front(); }
  // The file itself, and then each that it includes.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  // "FILE:LINE", of a line of the text counted from 0.
  [[nodiscard]] std::string place(int line) const;

 private:
  struct Run {
    int first_line;
    size_t file;
    int first_line_in_file;
  };

  void append(const std::string& text, const std::string& path, int depth);
  void include(std::string_view name, const std::string& includer, int depth);

  std::vector<std::string> include_folders_;
  std::vector<std::string> paths_;
  std::vector<Run> runs_;
  std::string text_;
  size_t bytes_ = 0;  // of the files
  int lines_ = 0;
};

}  // namespace lacuna::clients::sizes
