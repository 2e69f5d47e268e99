#include "bench/call_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/names.hpp"

namespace lacuna::clients::bench {
namespace {

std::optional<char> transposition(const std::string& word) {
  return word.empty() || word == "*" ? std::nullopt : std::optional(word.front());
}

}  // namespace

bool can_override(const sizes::Key& key) {
  constexpr std::array<std::string_view, 10> names{"format", "sparsity", "block",  "optimize",    "precision",
                                                   "d_type", "transa",   "transb", "bias_vector", "activation_type"};
  return std::ranges::count(names, key.name) != 0 || sizes::names_a_feature(key.name);
}

void CallFlags::take(const sizes::Key& key, const std::string& flag, const std::string& text) {
  const auto refuse = [&](std::string_view rule) {
    throw BadUsage(fmt::format("{} is '{}', but must be {}", flag, text, rule));
  };
  try {
    assign(call_, key, text);
  } catch (const std::invalid_argument& rule) {
    refuse(rule.what());
  }
  for (const std::string& type : {call_.precision, call_.d_type}) {
    if (!type.empty() && !type_spelled(type)) refuse("a type, such as f16, bf16_r or e4m3");
  }
  if (!call_.activation.empty() && !activation_named(call_.activation)) refuse("an activation, such as relu or gelu");
  if (call_.sparsity && (*call_.sparsity < 0 || *call_.sparsity > 1)) refuse("from 0 to 1");
  if (call_.block && *call_.block < 1) refuse("at least 1");

  const bool changes_nothing = std::holds_alternative<std::monostate>(key.field) || key.name == "iters";
  if (!can_override(key) && !changes_nothing) {
    if (first_that_needs_no_file_.empty()) first_that_needs_no_file_ = flag;
    if (first_that_a_model_fixes_.empty() && key.name != "n") first_that_a_model_fixes_ = flag;
  }
  constexpr std::array<std::string_view, 9> fixed{"m",        "k",        "sparsity", "pattern",    "experts",
                                                  "function", "sparse_b", "transa",   "conjugate_a"};
  if (first_that_a_matrix_fixes_.empty() && std::ranges::count(fixed, key.name) != 0) first_that_a_matrix_fixes_ = flag;
  if (key.name == "n") widths_.push_back(call_.n);
}

std::vector<sizes::Call> CallFlags::for_each_n(sizes::Call call) const {
  std::vector<sizes::Call> calls;
  for (const int64_t n : widths_.empty() ? std::vector{call.n} : widths_) {
    call.n = n;
    calls.push_back(call);
  }
  return calls;
}

std::vector<sizes::Call> CallFlags::calls_on_a_matrix() const {
  if (!first_that_a_matrix_fixes_.empty()) throw BadUsage(first_that_a_matrix_fixes_ + " cannot go with --matrix");
  sizes::Call call = call_;
  if (call.format.empty()) call.format = "csr";
  if (call.precision.empty()) call.precision = "f32";
  if (call.order.empty()) call.order = 'r';
  return for_each_n(call);
}

std::vector<sizes::Call> CallFlags::calls() const {
  if (first_that_needs_no_file_.empty()) {
    throw BadUsage("name a size file, such as matrices/spmm.yaml, or give the sizes of one call with -m, -n and -k");
  }
  sizes::Call call = call_;
  call.name = call.function.empty() ? "spmm" : call.function;
  return for_each_n(call);
}

std::vector<int64_t> CallFlags::take_tokens() {
  first_that_needs_no_file_ = first_that_a_model_fixes_;
  if (std::ranges::any_of(widths_, [](int64_t n) { return n < 1; })) throw BadUsage("-n must be at least 1 token");
  std::vector<int64_t> tokens;
  for (const int64_t n : widths_.empty() ? std::vector<int64_t>{1, 16, 256} : widths_) {
    if (std::ranges::count(tokens, n) == 0) tokens.push_back(n);
  }
  return tokens;
}

Overrides CallFlags::overrides() const {
  if (!first_that_needs_no_file_.empty()) {
    throw BadUsage(first_that_needs_no_file_ + " describes one call, so it cannot go with a file");
  }
  return {.format = format_named(call_.format),
          .sparsity = call_.sparsity,
          .block = call_.block,
          .optimize = call_.optimize,
          .type = type_spelled(call_.precision),
          .out_type = type_spelled(call_.d_type),
          .trans_a = transposition(call_.trans_a),
          .trans_b = transposition(call_.trans_b),
          .bias = call_.bias,
          .activation = activation_named(call_.activation),
          .features = static_cast<const sizes::Features&>(call_)};
}

}  // namespace lacuna::clients::bench
