// Logs and scripts: bench commands and profile rows, among any other text. A log is read in pieces, and only its
// distinct calls are kept.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/sizes/call.hpp"
#include "common/sizes/commands.hpp"
#include "common/sizes/rows.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::sizes {

struct Log {
  SizeFile file;

  // What tells a log from YAML that mentions a command or holds tests.
  bool has_other_text = false;  // than plain rows and comments
  bool has_yaml_rows = false;   // which only a YAML parser reads
  bool has_commands = false;
  bool has_logged_call = false;  // a command that starts its line, or a row with a count of calls
};

// A call that cannot be read is named and counted. Only a file past a limit throws BadSizeFile.
class LogReader {
 public:
  explicit LogReader(std::string path);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  // A piece may end anywhere.
  void read(std::string_view piece);
  Log finish();

 private:
  void read_line(std::string_view line, bool has_line_end);
  void read_row(const Row& row);
  void read_command(const Command& command);
  [[nodiscard]] bool stops_early(const Command& command);
  [[nodiscard]] std::vector<Call> calls_of(const Command& command);
  void judge_missing_sizes(const Command& command, const Call& call);
  void add(const Call& call, Dialect dialect, size_t line);

  void merge_last_case();

  void skip(const std::string& reason);
  void leave_unread(size_t line, const std::string& why);
  void warn(size_t line, const std::string& message);
  void warn_once(size_t line, const std::string& message);

  std::string path_;
  std::string set_;
  bool is_script_;  // so a person wrote it, who may leave sizes out and repeat a call on purpose
  Log log_;
  CommandFinder commands_;
  std::string open_line_;  // the part of a line that earlier pieces held
  bool after_carriage_return_ = false;
  size_t line_ = 0;
  std::unordered_multimap<size_t, size_t> places_;  // of the cases, by their hashes
  std::set<std::string> logged_forms_;              // the flags of the commands that a library seems to have written
  std::set<std::string> warned_;
  int64_t repeats_ = 0;
};

}  // namespace lacuna::clients::sizes
