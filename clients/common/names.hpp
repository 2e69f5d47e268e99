// The words for a case's choices, on command lines, in size files and in results. Words are taken in lower case.
#pragma once

#include <lacuna/lacuna.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/case.hpp"

namespace lacuna::clients {

// "2:4", "csr", "blocked-ell", "dense" or "bitmap".
const char* format_name(Format format);
std::optional<Format> format_named(std::string_view name);

// Such as "multiply" or "prune".
const char* task_name(Task task);
std::optional<Task> task_named(std::string_view name);

// "none", "i4", "i8" or "e4m3".
const char* codes_name(lacuna_codes codes);
std::optional<lacuna_codes> codes_named(std::string_view name);

// "sum", "mean", "max" or "min".
const char* reduce_name(lacuna_reduce reduce);
std::optional<lacuna_reduce> reduce_named(std::string_view name);

// Such as "6:8": so many columns are kept of every so many.
struct PeriodicPattern {
  int64_t kept;
  int64_t period;

  // It is stored as a bitmap.
  void apply_to(Case& product) const;
};
std::optional<PeriodicPattern> periodic_pattern_named(std::string_view name);

// A word for each choice of codes, experts, reduction, gate and residual, which is empty if it is the usual one.
std::vector<std::string> feature_words(const Case& product);

// "row", "col", "scalar" or "full".
const char* bias_name(Bias bias);
std::optional<Bias> bias_named(std::string_view name);
// Ours or hipSPARSELt's.
std::optional<lacuna_activation> activation_named(std::string_view name);
const char* activation_name(lacuna_activation activation);
// Ours, with or without "f8_" before FP8, or a peer's, such as "f32_r" or "s".
std::optional<lacuna_type> type_spelled(std::string_view name);

// 'N', 'T' or 'C'.
char transposition_letter(bool transposed, bool conjugated);

// One line for messages, such as "64x8x256 NT row-major f16*f16->f32".
std::string describe(const Case& product);

}  // namespace lacuna::clients
