#include "io/scanner.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/limits.hpp"

namespace lacuna::io {
namespace {

// Gives invalid_argument unless all of the word is the number.
template <class Number>
std::errc parse(std::string_view word, Number& number) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return end == word.data() + word.size() ? error : std::errc::invalid_argument;
}

}  // namespace

Scanner::Scanner(Source source, char separator) : source_(std::move(source)), separator_(separator) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (refill() && buffer_.starts_with(byte_order_mark)) at_ = byte_order_mark.size();
}

bool Scanner::refill() {
  buffer_.resize(std::min(chunk_bytes, source_.size - consumed_));
  source_.read(consumed_, buffer_.size(), buffer_.data());
  consumed_ += buffer_.size();
  at_ = 0;
  return !buffer_.empty();
}

bool Scanner::at_end_of_line() {
  while (is_blank(peek())) ++at_;
  return peek() == '\n' || peek() == end_of_file;
}

bool Scanner::next_line() {
  if (std::exchange(started_, true) && !at_end_of_line()) {
    refuse(quote(word("")), " is more than the line should hold");
  }
  // At the end, the line stays the last one that had a word.
  for (int64_t line = line_; true; ++line, ++at_) {
    if (!at_end_of_line()) {
      line_ = line;
      return true;
    }
    if (peek() == end_of_file) return false;
  }
}

bool Scanner::next_uncommented_line() {
  while (next_line()) {
    if (peek() != '%') return true;
    rest_of_line(0);
  }
  return false;
}

std::string_view Scanner::word(const char* what) {
  if (at_end_of_line()) refuse(what, " is missing");
  word_.clear();
  for (int letter = peek(); letter != '\n' && letter != end_of_file && !is_blank(letter); letter = peek()) {
    if (word_.size() == limits::word_bytes) {
      refuse(quote(word_.substr(0, 16)), " starts a word of more than the limit of ", limits::word_bytes, " bytes");
    }
    word_ += static_cast<char>(letter);
    ++at_;
  }
  return word_;
}

int64_t Scanner::integer(const char* what, int64_t least, int64_t most) {
  const std::string_view text = word(what);
  int64_t number = 0;
  const std::errc error = parse(text, number);
  if (error == std::errc::invalid_argument) refuse(what, " is ", quote(text), ", which is no integer");
  if (error != std::errc{} || number < least || number > most) {
    refuse(what, " is ", text, ", but must be from ", least, " to ", most);
  }
  return number;
}

std::string_view Scanner::rest_of_line(size_t most_bytes) {
  word_.clear();
  for (int letter = peek(); letter != '\n' && letter != end_of_file; letter = peek()) {
    if (word_.size() < most_bytes) word_ += static_cast<char>(letter);
    ++at_;
  }
  return word_;
}

double Scanner::real_in(std::string_view text, const char* what) const {
  double number = 0;
  std::errc error = parse(text, number);
  if (const size_t mark = error == std::errc{} ? std::string::npos : text.find_first_of("dD"); mark < text.size()) {
    std::string usual(text);
    usual[mark] = 'e';  // for Fortran's exponent
    error = parse(usual, number);
  }
  if (error == std::errc{}) return number;
  if (error == std::errc::invalid_argument) refuse(what, " is ", quote(text), ", which is no number");
  // A word is too short to leave the range of f64 by its digits, so the exponent's sign tells which end it has left.
  if (text.find('-', 1) == std::string_view::npos) refuse(what, " is ", text, ", which is too large for f64");
  return text.starts_with('-') ? -0.0 : 0.0;
}

}  // namespace lacuna::io
