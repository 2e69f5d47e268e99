// The tests of rocBLAS and hipSPARSELt. A file may also be a bare list of them, as an edited profile is.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "common/names.hpp"
#include "common/numbers.hpp"
#include "common/sizes/call.hpp"
#include "common/sizes/extent.hpp"
#include "common/sizes/input.hpp"
#include "common/sizes/readers.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

// Their maps are merged in this order, so a later one overrides an earlier one.
constexpr std::array merge_order{"arguments", "transa_transb", "alpha_beta", "alphai_betai",
                                 "incx_incy", "matrix_size",   "precision",  "function"};

// A test, partly expanded.
struct Draft {
  Call call;
  std::map<std::string, Entry> open;  // the keys that still have several values
};

Entry with_value(const Entry& entry, const YAML::Node& value) { return {entry.name, entry.key, value}; }

class Reader {
 public:
  explicit Reader(const Document& document) : document_(&document), budget_(document) {}

  SizeFile read() {
    for (const YAML::Node& root : document_->roots()) {
      if (root.IsSequence()) budget_.spend(root);
      const std::vector<YAML::Node> defaults = sections(root, "defaults");
      const Budget::Extent under = defaults.empty() ? Budget::Extent{1, 0} : budget_.extent_of(defaults.back());
      for (const YAML::Node& tests : sections(root, "tests")) budget_.spend(tests, under);
    }
    for (const YAML::Node& root : document_->roots()) read_document(root);
    return std::move(file_);
  }

 private:
  // An included file repeats top-level keys.
  [[nodiscard]] std::vector<YAML::Node> sections(const YAML::Node& root, std::string_view name) const {
    std::vector<YAML::Node> found;
    if (!root.IsMap()) return found;
    for (const auto& pair : root) {
      if (lower_case(pair.first.Scalar()) != name || pair.second.IsNull()) continue;
      if (name != "defaults" && !pair.second.IsSequence()) document_->reject({"", pair.first, pair.second}, "a list");
      found.push_back(pair.second);
    }
    return found;
  }

  void read_document(const YAML::Node& root) {
    for (const YAML::Node& arguments : sections(root, "arguments")) {
      for (const YAML::Node& argument : arguments) {
        for (const Entry& entry : document_->entries(argument, "an argument")) declared_.insert(entry.name);
      }
    }
    Draft defaults;
    defaults.call.name = unpacked_name(document_->path()).stem();
    if (const std::vector<YAML::Node> all = sections(root, "defaults"); !all.empty()) {
      in_defaults_ = true;
      merge(defaults, all.back());
      in_defaults_ = false;
    }
    is_log_ = root.IsSequence();
    for (const YAML::Node& tests : is_log_ ? std::vector{root} : sections(root, "tests")) {
      for (const YAML::Node& test : tests) expand_with_map(defaults, test, test);
    }
  }

  void merge(Draft& draft, const YAML::Node& map) {
    const std::vector<Entry> entries = document_->entries(map, "a test, and each item of its lists of maps,");
    for (const Entry& entry : entries) {
      if (entry.name != "<<") continue;
      if (!entry.value.IsSequence()) merge(draft, entry.value);
      for (size_t i = entry.value.IsSequence() ? entry.value.size() : 0; i-- > 0;) merge(draft, entry.value[i]);
    }
    for (const Entry& entry : entries) {
      if (entry.name != "<<") put(draft, entry);
    }
  }

  void put(Draft& draft, const Entry& entry) {
    draft.open.erase(entry.name);
    // An anchor whose items are all commented out is an empty list, but any other key without a value is a slip.
    if (entry.value.IsNull() && document_->anchor_of(entry.value).empty()) {
      document_->fail(entry.key, fmt::format("'{}' has no value", entry.key.Scalar()));
    }
    if (entry.value.IsScalar() && !range_in(entry.value.Scalar())) {
      set(draft.call, entry, entry.value.Scalar());
    } else {
      draft.open.emplace(entry.name, entry);
    }
  }

  void set(Call& call, const Entry& entry, const std::string& text) {
    if (const Key* const key = key_named(entry.name)) {
      try {
        assign(call, *key, text);
      } catch (const std::invalid_argument& rule) {
        document_->reject(entry, rule.what());
      }
      return;
    }
    // A default of the peer's own test program asks nothing of us.
    const bool declared = declared_.contains(entry.name);
    if (declared && in_defaults_) return;
    if (declared) call.inert[entry.name] = text;
    if (ignored_.insert(entry.name).second) file_.warnings.push_back(document_->ignoring(entry));
  }

  void expand_with_map(Draft draft, const YAML::Node& map, const YAML::Node& test) {
    merge(draft, map);
    expand(std::move(draft), test);
  }

  void expand(Draft draft, const YAML::Node& test) {
    // Keys with one value left need no copy of the draft, and so no recursion.
    while (!draft.open.empty()) {
      for (const auto& [name, entry] : draft.open) {
        if (!entry.value.IsNull()) continue;
        ++file_.skipped[{draft.call.name, draft.call.category, fmt::format("'{}' is empty", entry.key.Scalar())}];
        return;
      }
      const auto* const first = std::ranges::find_if(merge_order, [&](auto name) { return draft.open.contains(name); });
      const Entry entry =
          draft.open.extract(first != merge_order.end() ? draft.open.find(*first) : draft.open.begin()).mapped();
      const size_t count = count_of(entry);
      YAML::const_iterator item = entry.value.begin();
      for (size_t i = 0; i + 1 < count; ++i, ++item) {
        Draft branch = draft;
        choose(branch, entry, i, item);
        expand(std::move(branch), test);
      }
      choose(draft, entry, count - 1, item);
    }
    finish(draft.call, test);
  }

  [[nodiscard]] size_t count_of(const Entry& entry) const {
    if (const auto range = range_in(entry.value.Scalar())) return static_cast<size_t>(range->count);
    if (entry.value.size() == 0) document_->reject(entry, "a value, or a list of at least one");
    return entry.value.IsSequence() || entry.name == "function" ? entry.value.size() : 1;
  }

  // A range has only the index, and a map is walked only by its item.
  void choose(Draft& draft, const Entry& entry, size_t index, const YAML::const_iterator& item) {
    if (const auto range = range_in(entry.value.Scalar())) {
      const uint64_t value = static_cast<uint64_t>(range->first) + (index * static_cast<uint64_t>(range->step));
      set(draft.call, entry, std::to_string(static_cast<int64_t>(value)));
    } else if (entry.value.IsSequence()) {
      put(draft, with_value(entry, entry.value[index]));
    } else if (entry.name == "function") {
      const auto pair = *item;
      put(draft, with_value(entry, pair.first));
      put(draft, {"precision", pair.first, pair.second});
    } else {
      merge(draft, entry.value);
    }
  }

  void finish(Call& call, const YAML::Node& test) {
    if (call.function.empty() && call.typed_function.empty()) document_->fail(test, "the test names no function");
    if (!call.a_type.empty() && !is_complex_type(type_spelled(call.a_type).value_or(LACUNA_COMPLEX_F32))) {
      call.alpha_imag = call.beta_imag = std::nullopt;
    }
    if (is_log_ || seen_.insert(call).second) add_call(file_, call, Dialect::test);
  }

  const Document* document_;
  Budget budget_;
  SizeFile file_;
  std::set<std::string> declared_;
  std::set<std::string> ignored_;
  std::set<Call> seen_;
  bool in_defaults_ = false;
  bool is_log_ = false;
};

}  // namespace

bool is_test_grammar(const Document& document) {
  return std::ranges::any_of(document.roots(), [](const YAML::Node& root) {
    return has_key(root, "tests") || (root.IsSequence() && root.size() > 0 && root[0].IsMap());
  });
}

SizeFile read_test_grammar(const Document& document) { return Reader(document).read(); }

}  // namespace lacuna::clients::sizes
