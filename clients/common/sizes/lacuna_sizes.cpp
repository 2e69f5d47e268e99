#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "common/names.hpp"
#include "common/numbers.hpp"
#include "common/sizes/call.hpp"
#include "common/sizes/extent.hpp"
#include "common/sizes/readers.hpp"

namespace lacuna::clients::sizes {
namespace {

constexpr int64_t schema_version = 1;

// A row with one value for each key read so far.
struct Draft {
  Case product{};
  std::optional<lacuna_type> out_type{};
  std::optional<double> sparsity{};
  std::optional<lacuna_type> a_type{};
  Features features{};
};

lacuna_type type_of(const Document& document, const Entry& entry) {
  if (const auto type = type_spelled(document.word(entry))) return *type;
  std::string names;
  for (const lacuna_type type : all_types) names += fmt::format(" {}", lacuna_type_name(type));
  document.reject(entry, "one of" + names);
}

Order order_of(const Document& document, const Entry& entry) {
  const std::string word = document.word(entry);
  if (word == "row" || word == "row-major") return Order::row_major;
  if (word == "col" || word == "col-major" || word == "column" || word == "column-major") return Order::col_major;
  document.reject(entry, "row or col");
}

Format format_of(const Document& document, const Entry& entry) {
  if (const auto format = format_named(document.word(entry))) return *format;
  document.reject(entry, "2:4, csr, blocked-ell, bitmap or dense");
}

Bias bias_of(const Document& document, const Entry& entry) {
  const std::string word = document.word(entry);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return Bias::per_row;
  if (word == "false" || word == "no" || word == "off" || word == "0" || word == "none") return Bias::none;
  if (const auto bias = bias_named(word)) return *bias;
  document.reject(entry, "true, false, row, col, scalar or full");
}

lacuna_activation activation_of(const Document& document, const Entry& entry) {
  if (const auto activation = activation_named(document.word(entry))) return *activation;
  document.reject(entry, "none, relu, clipped_relu, leaky_relu, gelu, gelu_erf, silu, abs, sigmoid or tanh");
}

double number_of(const Document& document, const Entry& entry) {
  double number = 0;
  if (!YAML::convert<double>::decode(entry.value, number) || !std::isfinite(number)) document.reject(entry, "a number");
  return number;
}

double share_of(const Document& document, const Entry& entry) {
  const double sparsity = number_of(document, entry);
  if (sparsity < 0 || sparsity > 1) document.reject(entry, "a number from 0 to 1");
  return sparsity;
}

// As the flag of that name does.
void set_feature(const Document& document, const Entry& entry, Features& features) {
  Call call;
  static_cast<Features&>(call) = features;
  try {
    assign(call, *key_named(entry.name), document.word(entry));
  } catch (const std::invalid_argument& rule) {
    document.reject(entry, rule.what());
  }
  features = static_cast<const Features&>(call);
}

void apply(const Document& document, const Entry& entry, Draft& draft) {
  static const std::map<std::string_view, int64_t Case::*> sizes{
      {"m", &Case::m},         {"n", &Case::n},         {"k", &Case::k},
      {"lda", &Case::lda},     {"ldb", &Case::ldb},     {"ldd", &Case::ldd},
      {"batch", &Case::batch}, {"block", &Case::block}, {"count", &Case::count}};
  Case& product = draft.product;
  if (const auto size = sizes.find(entry.name); size != sizes.end()) {
    product.*size->second = document.positive_integer(entry);
  } else if (names_a_feature(entry.name)) {
    set_feature(document, entry, draft.features);
  } else if (entry.name == "a_type") {
    draft.a_type = type_of(document, entry);
  } else if (entry.name == "transa") {
    product.trans_a = document.transposition(entry);
  } else if (entry.name == "transb") {
    product.trans_b = document.transposition(entry);
  } else if (entry.name == "order") {
    product.order = order_of(document, entry);
  } else if (entry.name == "type") {
    product.a_type = product.b_type = type_of(document, entry);
  } else if (entry.name == "out_type") {
    draft.out_type = type_of(document, entry);
  } else if (entry.name == "format") {
    product.format = format_of(document, entry);
  } else if (entry.name == "sparsity") {
    draft.sparsity = share_of(document, entry);
  } else if (entry.name == "beta") {
    product.beta = number_of(document, entry);
    product.in_place = product.beta != 0;
  } else if (entry.name == "name") {
    if (!entry.value.IsScalar()) document.reject(entry, "one name");
    product.name = entry.value.Scalar();
  } else if (entry.name == "bias") {
    product.bias = bias_of(document, entry);
  } else if (entry.name == "activation") {
    set_activation(product, activation_of(document, entry));
  } else {
    document.fail(
        entry.key,
        fmt::format("unknown key '{}'; a row has M, N, K, transA, transB, order, lda, ldb, ldd, "
                    "type, a_type, out_type, format, sparsity, block, pattern, codes, group_size, zero_points, "
                    "f32_scales, experts, batch, beta, bias, activation, gate, residual, sddmm, reduce, winners, "
                    "no_values, name and count",
                    entry.key.Scalar()));
  }
}

std::vector<Entry> one_for_each_value(const Document& document, const Entry& entry) {
  if (!entry.value.IsSequence()) return {entry};
  if (entry.value.size() == 0) document.reject(entry, "a value, or a list of at least one");
  std::vector<Entry> result;
  for (const YAML::Node& value : entry.value) result.push_back({.name = entry.name, .key = entry.key, .value = value});
  return result;
}

Case completed(const Document& document, Draft draft, const YAML::Node& row) {
  Case& product = draft.product;
  product.d_type = draft.out_type.value_or(default_output_type(product.a_type));
  if (product.bias != Bias::none && element_bytes(product.a_type) == 2) product.bias_type = product.a_type;
  if (has_any_sparsity(product.format)) product.sparsity = draft.sparsity.value_or(product.sparsity);
  draft.features.apply_to(product);
  product.a_type = draft.a_type.value_or(product.a_type);
  if (const char* const conflict = conflict_in(product)) document.fail(row, conflict);
  const double sparsity = sparsity_of(product);
  if (draft.sparsity.value_or(sparsity) != sparsity) {
    document.fail(row,
                  fmt::format("the sparsity of the format {} must be {}",
                              product.period != 0 ? draft.features.pattern : format_name(product.format), sparsity));
  }
  return document.completed(product, row);
}

// Every combination of the row's values; the last key varies fastest.
void read_row(const Document& document, const Draft& defaults, const YAML::Node& row, std::vector<Case>& cases) {
  std::vector<Draft> drafts{defaults};
  for (const Entry& entry : document.entries(row, "a row")) {
    const std::vector<Entry> values = one_for_each_value(document, entry);
    std::vector<Draft> combined;
    for (const Draft& draft : drafts) {
      for (const Entry& value : values) apply(document, value, combined.emplace_back(draft));
    }
    drafts = std::move(combined);
  }
  for (const Draft& draft : drafts) cases.push_back(completed(document, draft, row));
}

void read_sets(const Document& document, const Entry& sets, Draft defaults, std::vector<Case>& cases) {
  if (!sets.value.IsMap() || sets.value.size() == 0) document.reject(sets, "a map from names to lists of rows");
  const std::vector<Entry> entries = document.entries(sets.value, "sets");
  Budget budget(document);
  for (const Entry& set : entries) {
    if (!set.value.IsSequence() || set.value.size() == 0) document.reject(set, "a list of rows");
    budget.spend(set.value);
  }
  for (const Entry& set : entries) {
    defaults.product.set = set.key.Scalar();
    for (const YAML::Node& row : set.value) read_row(document, defaults, row, cases);
  }
}

}  // namespace

bool is_lacuna_sizes(const Document& document) {
  return has_key(document.root(), "sets") || has_key(document.root(), "version");
}

SizeFile read_lacuna_sizes(const Document& document) {
  const std::vector<Entry> entries = document.entries(document.root(), "the file");
  // First, since a later version's keys would only be reported as unknown.
  const auto version = std::ranges::find(entries, "version", &Entry::name);
  if (version != entries.end() && document.positive_integer(*version) != schema_version) {
    document.reject(*version, fmt::format("{} for this release", schema_version));
  }
  Draft defaults;
  if (const auto given = std::ranges::find(entries, "defaults", &Entry::name); given != entries.end()) {
    for (const Entry& entry : document.entries(given->value, "defaults")) apply(document, entry, defaults);
  }
  SizeFile file;
  for (const Entry& entry : entries) {
    if (entry.name == "sets") {
      read_sets(document, entry, defaults, file.cases);
    } else if (entry.name != "version" && entry.name != "defaults") {
      document.fail(entry.key,
                    fmt::format("unknown key '{}'; a size file has version, defaults and sets", entry.key.Scalar()));
    }
  }
  if (file.cases.empty()) document.fail(document.root(), "the file has no 'sets:'");
  return file;
}

}  // namespace lacuna::clients::sizes
