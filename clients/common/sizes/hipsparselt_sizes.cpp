#include <fmt/core.h>

#include <optional>
#include <set>

#include "common/sizes/extent.hpp"
#include "common/sizes/readers.hpp"

namespace lacuna::clients::sizes {
namespace {

constexpr std::string_view top_level_key = "spmm matrix sizes";

// The rows name no transposition, so it follows from what the leading dimension of a row-major operand can hold.
bool implies_transposition(int64_t ld, int64_t rows, int64_t cols) { return ld != cols && (ld == rows || ld < cols); }

// Rows with no leading dimensions take theirs from the set's name, such as bert_row_nt_sizes.
bool named_transposed(const std::string& set, std::string_view one, std::string_view other) {
  return set.find(one) != std::string::npos || set.find(other) != std::string::npos;
}

class Reader {
 public:
  explicit Reader(const Document& document) : document_(&document) {}

  SizeFile read() {
    for (const Entry& entry : document_->entries(document_->root(), "the file")) {
      if (entry.name != top_level_key) {
        warn_once(entry);
        continue;
      }
      if (!entry.value.IsSequence() || entry.value.size() == 0) document_->reject(entry, "a list of sets");
      Budget(*document_).spend(entry.value);
      for (const YAML::Node& set : entry.value) read_set(set);
    }
    return file_;
  }

 private:
  void read_set(const YAML::Node& set) {
    const std::string name = document_->anchor_of(set);
    if (!set.IsSequence() || set.size() == 0 || name.empty()) {
      document_->fail(set, "a set must be '- &name' and then a list of rows");
    }
    if (!sets_.insert(name).second) document_->fail(set, fmt::format("the set '{}' is repeated", name));
    for (const YAML::Node& row : set) file_.cases.push_back(read_row(name, row));
  }

  Case read_row(const std::string& set, const YAML::Node& row) {
    Case product{.set = set};
    int64_t ldc = 0;
    std::optional<bool> trans_a;
    std::optional<bool> trans_b;
    const std::map<std::string_view, int64_t*> sizes{{"m", &product.m},     {"n", &product.n},     {"k", &product.k},
                                                     {"lda", &product.lda}, {"ldb", &product.ldb}, {"ldc", &ldc},
                                                     {"ldd", &product.ldd}};
    for (const Entry& entry : document_->entries(row, "a row")) {
      if (const auto size = sizes.find(entry.name); size != sizes.end()) {
        *size->second = document_->positive_integer(entry);
      } else if (entry.name == "transa") {
        trans_a = document_->transposition(entry);
      } else if (entry.name == "transb") {
        trans_b = document_->transposition(entry);
      } else if (entry.value.IsNull()) {  // what the comma of "M: 1,024" leaves behind
        document_->fail(entry.key, fmt::format("'{}' has no value", entry.key.Scalar()));
      } else {
        warn_once(entry);
      }
    }
    if (product.ldd == 0) product.ldd = ldc;
    product.trans_a = trans_a.value_or(product.lda != 0 ? implies_transposition(product.lda, product.m, product.k)
                                                        : named_transposed(set, "_tn_", "_tt_"));
    product.trans_b = trans_b.value_or(product.ldb != 0 ? implies_transposition(product.ldb, product.k, product.n)
                                                        : named_transposed(set, "_nt_", "_tt_"));
    return document_->completed(product, row);
  }

  void warn_once(const Entry& entry) {
    if (ignored_keys_.insert(entry.name).second) file_.warnings.push_back(document_->ignoring(entry));
  }

  const Document* document_;
  SizeFile file_;
  std::set<std::string> sets_;
  std::set<std::string> ignored_keys_;
};

}  // namespace

bool is_hipsparselt_sizes(const Document& document) { return has_key(document.root(), top_level_key); }

SizeFile read_hipsparselt_sizes(const Document& document) { return Reader(document).read(); }

}  // namespace lacuna::clients::sizes
