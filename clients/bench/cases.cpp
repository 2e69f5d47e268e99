#include "bench/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/numbers.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {
namespace {

void require_sets(const std::vector<Case>& cases, const Options& options) {
  std::vector<std::string> names;
  for (const Case& product : cases) {
    if (names.empty() || names.back() != product.set) names.push_back(product.set);
  }
  for (const std::string& prefix : options.sets) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(prefix); })) continue;
    throw BadUsage(
        fmt::format("no set's name starts with '{}'; {} has {}", prefix, options.file, fmt::join(names, ", ")));
  }
}

// A leading dimension belongs to the old layout, so an operand that is turned is packed.
void transpose(std::optional<bool> wanted, bool& transposed, int64_t& ld) {
  if (wanted.value_or(transposed) == transposed) return;
  transposed = !transposed;
  ld = 0;
}

Case overridden(Case product, const Options& options) {
  product.format = options.format.value_or(product.format);
  if (options.type) {
    product.a_type = product.b_type = *options.type;
    product.d_type = default_output_type(*options.type);
  }
  product.d_type = options.out_type.value_or(product.d_type);
  transpose(options.trans_a, product.trans_a, product.lda);
  transpose(options.trans_b, product.trans_b, product.ldb);

  if (product.d_type != LACUNA_I32) product.alpha = unsaturating_alpha(product);  // peers scale i32 by integers only
  if (options.bias) product.bias = Bias::per_row;
  product.activation = options.activation;
  if (product.activation == LACUNA_ACTIVATION_LEAKY_RELU) product.p = 0.01;
  if (product.activation == LACUNA_ACTIVATION_CLIPPED_RELU) {
    product.p = 0;
    product.q = 6;
  }
  return product;
}

}  // namespace

Selection select_cases(const std::vector<Case>& in_file, const Options& options) {
  require_sets(in_file, options);
  Selection selection;
  for (const Case& product : in_file) {
    const auto names_it = [&](const std::string& prefix) { return product.set.starts_with(prefix); };
    if (!options.sets.empty() && std::ranges::none_of(options.sets, names_it)) continue;
    const bool too_large = options.max_gflop && operations(product) > *options.max_gflop * 1e9;
    (too_large ? selection.left_out : selection.cases).push_back(overridden(product, options));
  }
  if (selection.cases.empty()) throw BadUsage("--max-gflop leaves out every row");
  return selection;
}

double operations(const Case& product) {
  const double each = is_complex_type(product.a_type) ? 8 : 2;
  return each * product.batch * product.m * product.n * product.k;
}

double bytes_moved(const Case& product) {
  const double m = product.m;
  const double n = product.n;
  const double k = product.k;
  const double a_row = product.format == Format::structured
                           ? (2 * std::ceil(k / 4) * element_bytes(product.a_type)) + std::ceil(k / 8)
                           : k * element_bytes(product.a_type);
  return product.batch *
         ((m * a_row) + (k * n * element_bytes(product.b_type)) + (m * n * element_bytes(product.d_type)));
}

std::string shape_text(const Case& product) {
  std::string text = fmt::format("{}x{}x{} {}{}", product.m, product.n, product.k, product.trans_a ? 'T' : 'N',
                                 product.trans_b ? 'T' : 'N');
  if (product.order == Order::col_major) text += " col";
  if (product.batch != 1) text += fmt::format(" *{}", product.batch);
  return text;
}

}  // namespace lacuna::clients::bench
