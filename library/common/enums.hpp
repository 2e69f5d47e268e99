// The values of the public enums, with their names in files and logs. No code relies on their order.
#pragma once

#include <lacuna/lacuna.h>

#include <utility>

namespace lacuna {

inline constexpr std::pair<lacuna_type, const char*> type_names[] = {{LACUNA_F16, "f16"},
                                                                     {LACUNA_BF16, "bf16"},
                                                                     {LACUNA_F32, "f32"},
                                                                     {LACUNA_F64, "f64"},
                                                                     {LACUNA_I8, "i8"},
                                                                     {LACUNA_I32, "i32"},
                                                                     {LACUNA_F8_E4M3, "e4m3"},
                                                                     {LACUNA_F8_E5M2, "e5m2"},
                                                                     {LACUNA_F8_E4M3_FNUZ, "e4m3_fnuz"},
                                                                     {LACUNA_F8_E5M2_FNUZ, "e5m2_fnuz"},
                                                                     {LACUNA_COMPLEX_F32, "c32"},
                                                                     {LACUNA_COMPLEX_F64, "c64"}};

inline constexpr std::pair<lacuna_activation, const char*> activation_names[] = {
    {LACUNA_ACTIVATION_NONE, "none"},
    {LACUNA_ACTIVATION_RELU, "relu"},
    {LACUNA_ACTIVATION_CLIPPED_RELU, "clipped_relu"},
    {LACUNA_ACTIVATION_LEAKY_RELU, "leaky_relu"},
    {LACUNA_ACTIVATION_GELU_TANH, "gelu"},
    {LACUNA_ACTIVATION_GELU_ERF, "gelu_erf"},
    {LACUNA_ACTIVATION_SILU, "silu"},
    {LACUNA_ACTIVATION_ABS, "abs"},
    {LACUNA_ACTIVATION_SIGMOID, "sigmoid"},
    {LACUNA_ACTIVATION_TANH, "tanh"}};

inline constexpr std::pair<lacuna_prune, const char*> prune_names[] = {
    {LACUNA_PRUNE_NONE, "none"}, {LACUNA_PRUNE_STRIP, "strip"}, {LACUNA_PRUNE_TILE, "tile"}};

inline constexpr std::pair<lacuna_codes, const char*> codes_names[] = {
    {LACUNA_CODES_NONE, "none"}, {LACUNA_CODES_I4, "i4"}, {LACUNA_CODES_I8, "i8"}, {LACUNA_CODES_E4M3, "e4m3"}};

inline constexpr std::pair<lacuna_reduce, const char*> reduce_names[] = {
    {LACUNA_REDUCE_SUM, "sum"}, {LACUNA_REDUCE_MEAN, "mean"}, {LACUNA_REDUCE_MAX, "max"}, {LACUNA_REDUCE_MIN, "min"}};

// Returns null for a value that the table lacks.
constexpr const char* name_in(const auto& names, auto value) {
  for (const auto& [known, name] : names) {
    if (known == value) return name;
  }
  return nullptr;
}

}  // namespace lacuna
