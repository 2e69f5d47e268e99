// The words and numbers of a text file, line by line, in a buffer of a fixed size.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/failure.hpp"
#include "io/source.hpp"

namespace lacuna::io {

class Scanner {
 public:
  // Words end at white space, and at the separator.
  explicit Scanner(Source source, char separator = ' ');

  // Goes to the next line that has a word, if there is one; the current line must have no more.
  bool next_line();
  // The same, but past lines that start with '%'.
  bool next_uncommented_line();
  bool at_end_of_line();
  [[nodiscard]] int64_t line() const { return line_; }

  // Each refuses a line that has no more words. A word is valid until the next call.
  std::string_view word(const char* what);
  int64_t integer(const char* what, int64_t least, int64_t most);
  double real(const char* what) { return real_in(word(what), what); }

  // Goes to the end of the line, and gives no more than so many of its bytes. They are valid until the next call.
  std::string_view rest_of_line(size_t most_bytes);
  // The text is a word of the current line.
  [[nodiscard]] double real_in(std::string_view text, const char* what) const;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    bad_file("line ", line_, ": ", parts...);
  }

 private:
  static constexpr int end_of_file = -1;

  int peek() { return at_ < buffer_.size() || refill() ? static_cast<unsigned char>(buffer_[at_]) : end_of_file; }
  [[nodiscard]] bool is_blank(int letter) const {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == separator_;
  }
  bool refill();

  Source source_;
  char separator_;
  int64_t consumed_ = 0;
  std::string buffer_;
  size_t at_ = 0;
  std::string word_;
  int64_t line_ = 1;
  bool started_ = false;
};

}  // namespace lacuna::io
