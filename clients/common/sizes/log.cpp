#include "common/sizes/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <limits>
#include <sstream>
#include <utility>

#include "common/sizes/input.hpp"
#include "common/sizes/limits.hpp"
#include "common/sizes/source.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

// Why one call cannot be read.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Fields>
size_t hash_of_all(const Fields&... fields) {
  size_t hash = 0;
  ((hash = hash * 1'000'003 + std::hash<Fields>{}(fields)), ...);
  return hash;
}

// Of the fields that can take many values.
size_t hash_of(const Case& one) {
  const Placement c = one.c_placement.value_or(Placement{});
  return hash_of_all(one.set, one.test.category, one.test.runs, one.m, one.n, one.k, one.batch, one.lda, one.ldb,
                     one.ldd, one.inc_a, one.inc_b, one.inc_d, one.stride_a, one.stride_b, one.stride_d, c.ld, c.inc,
                     c.batch_stride, one.alpha, one.beta, one.alpha_imag, one.beta_imag, one.p, one.q, one.sparsity,
                     one.block, one.bias_stride);
}

// ROCBLAS_LAYER=1 and HIPBLASLT_LOG_MASK=2 write these.
bool is_traced_product(std::string_view line) {
  if (line.find("[rocblaslt_matmul]") != std::string_view::npos) return true;
  const size_t comma = line.find(',');
  if (!line.starts_with("rocblas_") || comma == std::string_view::npos) return false;
  Call call;
  call.typed_function = line.substr(0, std::min(comma, longest_word));
  return !sizes_needed_by(call).empty();
}

void set_value(Call& call, const Key& key, std::string_view name, std::string_view text) {
  if (std::holds_alternative<std::monostate>(key.field)) return;
  if (text.size() > longest_word) throw Unreadable(fmt::format("{} is longer than {} bytes", name, longest_word));
  try {
    assign(call, key, text);
  } catch (const std::invalid_argument& rule) {
    throw Unreadable(fmt::format("{} is '{}', but must be {}", name, text, rule.what()));
  }
}

// Which of m, n and k it gives.
std::string sizes_in(const Command& command) {
  std::string sizes;
  for (const char size : {'m', 'n', 'k'}) {
    if (command.has(std::string{'-', size}) || command.has(std::string("--size") + size)) sizes += size;
  }
  return sizes;
}

bool takes_a_file(const Command& command) {
  const std::string& first = command.words.front().text;
  if (command.has("--yaml") || command.has("--data") || command.has("--matrix")) return true;
  if (is_flag(first) || first.starts_with('$')) return false;
  return std::ranges::any_of(command.words, is_flag, &Word::text) || std::filesystem::path(first).has_extension();
}

}  // namespace

LogReader::LogReader(std::string path)
    : path_(std::move(path)),
      set_(unpacked_name(path_).stem()),
      is_script_(lower_case(unpacked_name(path_).extension().string()) == ".sh"),
      commands_([this](const Command& command) { read_command(command); }) {}

void LogReader::read(std::string_view piece) {
  if (piece.empty()) return;
  const bool splits_line_end = std::exchange(after_carriage_return_, piece.ends_with('\r')) && piece.starts_with('\n');
  for (piece.remove_prefix(splits_line_end ? 1 : 0); !piece.empty();) {
    const size_t bytes = piece.size();
    const std::string_view part = take_line(piece);
    open_line_ += part;
    if (open_line_.size() > longest_line) {
      throw BadSizeFile(fmt::format("{}:{}: the line is longer than {} MiB", path_, line_ + 1, longest_line >> 20));
    }
    if (part.size() == bytes) return;  // the line goes on in the next piece
    read_line(open_line_, true);
    open_line_.clear();
  }
}

Log LogReader::finish() {
  if (!open_line_.empty()) read_line(open_line_, false);
  commands_.finish();
  if (repeats_ > 0) {
    log_.file.warnings.push_back(
        fmt::format("{}: calls that repeat an earlier one, and add to its count: {}", path_, repeats_));
  }
  return std::move(log_);
}

void LogReader::read_line(std::string_view line, bool has_line_end) {
  if (++line_ > most_lines) throw BadSizeFile(fmt::format("{}: the file has more than {} lines", path_, most_lines));
  if (line_ == 1) {
    line = without_byte_order_mark(line);
    is_script_ = is_script_ || line.starts_with("#!");
  }
  for (std::string_view text = trimmed(line); !text.empty() && !text.starts_with('#'); text = trimmed(line)) {
    const std::optional<Row> row = find_row(line);
    if (!row) {
      log_.has_other_text = log_.has_other_text || (text != "---" && text != "...");
      if (is_traced_product(text)) skip("a trace is not read, but the libraries' bench and profile logs are");
      commands_.read_line(line, line_, has_line_end);
      return;
    }
    log_.has_other_text = log_.has_other_text || !trimmed(row->before).empty() || row->form != Row::Form::plain;
    commands_.read_line(row->before, line_, true);
    try {
      read_row(*row);
    } catch (const Unreadable& why) {
      leave_unread(line_, why.what());
    }
    line = row->after;
  }
  commands_.read_line({}, line_, true);  // which ends a continued command
}

void LogReader::read_row(const Row& row) {
  if (row.form == Row::Form::cut_off) throw Unreadable("the row is cut off: it has no closing brace");
  if (row.form == Row::Form::yaml) {
    log_.has_yaml_rows = true;
    throw Unreadable("in a log, a row must lie on one line and have one value for each key");
  }
  Call call;
  call.name = set_;
  std::set<const Key*> given;
  for (const auto& [name, value] : row.pairs) {
    const std::string lower_name = lower_case(name.substr(0, longest_word));
    const Key* const key = key_named(lower_name);
    if (key == nullptr) {
      warn_once(line_, fmt::format("the key '{}' is ignored", name.substr(0, longest_word)));
      continue;
    }
    if (!given.insert(key).second) throw Unreadable(fmt::format("'{}' is repeated", name));
    log_.has_logged_call = log_.has_logged_call || lower_name == "call_count";
    set_value(call, *key, name, value);
    if (call.is_grouped()) break;  // the keys of each of its products follow
  }
  if (call.function.empty() && call.typed_function.empty()) throw Unreadable("the row names no function");
  add(call, Dialect::test, line_);
}

void LogReader::read_command(const Command& command) {
  log_.has_commands = true;
  try {
    for (const Call& call : calls_of(command)) add(call, Dialect::bench, command.line);
  } catch (const Unreadable& why) {
    leave_unread(command.line, why.what());
  }
}

// A library ends every line that it logs, but a person's script may lack its last line end. So an open last line counts
// as cut off only after logged commands, and if it has fewer flags than they do.
bool LogReader::stops_early(const Command& command) {
  std::string form(1, static_cast<char>(command.program));
  for (size_t i = 0; i < command.words.size(); ++i) {
    const std::string& word = command.words[i].text;
    if (is_flag(word) || (i > 0 && command.words[i - 1].text == "-f")) form += ' ' + word;
  }
  const bool has_layout = command.has("--ldc") || command.has("--ldd") || command.has("--incx");
  if (!command.ends_file) {
    if (has_layout && logged_forms_.size() < most_forms) logged_forms_.insert(form);
    return false;
  }
  if (logged_forms_.empty() || logged_forms_.contains(form)) return false;
  const auto longer = logged_forms_.lower_bound(form);
  return !has_layout || (longer != logged_forms_.end() && longer->starts_with(form));
}

// None if it is no product. "-n 1,16" gives two.
std::vector<Call> LogReader::calls_of(const Command& command) {
  const std::vector<Word>& words = command.words;
  if (command.program == Program::unknown) {
    throw Unreadable("the program is none of rocblas-bench, hipblaslt-bench, hipsparselt-bench and lacuna-bench");
  }
  if (!command.excess.empty()) throw Unreadable(command.excess);
  if (!words.empty() && takes_a_file(command)) {
    skip("the command takes its cases from another file");
    return {};
  }
  if (stops_early(command)) throw Unreadable("the call is cut off; if it is whole, end its line");
  if (words.empty()) return {};
  if (words.front().text.starts_with('$')) {
    throw Unreadable(fmt::format("the arguments are in the variable {}, which is not expanded", words.front().text));
  }
  if (!is_flag(words.front().text)) return {};  // a sentence about the program

  const bool has_function = command.has("-f") || command.has("--function");
  if (sizes_in(command).empty() && !has_function && !command.has("--api_method")) {
    skip("the command gives no sizes");
    return {};
  }
  log_.has_logged_call = log_.has_logged_call || command.starts_line;

  Call call;
  call.name = set_;
  if (command.program == Program::hipblaslt) call.function = "matmul";
  std::string widths;
  for (auto word = words.begin(); word != words.end() && !call.is_grouped(); ++word) {
    const Word& flag = *word;
    if (!is_flag(flag.text)) throw Unreadable(fmt::format("'{}' follows no flag", flag.text));
    const bool has_value = word + 1 != words.end() && !is_flag(word[1].text);
    const std::string_view value = has_value ? std::string_view((++word)->text) : "true";
    const Key* const key = key_of_flag(flag.text);
    if (key == nullptr) {
      warn_once(flag.line, fmt::format("the flag '{}' is ignored", flag.text));
    } else if (!has_value && !key->is_switch) {
      throw Unreadable(flag.text + " has no value, so the call is cut off");
    } else if (key->name == "n" && command.program == Program::lacuna) {
      widths += (widths.empty() ? "" : ",") + std::string(value);
    } else {
      set_value(call, *key, flag.text, value);
    }
  }
  judge_missing_sizes(command, call);
  if (widths.empty()) return {call};
  std::vector<Call> calls;
  std::istringstream list(widths);
  for (std::string n; std::getline(list, n, ',');) set_value(calls.emplace_back(call), *key_named("n"), "-n", n);
  return calls;
}

// The bench programs have a default for each size, but a library logs them all, and in their order.
void LogReader::judge_missing_sizes(const Command& command, const Call& call) {
  const std::string given = sizes_in(command);
  const std::string_view needed = sizes_needed_by(call);
  const size_t missing = needed.find_first_not_of(given);
  if (missing == std::string_view::npos) return;
  const std::vector<Word>& words = command.words;
  const bool ends_in_a_size =
      words.size() > 1 && !given.empty() && words[words.size() - 2].text == std::string{'-', given.back()};
  const bool stops_at_the_gap = given == needed.substr(0, missing) && (given.empty() || ends_in_a_size);
  if (stops_at_the_gap && (!is_script_ || command.ends_file)) {
    throw Unreadable(fmt::format("the call is cut off: it has no -{}", needed[missing]));
  }
  warn(command.line,
       fmt::format("the call has no -{}, so each size that it leaves out is {}", needed[missing], Call{}.m));
}

void LogReader::add(const Call& call, Dialect dialect, size_t line) {
  std::vector<Case>& cases = log_.file.cases;
  const size_t place = cases.size();
  const std::string raised = add_call(log_.file, call, dialect);
  if (!raised.empty()) warn_once(line, raised);
  if (cases.size() > place) merge_last_case();
  if (static_cast<double>(cases.size() + log_.file.skipped.size()) > most_cases) {
    throw BadSizeFile(fmt::format("{}:{}: the file has more than {:.0f} distinct calls", path_, line, most_cases));
  }
}

// Into an earlier one that differs only in its count, if there is one.
void LogReader::merge_last_case() {
  std::vector<Case>& cases = log_.file.cases;
  Case& latest = cases.back();
  const int64_t count = latest.count;
  const size_t hash = hash_of(latest);
  for (auto [place, end] = places_.equal_range(hash); place != end; ++place) {
    Case& earlier = cases[place->second];
    latest.count = earlier.count;
    const bool is_equal = latest == earlier;
    latest.count = count;
    if (!is_equal) continue;
    if (is_script_ && cases.size() <= most_listed_calls) return;
    earlier.count += std::min(count, std::numeric_limits<int64_t>::max() - earlier.count);
    cases.pop_back();
    ++repeats_;
    return;
  }
  places_.emplace(hash, cases.size() - 1);
}

void LogReader::skip(const std::string& reason) { ++log_.file.skipped[{set_, "", reason}]; }

void LogReader::leave_unread(size_t line, const std::string& why) {
  ++log_.file.unread;
  skip("the call cannot be read");
  warn(line, why);
}

void LogReader::warn(size_t line, const std::string& message) {
  std::vector<std::string>& warnings = log_.file.warnings;
  if (warnings.size() > most_warnings) return;
  const bool is_last = warnings.size() == most_warnings;
  warnings.push_back(fmt::format("{}:{}: {}", path_, line, is_last ? "warnings from here on are not shown" : message));
}

void LogReader::warn_once(size_t line, const std::string& message) {
  if (warned_.size() <= most_warnings && warned_.insert(message).second) warn(line, message);
}

}  // namespace lacuna::clients::sizes
