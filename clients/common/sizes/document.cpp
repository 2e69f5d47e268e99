#include "common/sizes/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "common/sizes/size_file.hpp"
#include "common/sizes/survey.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

// Text pasted from a web page has these, and they cannot be seen.
std::string no_break_space_hint(const Source& source) {
  const std::string_view text = source.text();
  const size_t at = text.find("\xc2\xa0");
  if (at == std::string_view::npos) return "";
  const auto line = static_cast<int>(std::ranges::count(text.substr(0, at), '\n'));
  return fmt::format("; {} has a no-break space, which is no space to YAML", source.place(line));
}

}  // namespace

bool has_key(const YAML::Node& node, std::string_view lower_case_name) {
  return node.IsMap() && std::any_of(node.begin(), node.end(), [&](const auto& pair) {
           return lower_case(pair.first.Scalar()) == lower_case_name;
         });
}

Document::Document(Source source) : source_(std::move(source)) {
  try {
    anchors_ = survey(source_);
    for (const YAML::Node& root : YAML::LoadAll(source_.text())) {
      if (!root.IsNull()) roots_.push_back(root);
    }
    if (roots_.empty()) roots_.emplace_back();
  } catch (const YAML::Exception& error) {
    throw BadSizeFile(fmt::format("{}: not valid YAML: {}{}", source_.place(error.mark.line), error.msg,
                                  no_break_space_hint(source_)));
  }
}

std::string Document::anchor_of(const YAML::Node& node) const {
  const auto found = anchors_.find(node.Mark().pos);
  return found == anchors_.end() ? "" : found->second;
}

std::string Document::located(const YAML::Node& node, std::string_view message) const {
  return fmt::format("{}: {}", source_.place(node.Mark().line), message);
}

std::string Document::ignoring(const Entry& entry) const {
  return located(entry.key, fmt::format("the key '{}' is ignored", entry.key.Scalar()));
}

void Document::fail(const YAML::Node& node, std::string_view message) const {
  throw BadSizeFile(located(node, message));
}

std::vector<Entry> Document::entries(const YAML::Node& map, std::string_view what) const {
  if (!map.IsMap()) fail(map, fmt::format("{} must be a map of 'key: value' pairs", what));
  std::vector<Entry> result;
  std::set<std::string> seen;
  for (const auto& pair : map) {
    if (!pair.first.IsScalar()) fail(pair.first, "a key must be plain text");
    result.push_back({.name = lower_case(pair.first.Scalar()), .key = pair.first, .value = pair.second});
    if (!seen.insert(result.back().name).second) fail(pair.first, fmt::format("'{}' is repeated", pair.first.Scalar()));
  }
  return result;
}

std::string Document::word(const Entry& entry) const {
  if (!entry.value.IsScalar()) reject(entry, "a single value");
  return lower_case(entry.value.Scalar());
}

int64_t Document::positive_integer(const Entry& entry) const {
  const std::string text = word(entry);
  const char* const end = text.data() + text.size();
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end || value < 1) reject(entry, "a whole number of at least 1");
  return value;
}

bool Document::transposition(const Entry& entry) const {
  const std::string text = word(entry);
  if (text != "n" && text != "t") reject(entry, "N or T");
  return text == "t";
}

void Document::reject(const Entry& entry, std::string_view expected) const {
  const std::string& key = entry.key.Scalar();
  if (!entry.value.IsScalar()) fail(entry.key, fmt::format("{} must be {}", key, expected));
  fail(entry.value, fmt::format("{} is '{}', but must be {}", key, entry.value.Scalar(), expected));
}

Case Document::completed(Case product, const YAML::Node& row) const {
  for (const auto& [name, size] : {std::pair{'M', product.m}, {'N', product.n}, {'K', product.k}}) {
    if (size == 0) fail(row, fmt::format("the row has no {}", name));
  }
  const auto settle = [&](const char* name, int64_t& ld, bool transposed, int64_t rows, int64_t cols) {
    const int64_t packed = (product.order == Order::row_major) != transposed ? cols : rows;
    if (ld != 0 && ld < packed) fail(row, fmt::format("{} is {}, but must be at least {}", name, ld, packed));
    if (ld == packed) ld = 0;
  };
  settle("lda", product.lda, product.trans_a, product.m, product.k);
  settle("ldb", product.ldb, product.trans_b, product.k, product.n);
  settle("ldd", product.ldd, false, product.m, product.n);
  return product;
}

}  // namespace lacuna::clients::sizes
