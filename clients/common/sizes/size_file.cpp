#include "common/sizes/size_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/sizes/readers.hpp"

namespace lacuna::clients {
namespace {

SizeFile read_yaml(const sizes::Document& document) {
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
  return parse_size_file(sizes::read_text(path), path, include_folders);
}

SizeFile parse_size_file(const std::string& text, const std::string& path,
                         const std::vector<std::string>& include_folders) {
  if (std::optional<SizeFile> script = sizes::read_bench_script(text, path)) {
    script->sources = {path};
    return std::move(*script);
  }
  sizes::Source source(text, path, include_folders);
  if (is_flattened(text)) {
    throw BadSizeFile(path + ":1: the line breaks are missing: the whole file is one line, which YAML cannot read");
  }
  const std::vector<std::string> paths = source.paths();
  SizeFile file = read_yaml(sizes::Document(std::move(source)));
  file.sources.assign(paths.begin(), paths.end());
  if (file.cases.empty() && file.skipped.empty()) throw BadSizeFile(path + ": the file has no cases");
  return file;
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
