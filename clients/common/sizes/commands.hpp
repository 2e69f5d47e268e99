// Finds the bench commands in the lines of a script or a log. Nothing is ever executed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lacuna::clients::sizes {

enum class Program : uint8_t { unknown, rocblas, hipblaslt, hipsparselt, lacuna };

struct Word {
  std::string text;
  size_t line;
};

struct Command {
  Program program = Program::unknown;
  std::vector<Word> words;  // after the program's name; all of them if it is unknown
  size_t line = 0;
  bool starts_line = false;  // the program's name is the first word of a line that is not indented
  bool ends_file = false;    // without a line end
  std::string excess;        // the limit that it is past, if any

  [[nodiscard]] bool has(std::string_view word) const;
};

bool is_flag(std::string_view word);

class CommandFinder {
 public:
  // It gets each command of a known program, and each other one that has the flags of a product.
  explicit CommandFinder(std::function<void(const Command&)> visit) : visit_(std::move(visit)) {}

  void read_line(std::string_view line, size_t number, bool has_line_end);
  // After the last line, which may have asked for a continuation.
  void finish();

 private:
  [[nodiscard]] bool starts_comment(std::string_view rest) const;
  [[nodiscard]] Program program_named(std::string_view word) const;
  void end_word();
  void end_command(bool ends_file = false);

  std::function<void(const Command&)> visit_;
  std::map<std::string, Program, std::less<>> variables_;  // those that hold a program's name
  size_t line_ = 0;
  bool in_first_word_ = false;
  std::string word_;
  std::string assigned_;  // the variable that the command's program was assigned to, if it was
  Command command_;
};

}  // namespace lacuna::clients::sizes
