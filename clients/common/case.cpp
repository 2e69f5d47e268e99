#include "common/case.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "common/numbers.hpp"
#include "common/random.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t most_experts = 65536;

// Sizes from a file may be of any magnitude.
int64_t saturating_product(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}

lacuna_dense layout(const Case& product, lacuna_type type, int64_t rows, int64_t cols, const Placement& placement) {
  const bool by_rows = (product.order == Order::row_major) != placement.transposed;
  const int64_t ld =
      placement.ld != 0 ? placement.ld : std::max<int64_t>(saturating_product(by_rows ? cols : rows, placement.inc), 1);
  const int64_t batch_stride = placement.batch_stride.value_or(saturating_product(ld, by_rows ? rows : cols));
  const lacuna_dense matrix =
      lacuna_strided(nullptr, type, rows, cols, by_rows ? ld : placement.inc, by_rows ? placement.inc : ld);
  return lacuna_batched(matrix, product.batch, batch_stride);
}

// An input that is broadcast is set up, pruned and compressed once.
lacuna_dense as_input(lacuna_dense view, bool conjugate) {
  if (view.batch_stride == 0) view.batch_count = std::min<int64_t>(view.batch_count, 1);
  view.conjugate = conjugate ? 1 : 0;
  return view;
}

Placement placement_of_d(const Case& product) { return {false, product.ldd, product.inc_d, product.stride_d}; }

struct Axis {
  int64_t stride;
  int64_t extent;
};

// Whether each axis steps over all the shorter ones.
bool lie_apart(std::array<Axis, 3> axes) {
  std::ranges::sort(axes, {}, &Axis::stride);
  double last = 0;  // sizes from a file may overflow an integer
  for (const auto& [stride, extent] : axes) {
    if (extent <= 1) continue;
    if (static_cast<double>(stride) <= last) return false;
    last += static_cast<double>(extent - 1) * static_cast<double>(stride);
  }
  return true;
}

bool is_empty(const lacuna_dense& view) { return view.rows == 0 || view.cols == 0; }

Bias along_other_axis(Bias bias) {
  if (bias == Bias::per_row) return Bias::per_col;
  return bias == Bias::per_col ? Bias::per_row : bias;
}

bool has_compact_form(lacuna_type type) { return element_bytes(type) == 2 || type == LACUNA_F32; }

const char* conflict_in_codes(const Case& product) {
  const auto [codes, group_size, zero_points, f32_scales] = product.quantization;
  if (!product.is_quantized()) {
    return product.quantization == Quantization{} ? nullptr : "a group size, zero points and scales need codes";
  }
  if (product.format != Format::structured && product.format != Format::bitmap) return "codes need 2:4 or a bitmap";
  if (codes == LACUNA_CODES_I4 && product.format == Format::bitmap) return "a bitmap's codes are i8 or e4m3";
  if (codes == LACUNA_CODES_E4M3 && zero_points) return "zero points need integer codes";
  const bool is_group = group_size == 0 || (group_size >= 32 && std::has_single_bit(static_cast<uint64_t>(group_size)));
  return is_group ? nullptr : "the group size is a power of two from 32 on, or 0 for a whole row";
}

const char* conflict_in_experts(const Case& product) {
  if (product.experts.count < 0 || product.experts.count > most_experts) return "there are at most 65536 experts";
  if (!product.is_grouped()) return nullptr;
  if (product.format != Format::structured && product.format != Format::bitmap) return "experts are 2:4 or bitmaps";
  const bool is_batch = product.batch != 1 || product.stride_a == 0;
  return is_batch || product.sparse_b || product.matrix ? "experts go with no batch, sparse B or named matrix"
                                                        : nullptr;
}

const char* conflict_in_training(const Case& product) {
  const bool picks = product.reduce == LACUNA_REDUCE_MAX || product.reduce == LACUNA_REDUCE_MIN;
  if (product.winners && !picks) return "only max and min have winners";
  if ((product.reduce || !product.has_values) && product.format != Format::csr) {
    return "a reduction, and a matrix without values, need CSR";
  }
  if (product.task != Task::sddmm) return nullptr;
  if (product.format == Format::dense || product.is_compact()) return "SDDMM samples CSR, blocked-ELL or plain 2:4";
  const bool has_more = product.reduce || product.is_grouped() || product.sparse_b;
  return has_more ? "SDDMM has no reduction, no experts and no sparse B" : nullptr;
}

}  // namespace

Case with_sparse_a(const Case& product) {
  Case turned = product;
  if (!product.sparse_b) return turned;
  turned.sparse_b = false;
  turned.order = product.order == Order::row_major ? Order::col_major : Order::row_major;
  std::swap(turned.m, turned.n);
  std::swap(turned.trans_a, turned.trans_b);
  std::swap(turned.conjugate_a, turned.conjugate_b);
  std::swap(turned.lda, turned.ldb);
  std::swap(turned.inc_a, turned.inc_b);
  std::swap(turned.a_type, turned.b_type);
  std::swap(turned.stride_a, turned.stride_b);
  std::swap(turned.row_scale, turned.col_scale);
  turned.bias = along_other_axis(product.bias);
  return turned;
}

lacuna_dense layout_of_a(const Case& product) {
  const Placement placement{product.trans_a, product.lda, product.inc_a, product.stride_a};
  lacuna_dense a = layout(product, product.a_type, product.m, product.k, placement);
  if (product.task == Task::sddmm) a.batch_stride = 0;  // the items share one pattern
  a = as_input(a, product.conjugate_a);
  if (product.is_grouped()) a.batch_count = product.experts.count;
  return a;
}

lacuna_dense layout_of_b(const Case& product) {
  const Placement placement{product.trans_b, product.ldb, product.inc_b, product.stride_b};
  return as_input(layout(product, product.b_type, product.k, product.n, placement), product.conjugate_b);
}

lacuna_dense layout_of_c(const Case& product) {
  return layout(product, product.c_type.value_or(product.d_type), product.m, product.n,
                product.c_placement.value_or(placement_of_d(product)));
}

lacuna_dense layout_of_d(const Case& product) {
  return layout(product, product.d_type, product.m, product.n, placement_of_d(product));
}

std::vector<int64_t> group_ends(const Case& product) {
  const int64_t count = product.experts.count;
  const int64_t cols = std::max<int64_t>(product.n - product.experts.spare_cols, 0);
  std::vector<int64_t> ends(count, cols);
  for (int64_t cut = 0; cut < count - 1; ++cut) {
    const uint64_t bits = random_bits(~product.seed, cut == 1 ? 0 : cut);  // the first two coincide
    ends[cut] = static_cast<int64_t>(bits % (static_cast<uint64_t>(cols) + 1));
  }
  std::ranges::sort(ends);
  return ends;
}

const char* conflict_in(const Case& product) {
  for (const auto conflict_in_part : {conflict_in_codes, conflict_in_experts, conflict_in_training}) {
    if (const char* const conflict = conflict_in_part(product)) return conflict;
  }
  if (product.period != 0 && product.format != Format::bitmap) return "a pattern such as 6:8 needs a bitmap";
  if (!product.is_compact() && !product.is_grouped()) return nullptr;
  if (product.task != Task::multiply) return "only a product takes a bitmap, codes or experts";
  const bool has_types = has_compact_form(product.a_type) && product.b_type == product.a_type;
  return has_types ? nullptr : "a bitmap, codes and experts need the type f16, bf16 or f32";
}

bool has_valid_sizes(const lacuna_dense& input) {
  if (std::min({input.rows, input.cols, input.batch_count, input.row_stride, input.col_stride, input.batch_stride}) <
      0) {
    return false;
  }
  return is_empty(input) || input.row_stride == 0 || input.col_stride == 0 ||
         lie_apart({{{input.row_stride, input.rows}, {input.col_stride, input.cols}, {}}});
}

bool has_valid_sizes(const Case& product) {
  const Case turned = with_sparse_a(product);
  if (!has_valid_sizes(layout_of_a(turned))) return false;
  if (!product.is_product()) return true;
  const lacuna_dense d = layout_of_d(turned);
  return has_valid_sizes(layout_of_b(turned)) && has_valid_sizes(layout_of_c(turned)) && has_valid_sizes(d) &&
         (is_empty(d) ||
          lie_apart({{{d.row_stride, d.rows}, {d.col_stride, d.cols}, {d.batch_stride, d.batch_count}}}));
}

double unsaturating_alpha(const Case& product) {
  const double largest_term = product.a_type == LACUNA_I8 ? 128 * 128 : 1;
  // The sum of k such terms deviates by a third of the root of k, so this is six deviations.
  const double large_sum = 2 * largest_term * std::sqrt(static_cast<double>(product.k));
  const double limit = largest_finite(product.d_type);
  return large_sum <= limit ? 1 : std::exp2(std::floor(std::log2(limit / large_sum)));
}

double sparsity_of(const Case& product) {
  if (has_any_sparsity(product.format)) return product.sparsity;
  return product.format == Format::structured ? 0.5 : 0;
}

bool has_dense_a(const Case& product) {
  if (!product.matrix || !has_indices(product.format)) return true;
  const double elements = static_cast<double>(product.m) * static_cast<double>(product.k);
  return elements <= 0x1p20 || (elements <= 0x1p30 && elements <= 128 * static_cast<double>(product.matrix->entries));
}

Quantization usual_quantization(lacuna_codes codes) { return {codes, codes == LACUNA_CODES_I4 ? 128 : 0}; }

void set_activation(Case& product, lacuna_activation activation) {
  product.activation = activation;
  product.p = activation == LACUNA_ACTIVATION_LEAKY_RELU ? 0.01 : 1;
  product.q = 1;
  if (activation == LACUNA_ACTIVATION_CLIPPED_RELU) std::tie(product.p, product.q) = std::pair(0, 6);
}

std::vector<lacuna_type> output_types(lacuna_type input, Format format) {
  if (format != Format::structured && element_bytes(input) == 2) return {input, LACUNA_F32};
  if (input == LACUNA_F16) return {LACUNA_F16, LACUNA_F32, LACUNA_BF16};
  if (input == LACUNA_BF16) return {LACUNA_BF16, LACUNA_F32, LACUNA_F16};
  if (input == LACUNA_I8) return {LACUNA_I32, LACUNA_F32, LACUNA_I8, LACUNA_F16, LACUNA_BF16};
  if (!is_fp8_type(input)) return {input};
  std::vector<lacuna_type> types{LACUNA_F16, LACUNA_F32, LACUNA_BF16};
  for (const lacuna_type type : fp8_types) types.push_back(type);
  return types;
}

lacuna_type default_output_type(lacuna_type input) { return output_types(input).front(); }

bool has_product(lacuna_type a, lacuna_type b, lacuna_type d, Format format) {
  if (format == Format::csr && a == LACUNA_F32 && element_bytes(b) == 2) a = b;
  const bool pair = is_fp8_type(a) ? is_fp8_type(b) : a == b && a != LACUNA_I32;
  return pair && std::ranges::count(output_types(a, format), d) != 0;
}

}  // namespace lacuna::clients
