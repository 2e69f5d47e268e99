#include "bench/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "bench/matrices.hpp"
#include "bench/model.hpp"
#include "common/matrix.hpp"
#include "common/numbers.hpp"

namespace lacuna::clients::bench {
namespace {

// A leading dimension and a stride belong to the old layout, so an operand that is turned is packed.
void transpose(std::optional<char> letter, bool& transposed, bool& conjugated, int64_t& ld,
               std::optional<int64_t>& stride) {
  if (!letter) return;
  conjugated = letter == 'c';
  if (std::exchange(transposed, letter != 'n') == (letter != 'n')) return;
  ld = 0;
  if (stride != 0) stride.reset();
}

Case overridden(Case product, const Overrides& overrides) {
  product.format = overrides.format.value_or(product.format);
  product.sparsity = overrides.sparsity.value_or(product.sparsity);
  product.block = overrides.block.value_or(product.block);
  product.optimize |= overrides.optimize;
  if (overrides.format || overrides.sparsity) product.period = 0;
  overrides.features.apply_to(product);
  if (overrides.type) {
    product.a_type = product.b_type = *overrides.type;
    product.d_type = default_output_type(*overrides.type);
    product.c_type.reset();
    if (!is_complex_type(product.a_type)) product.alpha_imag = product.beta_imag = 0;
  }
  product.d_type = overrides.out_type.value_or(product.d_type);
  transpose(overrides.trans_a, product.trans_a, product.conjugate_a, product.lda, product.stride_a);
  transpose(overrides.trans_b, product.trans_b, product.conjugate_b, product.ldb, product.stride_b);
  if (overrides.bias) product.bias = Bias::per_row;
  if (overrides.activation) set_activation(product, *overrides.activation);

  // Peers scale i32 by integers only.
  if (!product.alpha_is_given && product.d_type != LACUNA_I32) product.alpha = unsaturating_alpha(product);
  product.data = Data::random;  // a GPU is faster on simple values
  product.b_data.reset();
  return product;
}

// Null if it can be timed.
const char* why_untimed(const Case& product) {
  if (const char* const conflict = conflict_in(product)) return conflict;
  if (product.task == Task::bad_arguments || !has_valid_sizes(product)) {
    return "such a call must be refused, which lacuna-test --yaml checks";
  }
  const lacuna_dense result = product.is_product() ? layout_of_d(product) : layout_of_a(with_sparse_a(product));
  return result.rows == 0 || result.cols == 0 || result.batch_count == 0 ? "an empty result takes no time" : nullptr;
}

double elements(const lacuna_dense& view) {
  return static_cast<double>(view.batch_count) * static_cast<double>(view.rows) * static_cast<double>(view.cols);
}

double dense_bytes(const lacuna_dense& view) { return elements(view) * element_bytes(view.type); }

double stored_values(const Case& product) {
  const lacuna_dense a = layout_of_a(product);
  if (product.format != Format::structured) return elements(a) * (1 - sparsity_of(product));
  return static_cast<double>(a.batch_count) * a.rows * 2 * std::ceil(a.cols / 4.0);
}

// SDDMM reads none.
double bytes_of_a_value(const Case& product) {
  if (!product.has_values || product.task == Task::sddmm) return 0;
  if (!product.is_quantized()) return element_bytes(product.a_type);
  return product.quantization.codes == LACUNA_CODES_I4 ? 0.5 : 1;
}

double scale_bytes_of_a_row(const Case& product) {
  if (!product.is_quantized()) return 0;
  const auto [codes, group_size, zero_points, f32_scales] = product.quantization;
  const double groups = group_size > 0 ? std::ceil(static_cast<double>(product.k) / group_size) : 1;
  return groups * (element_bytes(f32_scales ? LACUNA_F32 : product.a_type) + (zero_points ? 1 : 0));
}

// With those of the views that are indexed as D is.
double bytes_of_a_result(const Case& product) {
  const int views = (product.reads_c() ? 1 : 0) + (product.gate != Elementwise::none ? 1 : 0) +
                    (product.residual != Elementwise::none ? 1 : 0);
  return element_bytes(product.d_type) + (views * element_bytes(product.c_type.value_or(product.d_type))) +
         (product.winners ? element_bytes(carrier_of(product.index_type)) : 0);
}

}  // namespace

SizeFile read_cases(const Options& options) {
  if (!options.tokens.empty()) return model_cases(options.file, options.tokens);
  if (!options.file.empty()) return read_size_file(options.file, options.include_folders);
  if (!options.matrices.empty()) return matrix_cases(options);
  SizeFile file;
  for (const sizes::Call& call : options.calls) {
    const std::string raised = add_call(file, call, sizes::Dialect::bench);
    if (!raised.empty()) file.warnings.push_back(raised);
  }
  return file;
}

Selection select_cases(SizeFile file, const Options& options) {
  try {
    narrow(file, options.sets, options.categories);
  } catch (const std::invalid_argument& error) {
    throw BadUsage(error.what());
  }
  Selection selection{.cases = {}, .left_out = {}, .skipped = std::move(file.skipped), .unread = file.unread};
  for (const Case& row : file.cases) {
    const Case product = overridden(row, options.overrides);
    if (const char* const reason = options.list ? conflict_in(product) : why_untimed(product)) {
      ++selection.skipped[{product.set, product.test.category, reason}];
      continue;
    }
    const bool too_large = options.max_gflop && operations(product) > *options.max_gflop * 1e9;
    (too_large ? selection.left_out : selection.cases).push_back(product);
  }
  if (!selection.cases.empty()) return selection;
  if (!selection.left_out.empty()) throw BadUsage("--max-gflop leaves out every row");
  throw BadUsage(fmt::format("no case is left. {}", fmt::join(skip_notes(selection.skipped), " ")));
}

Case without_epilogue(Case product) {
  if (!product.is_product()) return product;
  product.reduce.reset();
  product.winners = false;
  product.gate = product.residual = Elementwise::none;
  product.bias = Bias::none;
  product.row_scale = product.col_scale = product.scale_d = false;
  product.activation = LACUNA_ACTIVATION_NONE;
  product.alpha_place = product.beta_place = Scalar::on_host;
  if (product.reads_c()) {
    product.in_place = true;
    product.c_type.reset();
    product.c_placement.reset();
  }
  return product;
}

bool has_epilogue(const Case& product) { return product != without_epilogue(product); }

bool is_sparse_product(const Case& product) {
  return product.task == Task::multiply && product.format != Format::dense;
}

double operations(const Case& product) {
  if (!product.is_product()) return 0;
  const double each = is_complex_type(product.a_type) ? 8 : 2;
  if (product.matrix) return each * product.batch * product.matrix->entries * product.n;
  return each * product.batch * product.m * product.n * product.k;
}

double stored_bytes(const Case& product) {
  const lacuna_dense a = layout_of_a(product);
  const double rows = static_cast<double>(a.batch_count) * a.rows;
  const double cols = a.cols;
  const double kept = stored_values(product);
  const double bytes = (kept * bytes_of_a_value(product)) + (rows * scale_bytes_of_a_row(product));
  constexpr double index = 4;
  switch (product.format) {
    case Format::structured:
      return bytes + (rows * std::ceil(cols / 8));
    case Format::bitmap:
      return bytes + (rows * (std::ceil(cols / 8) + (index * std::ceil(cols / LACUNA_BITMAP_SEGMENT))));
    case Format::csr:
      return bytes + ((kept + rows) * index);
    case Format::blocked_ell:
      return bytes + (kept * index / product.block / product.block);
    default:
      return bytes;
  }
}

double share_of_a_read(const Case& product) {
  if (!product.is_grouped() || conflict_in(product) != nullptr) return 1;
  const std::vector<int64_t> ends = group_ends(product);
  std::set<int64_t> distinct(ends.begin(), ends.end());
  distinct.erase(0);
  return static_cast<double>(distinct.size()) / static_cast<double>(ends.size());
}

double bytes_moved(const Case& product) {
  const Case turned = with_sparse_a(product);
  const double dense_a = dense_bytes(layout_of_a(turned));
  if (product.task == Task::check) return dense_a;
  if (product.task == Task::prune) return 2 * dense_a;
  if (!product.is_product()) return dense_a + stored_bytes(turned);
  const bool is_sddmm = product.task == Task::sddmm;
  const double results = is_sddmm ? product.batch * stored_values(turned) : elements(layout_of_d(turned));
  const double left = is_sddmm ? elements(layout_of_d(turned)) * element_bytes(product.b_type) : 0;
  return (share_of_a_read(turned) * stored_bytes(turned)) + left + dense_bytes(layout_of_b(turned)) +
         (results * bytes_of_a_result(turned));
}

}  // namespace lacuna::clients::bench
