#include "common/sizes/size_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <optional>
#include <set>

#include "common/sizes/input.hpp"
#include "common/sizes/log.hpp"
#include "common/sizes/readers.hpp"
#include "common/text.hpp"

namespace lacuna::clients {
namespace {

using Folders = std::vector<std::string>;

bool is_size_file(const sizes::Document& document) {
  return sizes::is_test_grammar(document) || sizes::is_hipsparselt_sizes(document) ||
         sizes::is_lacuna_sizes(document) || sizes::is_blas_sizes(document);
}

SizeFile read_kind(const sizes::Document& document) {
  if (sizes::is_test_grammar(document)) return sizes::read_test_grammar(document);
  if (document.roots().size() > 1) {
    throw BadSizeFile(document.path() + ": a size file is one YAML document, but more text follows its end");
  }
  if (sizes::is_hipsparselt_sizes(document)) return sizes::read_hipsparselt_sizes(document);
  if (sizes::is_lacuna_sizes(document)) return sizes::read_lacuna_sizes(document);
  if (sizes::is_blas_sizes(document)) return sizes::read_blas_sizes(document);
  document.fail(document.root(),
                "not a size file: it has no 'sets:', 'Spmm Matrix Sizes:' or 'Tests:', and no log lines, "
                "bench commands or sizes of BLAS routines");
}

// What is left of several lines whose ends became spaces: only YAML's flow style can stand on one.
bool is_flattened(const std::string& text) {
  std::string_view line = sizes::without_byte_order_mark(text);
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r\n"), line.size()));
  line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
  if (line.find_first_of("\r\n") != std::string_view::npos || line.find_first_of("{[") == 0) return false;
  const size_t item = line.find(" - ");
  return item != std::string_view::npos && line.find(": ", item) != std::string_view::npos;
}

sizes::Document parse_yaml(const std::string& text, const std::string& path, const Folders& include_folders) {
  sizes::Source source(text, path, include_folders);
  if (is_flattened(text)) {
    throw BadSizeFile(path + ":1: the line breaks are missing: the whole file is one line, which YAML cannot read");
  }
  return sizes::Document(std::move(source));
}

SizeFile read_yaml(const sizes::Document& document) {
  SizeFile file = read_kind(document);
  if (file.cases.empty() && file.skipped.empty()) throw BadSizeFile(document.path() + ": the file has no cases");
  file.sources.assign(document.paths().begin(), document.paths().end());
  return file;
}

// A key under which YAML holds cases, if the text has one. Empty otherwise.
std::string_view yaml_heading_in(const std::string& text) {
  const std::string lower = ' ' + lower_case(sizes::without_byte_order_mark(text));
  for (const std::string_view key : {"sets", "tests", "spmm matrix sizes", "include"}) {
    for (size_t at = lower.find(key); at != std::string::npos; at = lower.find(key, at + 1)) {
      const size_t colon = lower.find_first_not_of("\"' ", at + key.size());
      if (colon == std::string::npos || lower[colon] != ':' || std::isalnum(lower[at - 1] & 0xFF) != 0) continue;
      std::string_view rest = std::string_view(lower).substr(colon + 1, 256);
      const std::string_view value = sizes::trimmed(sizes::take_line(rest));
      const bool opens_collection = value.empty() || value.find_first_of("#[{&-") == 0;
      if (key == "include" ? value.find(".y") != std::string_view::npos : opens_collection) return key;
    }
  }
  return {};
}

// YAML may mention a command, and a log may hold a line of YAML. So valid YAML of a kind that we know is that kind,
// and other text with calls in it is a log, unless it is such YAML with a fault.
SizeFile read_log_or_yaml(sizes::Log log, const std::string& start, const std::string& path,
                          const Folders& include_folders) {
  SizeFile& file = log.file;
  const bool has_calls = !file.cases.empty() || !file.skipped.empty();
  if (log.has_other_text || !has_calls) {
    const std::string_view heading = yaml_heading_in(start);
    const bool is_yaml =
        !has_calls || (!heading.empty() && !log.has_logged_call) || (log.has_yaml_rows && file.cases.empty());
    std::optional<sizes::Document> document;
    try {
      document.emplace(parse_yaml(start, path, include_folders));
    } catch (const BadSizeFile&) {
      if (is_yaml) throw;
    }
    // yaml-cpp takes the commands after a list for a document of plain text, which no reader would look at.
    if (document && log.has_commands && std::ranges::any_of(document->roots(), &YAML::Node::IsScalar)) document.reset();
    if (document && (!has_calls || is_size_file(*document))) return read_yaml(*document);
    if (!heading.empty()) {
      file.warnings.push_back(fmt::format("{}: the file is read as a log, so its '{}:' is passed over", path, heading));
    }
  }
  if (file.cases.empty() && file.unread > 0) throw BadSizeFile(fmt::format("{}", fmt::join(file.warnings, "; ")));
  file.sources = {path};
  return std::move(file);
}

// If more follows the start, the start is already too long for YAML.
SizeFile read_any(const std::string& start, const std::function<std::string()>& next_piece, const std::string& path,
                  const Folders& include_folders) {
  if (start.empty()) throw BadSizeFile(path + ": the file is empty");
  sizes::LogReader reader(path);
  reader.read(start);
  for (std::string piece = next_piece(); !piece.empty(); piece = next_piece()) reader.read(piece);
  return read_log_or_yaml(reader.finish(), start, path, include_folders);
}

template <class Matches>
void require_each(const std::vector<std::string>& wanted, const std::set<std::string>& names, const Matches& matches,
                  const char* complaint) {
  for (const std::string& one : wanted) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return matches(name, one); })) continue;
    const std::string known = fmt::format("{}", fmt::join(names, ", "));
    throw std::invalid_argument(
        fmt::format("{} '{}'; the file has {}", complaint, one, known.empty() ? "none" : known));
  }
}

}  // namespace

SizeFile read_size_file(const std::string& path, const std::vector<std::string>& include_folders) {
  sizes::Input input(path);
  return read_any(input.next_piece(), [&] { return input.next_piece(); }, path, include_folders);
}

SizeFile parse_size_file(const std::string& text, const std::string& path,
                         const std::vector<std::string>& include_folders) {
  return read_any(sizes::Decoder(path).text_of(text), [] { return std::string(); }, path, include_folders);
}

void narrow(SizeFile& file, const std::vector<std::string>& set_prefixes, const std::vector<std::string>& categories) {
  std::set<std::string> all_sets;
  std::set<std::string> all_categories;
  const auto starts_with = [](const std::string& name, const std::string& prefix) { return name.starts_with(prefix); };
  const auto is_unwanted = [&](const std::string& set, const std::string& category) {
    all_sets.insert(set);
    if (!category.empty()) all_categories.insert(category);
    const auto names_it = [&](const std::string& prefix) { return starts_with(set, prefix); };
    return (!set_prefixes.empty() && std::ranges::none_of(set_prefixes, names_it)) ||
           (!categories.empty() && std::ranges::count(categories, category) == 0);
  };
  std::erase_if(file.cases, [&](const Case& product) { return is_unwanted(product.set, product.test.category); });
  std::erase_if(file.skipped, [&](const auto& skip) { return is_unwanted(skip.first.set, skip.first.category); });
  require_each(set_prefixes, all_sets, starts_with, "no set's name starts with");
  require_each(categories, all_categories, std::equal_to{}, "no test has the category");
}

std::vector<std::string> skip_notes(const Skipped& skipped) {
  std::map<std::string, std::map<std::string, int64_t>> by_reason;
  for (const auto& [skip, count] : skipped) by_reason[skip.reason][skip.set] += count;
  std::vector<std::string> notes;
  for (const auto& [reason, sets] : by_reason) {
    int64_t total = 0;
    std::vector<std::string> parts;
    for (const auto& [set, count] : sets) {
      total += count;
      parts.push_back(sets.size() == 1 ? set : fmt::format("{} ({})", set, count));
    }
    notes.push_back(
        fmt::format("Skipped {} {} of {}: {}.", total, total == 1 ? "case" : "cases", fmt::join(parts, ", "), reason));
  }
  return notes;
}

}  // namespace lacuna::clients
