#include "common/sizes/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>
#include <utility>

#include "common/sizes/limits.hpp"
#include "common/sizes/source.hpp"

namespace lacuna::clients::sizes {
namespace {

bool ends_command(char letter) {
  return letter == ';' || letter == '&' || letter == '|' || letter == '<' || letter == '>' || letter == '`' ||
         letter == ')';
}

// Such as a call through a shell function, or of a bench program that we do not read.
bool has_flags_of_product(const Command& command) {
  if (command.has("-m") && command.has("-n") && command.has("-k")) return true;
  bool after_bench = false;
  for (size_t i = 0; i + 1 < command.words.size(); ++i) {
    const std::string& word = command.words[i].text;
    if (word == "--sizem" || word == "--api_method") return true;
    after_bench = after_bench || word.ends_with("-bench");
    if (word != "-f" && word != "--function") continue;
    const std::string& function = command.words[i + 1].text;
    const auto names_it = [&](std::string_view routine) { return function.starts_with(routine); };
    const bool is_product = std::ranges::any_of(std::array{"gem", "spmm", "matmul", "syrk", "axpy", "dot"}, names_it);
    if (after_bench || (is_product && function.find('.') == std::string::npos)) return true;
  }
  return false;
}

}  // namespace

bool Command::has(std::string_view word) const { return std::ranges::find(words, word, &Word::text) != words.end(); }

bool is_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         (word[1] == '-' || std::isalpha(static_cast<unsigned char>(word[1])) != 0) && word != "-inf" && word != "-nan";
}

void CommandFinder::read_line(std::string_view line, size_t number, bool has_line_end) {
  constexpr std::string_view no_break_space = "\xc2\xa0";  // as web pages have it
  line_ = number;
  in_first_word_ = true;
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const bool continues = line.ends_with('\\');
  for (line.remove_suffix(continues ? 1 : 0); !line.empty(); line.remove_prefix(1)) {
    const char letter = line.front();
    if (letter == '#' && starts_comment(line)) break;
    if (letter == no_break_space.front() && line.starts_with(no_break_space)) {
      line.remove_prefix(1);
      end_word();
    } else if (letter == ' ' || letter == '\t' || (letter == '=' && is_flag(word_))) {
      end_word();
    } else if (ends_command(letter)) {
      if (letter == '>' && word_.size() == 1) word_.clear();  // the 2 of 2>
      end_command();
    } else if (letter != '"' && letter != '\'') {
      word_ += letter;
    }
  }
  continues ? end_word() : end_command(!has_line_end);
}

void CommandFinder::finish() { end_command(true); }

// A program's output may come before a call on its line, and "step #3" or a progress bar of ### is no comment.
bool CommandFinder::starts_comment(std::string_view rest) const {
  if (!word_.empty()) return false;
  if (in_first_word_ || command_.program != Program::unknown || rest.size() == 1) return true;
  return rest[1] != '#' && std::isdigit(static_cast<unsigned char>(rest[1])) == 0;
}

// Whatever comes before the name is a path, or output that did not end its line.
Program CommandFinder::program_named(std::string_view word) const {
  constexpr std::pair<std::string_view, Program> programs[] = {{"rocblas-bench", Program::rocblas},
                                                               {"hipblaslt-bench", Program::hipblaslt},
                                                               {"hipsparselt-bench", Program::hipsparselt},
                                                               {"lacuna-bench", Program::lacuna}};
  if (word.starts_with('$')) {
    if (const auto found = variables_.find(trimmed(word, "${}")); found != variables_.end()) return found->second;
  }
  if (word.ends_with('}')) word.remove_suffix(1);  // of ${BENCH:-rocblas-bench}
  if (word.ends_with(".exe")) word.remove_suffix(4);
  if (!word.ends_with("-bench")) return Program::unknown;
  for (const auto& [name, program] : programs) {
    if (word.ends_with(name)) return program;
  }
  return Program::unknown;
}

void CommandFinder::end_word() {
  const bool is_first = std::exchange(in_first_word_, false);
  if (word_.empty()) return;
  std::string word = std::exchange(word_, {});
  const size_t equals = word.find('=');
  const std::string variable = equals == std::string::npos ? "" : word.substr(0, equals);
  if (!variable.empty()) variables_.erase(variable);
  if (const Program program = program_named(word); program != Program::unknown) {
    end_command();
    std::tie(command_.program, command_.line, command_.starts_line) = std::tuple(program, line_, is_first);
    assigned_ = variable;
  } else if (word.size() > longest_word) {
    command_.excess = fmt::format("a word is longer than {} bytes", longest_word);
  } else if (command_.words.size() == most_words) {
    command_.excess = fmt::format("the command has more than {} words", most_words);
  } else {
    if (command_.line == 0) command_.line = line_;
    command_.words.push_back({std::move(word), line_});
  }
}

void CommandFinder::end_command(bool ends_file) {
  end_word();
  command_.ends_file = ends_file;
  if (!assigned_.empty() && command_.words.empty()) {
    variables_[assigned_] = command_.program;
  } else if (command_.program != Program::unknown || has_flags_of_product(command_)) {
    visit_(command_);
  }
  assigned_.clear();
  command_ = {};
}

}  // namespace lacuna::clients::sizes
