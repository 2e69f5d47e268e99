#include "bench/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "common/names.hpp"

namespace lacuna::clients::bench {
namespace {

// One for each choice, in a fixed order. Empty where the choice is the usual one, or does not apply.
class Words {
 public:
  template <class... Values>
  void add(bool is_worth_saying, fmt::format_string<Values...> form, Values&&... values) {
    all.push_back(is_worth_saying ? fmt::format(form, std::forward<Values>(values)...) : "");
  }

  std::vector<std::string> all;
};

std::string joined(std::vector<std::string> words) {
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, " "));
}

void add_layout_details(const Case& product, Words& words) {
  for (const auto& [operand, increment, stride] : {std::tuple{'a', product.inc_a, product.stride_a},
                                                   {'b', product.inc_b, product.stride_b},
                                                   {'d', product.inc_d, product.stride_d}}) {
    words.add(increment != 1, "inc_{}={}", operand, increment);
    words.add(product.batch > 1 && stride, "stride_{}={}", operand, stride.value_or(0));
  }
  words.add(product.conjugate_a && !product.trans_a, "conjugate_a");
  words.add(product.conjugate_b && !product.trans_b, "conjugate_b");
  words.add(product.misalignment != 0, "misalignment={}", product.misalignment);
}

void add_details_of_c(const Case& product, Words& words) {
  const lacuna_dense c = layout_of_c(product);
  const lacuna_dense d = layout_of_d(product);
  const auto strides = [](const lacuna_dense& view) {
    return std::array{view.row_stride, view.col_stride, view.batch_stride};
  };
  words.add(product.reads_c() && !product.in_place, "out_of_place");
  words.add(product.reads_c() && c.type != d.type, "c_type={}", lacuna_type_name(c.type));
  words.add(product.reads_c() && strides(c) != strides(d), "c_strides={}/{}/{}", c.row_stride, c.col_stride,
            c.batch_stride);
}

void add_epilogue_details(const Case& product, Words& words) {
  words.add(product.alpha_place != Scalar::on_host, "device_alpha");
  words.add(product.beta_place == Scalar::on_device, "device_beta");
  words.add(product.beta_place == Scalar::per_row, "beta_vector");
  const bool has_bias = product.bias != Bias::none;
  words.add(has_bias && product.bias_type != LACUNA_F32, "bias_type={}", lacuna_type_name(product.bias_type));
  words.add(has_bias && product.bias_stride != 0, "bias_stride={}", product.bias_stride);
  words.add(product.row_scale, "row_scale");
  words.add(product.col_scale, "col_scale");
  words.add(product.scale_d, "scale_d");
  words.add(product.scale_type != LACUNA_F32, "scale_type={}", lacuna_type_name(product.scale_type));
  Case usual;
  set_activation(usual, product.activation);
  words.add(product.activation != LACUNA_ACTIVATION_NONE && (product.p != usual.p || product.q != usual.q),
            "activation_args={}/{}", product.p, product.q);
}

void add_details(const Case& product, Words& words) {
  words.add(product.b_type != product.a_type, "b_type={}", lacuna_type_name(product.b_type));
  words.add(product.format == Format::structured && product.prune == LACUNA_PRUNE_TILE, "prune=tile");
  words.add(product.right_factor == RightFactor::a_transposed, "syrk");
  words.add(product.right_factor == RightFactor::ones, "axpy");
  add_layout_details(product, words);
  add_details_of_c(product, words);
  add_epilogue_details(product, words);
  for (const std::string& word : feature_words(product)) words.all.push_back(word);
}

// All but its set, name, shape and type.
std::vector<std::string> choices_of(const Case& product) {
  Words words;
  words.add(true, "{}", task_name(product.task));
  words.add(true, "{}", format_name(product.format));
  words.add(product.sparse_b, "sparse_b");
  words.add(has_any_sparsity(product.format), "sparsity={:g}", product.sparsity);
  words.add(product.format == Format::blocked_ell, "block={}", product.block);
  words.add(product.optimize, "optimized");
  words.add(true, "to_{}", lacuna_type_name(product.d_type));
  words.add(product.bias != Bias::none, "bias={}", bias_name(product.bias));
  words.add(product.activation != LACUNA_ACTIVATION_NONE, "{}", activation_name(product.activation));
  words.add(product.alpha_is_given, "alpha={}", scalar_text(product.alpha, product.alpha_imag));
  words.add(true, "beta={}", scalar_text(product.beta, product.beta_imag));
  words.add(true, "lda={}", leading_dimension(product, layout_of_a(product), product.trans_a));
  words.add(true, "ldb={}", leading_dimension(product, layout_of_b(product), product.trans_b));
  words.add(true, "ldd={}", leading_dimension(product, layout_of_d(product), false));
  words.add(true, "{}", product.test.category);
  add_details(product, words);
  return words.all;
}

}  // namespace

std::string shape_text(const Case& product) {
  std::string text = fmt::format("{}x{}x{} {}{}", product.m, product.n, product.k,
                                 transposition_letter(product.trans_a, product.conjugate_a),
                                 transposition_letter(product.trans_b, product.conjugate_b));
  if (product.order == Order::col_major) text += " col";
  if (product.batch != 1) text += fmt::format(" *{}", product.batch);
  return text;
}

std::string where(const Row& row) { return joined({row.product.set, shape_text(row.product), row.variant}); }

std::string scalar_text(double real, double imaginary) {
  return imaginary == 0 ? fmt::format("{}", real) : fmt::format("{}{:+}i", real, imaginary);
}

int64_t leading_dimension(const Case& product, const lacuna_dense& operand, bool transposed) {
  return (product.order == Order::row_major) != transposed ? operand.row_stride : operand.col_stride;
}

std::string details_text(const Case& product) {
  Words words;
  add_details(product, words);
  return joined(words.all);
}

std::vector<std::string> variants_of(const std::vector<Case>& cases) {
  std::map<std::tuple<std::string, std::string, std::string, lacuna_type>, std::vector<size_t>> look_alikes;
  for (size_t i = 0; i < cases.size(); ++i) {
    look_alikes[{cases[i].set, cases[i].name, shape_text(cases[i]), cases[i].a_type}].push_back(i);
  }
  std::vector<std::string> variants(cases.size());
  for (const auto& [looks, members] : look_alikes) {
    std::vector<std::vector<std::string>> choices;
    for (const size_t member : members) choices.push_back(choices_of(cases[member]));
    for (size_t choice = 0; choice < choices[0].size(); ++choice) {
      if (!std::ranges::all_of(choices, [&](const auto& words) { return words[choice] == choices[0][choice]; }))
        continue;
      for (std::vector<std::string>& words : choices) words[choice].clear();
    }
    std::map<std::string, size_t> repeats;
    for (size_t i = 0; i < members.size(); ++i) {
      const std::string variant = joined({cases[members[i]].name, joined(choices[i])});
      const size_t repeat = ++repeats[variant];
      variants[members[i]] = joined({variant, repeat > 1 ? fmt::format("#{}", repeat) : ""});
    }
  }
  return variants;
}

}  // namespace lacuna::clients::bench
