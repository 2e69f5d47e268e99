#include "common/names.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <memory>
#include <sstream>

#include "common/numbers.hpp"

namespace lacuna::clients {
namespace {

// Each in the order of its enum.
constexpr std::array formats{"2:4", "csr", "blocked-ell", "dense", "bitmap"};
constexpr std::array tasks{"multiply", "prune", "check", "compress", "expand", "bad_arguments", "sddmm"};
constexpr std::array kinds_of_codes{"none", "i4", "i8", "e4m3"};
constexpr std::array reductions{"sum", "mean", "max", "min"};
constexpr std::array bias_axes{"none", "row", "col", "scalar", "full"};
constexpr std::array activations{"none",     "relu", "clipped_relu", "leaky_relu", "gelu",
                                 "gelu_erf", "silu", "abs",          "sigmoid",    "tanh"};

template <class Enum, size_t count>
std::optional<Enum> named(const std::array<const char*, count>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace

const char* format_name(Format format) { return formats.at(static_cast<size_t>(format)); }
std::optional<Format> format_named(std::string_view name) { return named<Format>(formats, name); }

const char* task_name(Task task) { return tasks.at(static_cast<size_t>(task)); }
std::optional<Task> task_named(std::string_view name) { return named<Task>(tasks, name); }

const char* codes_name(lacuna_codes codes) { return kinds_of_codes.at(codes); }
std::optional<lacuna_codes> codes_named(std::string_view name) { return named<lacuna_codes>(kinds_of_codes, name); }

const char* reduce_name(lacuna_reduce reduce) { return reductions.at(reduce); }
std::optional<lacuna_reduce> reduce_named(std::string_view name) { return named<lacuna_reduce>(reductions, name); }

void PeriodicPattern::apply_to(Case& product) const {
  product.format = Format::bitmap;
  product.period = period;
  product.sparsity = static_cast<double>(period - kept) / static_cast<double>(period);
}

std::optional<PeriodicPattern> periodic_pattern_named(std::string_view name) {
  PeriodicPattern pattern{};
  const char* const start = std::to_address(name.begin());
  const char* const end = start + name.size();
  const char* const colon = std::from_chars(start, end, pattern.kept).ptr;
  if (colon == end || *colon != ':' || std::from_chars(colon + 1, end, pattern.period).ptr != end) return std::nullopt;
  const bool is_valid = pattern.kept > 0 && pattern.kept <= pattern.period && pattern.period <= LACUNA_BITMAP_SEGMENT;
  return is_valid ? std::optional(pattern) : std::nullopt;
}

std::vector<std::string> feature_words(const Case& product) {
  using std::to_string;
  const auto word = [](bool applies, const std::string& text) { return applies ? text : ""; };
  const auto view = [&](Elementwise where, const std::string& name) {
    return word(where != Elementwise::none, name + word(where == Elementwise::in_place, "=D"));
  };
  const auto& [codes, group_size, zero_points, f32_scales] = product.quantization;
  const int64_t kept = std::llround((1 - product.sparsity) * static_cast<double>(product.period));
  return {word(product.period != 0, "pattern=" + to_string(kept) + ':' + to_string(product.period)),
          word(product.is_quantized(), std::string("codes=") + codes_name(codes)),
          word(group_size != 0, "group_size=" + to_string(group_size)),
          word(zero_points, "zero_points"),
          word(f32_scales, "f32_scales"),
          word(product.is_grouped(), "experts=" + to_string(product.experts.count)),
          word(product.experts.spare_cols != 0, "spare_cols=" + to_string(product.experts.spare_cols)),
          word(!product.has_values, "no_values"),
          word(product.reduce.has_value(),
               std::string("reduce=") + reduce_name(product.reduce.value_or(LACUNA_REDUCE_SUM))),
          word(product.winners, "winners"),
          word(product.index_type == LACUNA_INDEX_I64, "i64"),
          view(product.gate, "gate"),
          view(product.residual, "residual")};
}

const char* bias_name(Bias bias) { return bias_axes.at(static_cast<size_t>(bias)); }
std::optional<Bias> bias_named(std::string_view name) { return named<Bias>(bias_axes, name); }

const char* activation_name(lacuna_activation activation) { return activations.at(activation); }

std::optional<lacuna_activation> activation_named(std::string_view name) {
  if (name == "clippedrelu") return LACUNA_ACTIVATION_CLIPPED_RELU;
  if (name == "leakyrelu") return LACUNA_ACTIVATION_LEAKY_RELU;
  return named<lacuna_activation>(activations, name);
}

std::optional<lacuna_type> type_spelled(std::string_view name) {
  static const std::map<std::string_view, std::string_view> ours{{"h", "f16"},
                                                                 {"half", "f16"},
                                                                 {"b", "bf16"},
                                                                 {"bf", "bf16"},
                                                                 {"s", "f32"},
                                                                 {"single", "f32"},
                                                                 {"d", "f64"},
                                                                 {"double", "f64"},
                                                                 {"c", "c32"},
                                                                 {"f32_c", "c32"},
                                                                 {"single complex", "c32"},
                                                                 {"z", "c64"},
                                                                 {"f64_c", "c64"},
                                                                 {"double complex", "c64"},
                                                                 {"f8", "e4m3"},
                                                                 {"bf8", "e5m2"},
                                                                 {"f8_fnuz", "e4m3_fnuz"},
                                                                 {"bf8_fnuz", "e5m2_fnuz"}};
  if (name.ends_with("_r")) name.remove_suffix(2);
  if (name.starts_with("f8_e")) name.remove_prefix(3);
  const auto found = ours.find(name);
  return type_named(found == ours.end() ? name : found->second);
}

char transposition_letter(bool transposed, bool conjugated) {
  if (!transposed) return 'N';
  return conjugated ? 'C' : 'T';
}

std::string describe(const Case& product) {
  constexpr std::array biases{"", ", row bias", ", column bias", ", scalar bias", ", matrix bias"};
  std::ostringstream text;
  if (product.task != Task::multiply) text << task_name(product.task) << ' ';
  text << product.m << 'x' << product.n << 'x' << product.k << ' '
       << transposition_letter(product.trans_a, product.conjugate_a)
       << transposition_letter(product.trans_b, product.conjugate_b)
       << (product.order == Order::row_major ? " row-major " : " column-major ") << lacuna_type_name(product.a_type)
       << '*' << lacuna_type_name(product.b_type) << "->" << lacuna_type_name(product.d_type);
  if (product.format != Format::structured) text << ", " << format_name(product.format);
  for (const std::string& word : feature_words(product)) text << (word.empty() ? "" : ", ") << word;
  if (product.sparse_b) text << ", sparse B";
  if (product.prune == LACUNA_PRUNE_TILE) text << ", by tiles";
  if (product.lda != 0) text << ", lda " << product.lda;
  if (product.ldb != 0) text << ", ldb " << product.ldb;
  if (product.ldd != 0) text << ", ldd " << product.ldd;
  if (product.batch != 1) text << ", batch " << product.batch;
  if (product.stride_a) text << ", stride_a " << *product.stride_a;
  if (product.stride_b) text << ", stride_b " << *product.stride_b;
  if (product.misalignment != 0) text << ", misaligned by " << product.misalignment;
  if (product.alpha != 1) text << ", alpha " << product.alpha;
  if (product.beta != 0) text << ", beta " << product.beta;
  if (product.alpha_place != Scalar::on_host) text << ", alpha on the device";
  if (product.in_place) text << ", in place";
  text << biases.at(static_cast<size_t>(product.bias));
  if (product.row_scale) text << ", row_scale";
  if (product.col_scale) text << ", col_scale";
  if (product.scale_d) text << ", scale_d";
  if (product.activation != LACUNA_ACTIVATION_NONE) text << ", activation " << product.activation;
  if (product.data != Data::random) text << (product.b_data ? ", subnormals" : ", small integers");
  return text.str();
}

}  // namespace lacuna::clients
