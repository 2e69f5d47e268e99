#include "common/sizes/call.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "common/names.hpp"
#include "common/sizes/source.hpp"
#include "common/text.hpp"

namespace lacuna::clients::sizes {
namespace {

constexpr Key inert(std::string_view name, std::string_view flags) { return {name, flags, {}}; }
constexpr Key inert_switch(std::string_view name, std::string_view flags) { return {name, flags, {}, {}, {}, true}; }
constexpr Key inert_switch(std::string_view flags) { return inert_switch(flags, flags); }

constexpr std::string_view transpositions = "n|t|c|*";
constexpr std::string_view orders = "c|r|n";  // hipsparselt-bench writes n for "as --order"

constexpr std::array table{
    Key{"function", "-f,--function", &Call::function, "spmm, gemm, gemv, dot, axpy, syrk, prune, compress and others"},
    Key{"rocblas_function", "", &Call::typed_function},
    Key{"hipsparselt_function", "", &Call::typed_function},
    Key{"name", "", &Call::name},
    Key{"category", "", &Call::category},
    Key{"m", "-m,--sizem", &Call::m, "The rows of A and D"},
    Key{"n", "-n,--sizen", &Call::n, "The columns of B and D; several, between commas, give a call each"},
    Key{"k", "-k,--sizek", &Call::k, "The columns of A"},
    Key{"batch_count", "--batch_count", &Call::batch_count, "The items in a batch"},
    Key{"precision", "-r,--type,--precision", &Call::precision, "The type of A and B, such as f16, i8, e4m3 or f32_r"},
    Key{"a_type", "--a_type", &Call::a_type, "The type of A; likewise --b_type and --c_type"},
    Key{"b_type", "--b_type", &Call::b_type},
    Key{"c_type", "--c_type", &Call::c_type},
    Key{"d_type", "--out-type,--d_type", &Call::d_type,
        "The type of D; by default i32 from i8, f16 from FP8, and else A's"},
    Key{"transa", "--transposeA", &Call::trans_a, "N, T or C", transpositions},
    Key{"transb", "--transposeB", &Call::trans_b, "N, T or C", transpositions},
    Key{"order", "--order", &Call::order, "C, the default, or R; --order_a to --order_d set one operand's", orders},
    Key{"ordera", "--order_a", &Call::order_a, "", orders},
    Key{"orderb", "--order_b", &Call::order_b, "", orders},
    Key{"orderc", "--order_c", &Call::order_c, "", orders},
    Key{"orderd", "--order_d", &Call::order_d, "", orders},
    Key{"lda", "--lda", &Call::lda, "Packed by default; likewise --ldb, --ldc and --ldd"},
    Key{"ldb", "--ldb", &Call::ldb},
    Key{"ldc", "--ldc", &Call::ldc},
    Key{"ldd", "--ldd", &Call::ldd},
    Key{"stride_a", "--stride_a", &Call::stride_a, "Between batch items; likewise for b, c, d, x and y"},
    Key{"stride_b", "--stride_b", &Call::stride_b},
    Key{"stride_c", "--stride_c", &Call::stride_c},
    Key{"stride_d", "--stride_d", &Call::stride_d},
    Key{"stride_x", "--stride_x", &Call::stride_x},
    Key{"stride_y", "--stride_y", &Call::stride_y},
    Key{"incx", "--incx", &Call::incx},
    Key{"incy", "--incy", &Call::incy},
    Key{"any_stride", "--any_stride", &Call::any_stride},
    Key{"outofplace", "--outofplace,--c_noalias_d", &Call::out_of_place, "C is not D"},
    Key{"c_noalias_d", "", &Call::out_of_place},
    Key{"alpha", "--alpha", &Call::alpha, "Likewise --beta, and --alphai and --betai for imaginary parts"},
    Key{"alphai", "--alphai", &Call::alpha_imag},
    Key{"beta", "--beta", &Call::beta},
    Key{"betai", "--betai", &Call::beta_imag},
    Key{"pointer_mode_host", "", &Call::scalars_on_host},
    Key{"pointer_mode_device", "", &Call::scalars_on_device},
    Key{"alpha_vector_scaling", "--alpha_vector_scaling", &Call::row_scale},
    Key{"bias_vector", "--bias,--bias_vector", &Call::bias, "Fuse a bias for each row of D"},
    Key{"bias_stride", "--bias_stride", &Call::bias_stride},
    Key{"bias_type", "--bias_type", &Call::bias_type},
    Key{"activation_type", "--activation,--activation_type", &Call::activation,
        "Fuse relu, clipped_relu, leaky_relu, gelu, gelu_erf, silu, abs, sigmoid or tanh"},
    Key{"activation_arg1", "--activation_arg1", &Call::activation_p},
    Key{"activation_arg2", "--activation_arg2", &Call::activation_q},
    Key{"sparse_b", "--sparse_b", &Call::sparse_b, "B is the sparse operand"},
    Key{"prune_algo", "--prune_algo", &Call::prune, "0 or tile, 1 or strip, or none", "0|1|tile|strip|none"},
    Key{"initialization", "--initialization", &Call::initialization},
    Key{"api", "--api", &Call::api},
    Key{"graph_test", "", &Call::in_graph},
    Key{"repeatability_check", "", &Call::repeated},
    Key{"iters", "-i,--iters", &Call::iterations},
    Key{"call_count", "", &Call::call_count},

    // What Lacuna's own log needs beyond those.
    Key{"format", "--format", &Call::format, "The format of A: 2:4, csr, blocked-ell, bitmap or dense",
        "2:4|csr|blocked-ell|bitmap|dense"},
    Key{"sparsity", "--sparsity", &Call::sparsity,
        "The share of the elements, or of blocked-ELL's blocks, that is dropped; 0.9 by default"},
    Key{"block", "--block", &Call::block, "The side of blocked-ELL's blocks; 32 by default"},
    Key{"optimize", "--optimize,--optimise", &Call::optimize, "Call lacuna_sparse_optimize first"},
    Key{"pattern", "--pattern", &Call::pattern, "A bitmap that keeps so many of every so many columns, such as 6:8"},
    Key{"codes", "--codes", &Call::codes, "Quantise 2:4 or a bitmap: i4, i8, e4m3 or none", "i4|i8|e4m3|none"},
    Key{"group_size", "--group-size,--group_size", &Call::group_size,
        "The columns that share a scale, or 0 for a row; by default 128 for i4, and else 0"},
    Key{"zero_points", "--zero-points,--zero_points", &Call::zero_points, "Integer codes have zero points"},
    Key{"f32_scales", "--f32-scales,--f32_scales", &Call::f32_scales, "The codes' scales are f32, not of A's type"},
    Key{"experts", "--experts", &Call::experts, "A grouped product: so many matrices share the N columns, unevenly"},
    Key{"gate", "--gate", &Call::gate, "Fuse a factor for each element of D, as in SwiGLU"},
    Key{"residual", "--residual", &Call::residual, "Fuse a last term for each element of D"},
    Key{"sddmm", "--sddmm", &Call::sddmm, "In place of the product, the gradient of A's values"},
    Key{"reduce", "--reduce", &Call::reduce, "In place of a CSR row's sum: mean, max or min", "sum|mean|max|min"},
    Key{"winners", "--winners", &Call::winners, "With max or min, store the winning entries too"},
    Key{"no_values", "--no-values,--no_values", &Call::no_values, "CSR has no values, so that all are ones"},
    Key{"inc_a", "--inc_a", &Call::inc_a},
    Key{"inc_b", "--inc_b", &Call::inc_b},
    Key{"inc_c", "--inc_c", &Call::inc_c},
    Key{"inc_d", "--inc_d", &Call::inc_d},
    Key{"misalignment", "--misalignment", &Call::misalignment},
    Key{"conjugate_a", "--conjugate_a", &Call::conjugate_a},
    Key{"conjugate_b", "--conjugate_b", &Call::conjugate_b},
    Key{"device_alpha", "--device_alpha", &Call::device_alpha},
    Key{"device_beta", "--device_beta", &Call::device_beta},
    Key{"beta_vector_scaling", "--beta_vector_scaling", &Call::beta_per_row},
    Key{"col_scale", "--col_scale", &Call::col_scale},
    Key{"scale_d", "--scale_d", &Call::scale_d},
    Key{"scale_type", "--scale_type", &Call::scale_type},
    Key{"bias_axis", "--bias_axis", &Call::bias_axis, "", "row|col|scalar|full"},

    // Lacuna meets these as it is: it has one way to accumulate, to choose a kernel and to take a time.
    inert("compute_type", "--compute_type"),
    inert("flags", "--flags"),
    inert("algo", "--algo"),
    inert("solution_index", "--solution_index"),
    inert("func_version", "--func_version"),
    inert("atomics_mode", ""),
    inert("os_flags", ""),
    inert("devices", ""),
    inert("uplo", "--uplo"),
    inert("cold_iters", "-j,--cold_iters"),
    inert("search_iters", "--search_iters"),
    inert("math_mode", "--math_mode"),
    inert("user_allocated_workspace", "--workspace"),
    inert("flush_batch_count", "--flush_batch_count"),
    inert("flush_memory_size", "--flush_memory_size"),
    inert_switch("--search"),
    inert_switch("--fortran"),
    inert_switch("--atomics_allowed"),
    inert_switch("--atomics_not_allowed"),
    inert_switch("--log_function_name"),
    inert_switch("--log_datatype"),
};

constexpr Key word_or_switch(std::string_view name, std::string_view flags, std::string Call::* field) {
  return {name, flags, field, {}, {}, true};
}

constexpr std::array file_table{
    // hipBLASLt's. Where a name is in the table above too, only its flag is new.
    Key{"transa", "--transA", &Call::trans_a, "", transpositions},
    Key{"transb", "--transB", &Call::trans_b, "", transpositions},
    word_or_switch("scalea", "--scaleA", &Call::scale_a),
    word_or_switch("scaleb", "--scaleB", &Call::scale_b),
    Key{"scalec", "--scaleC", &Call::scale_c},
    Key{"scaled", "--scaleD", &Call::scale_d},
    Key{"scalealpha_vector", "--scaleAlpha_vector", &Call::row_scale},
    Key{"activation", "", &Call::activation_after_bias},
    Key{"c_equal_d", "--c_equal_d", &Call::c_is_d},
    Key{"batch_mode", "--batch_mode", &Call::batch_mode},
    word_or_switch("grouped_gemm", "--grouped_gemm", &Call::grouped),
    Key{"gradient", "--gradient", &Call::gradient},
    Key{"use_e", "--use_e", &Call::second_output},
    Key{"amaxscalea", "--amaxScaleA", &Call::amax_a},
    Key{"amaxscaleb", "--amaxScaleB", &Call::amax_b},
    Key{"amaxd", "--amaxD", &Call::amax_d},

    // These choose, name or time one of its kernels, or belong to an epilogue that is skipped.
    inert("api_method", "--api_method"),
    inert("algo_method", "--algo_method"),
    inert("requested_solution_num", "--requested_solution"),
    inert("skip_slow_solution_ratio", "--skip_slow_solution_ratio"),
    inert("solution_name", ""),
    inert("kernel_name", ""),
    inert("gsu_vector", "--splitk"),
    inert("wgm_vector", "--wgm"),
    inert("rotating", "--rotating"),
    inert("compute_input_typea", "--compute_input_typeA"),
    inert("compute_input_typeb", "--compute_input_typeB"),
    inert("bias_source", "--bias_source"),
    inert("aux_type", "--aux_type"),
    inert("lde", "--lde"),
    inert("stride_e", "--stride_e"),
    inert_switch("swizzlea", "--swizzleA"),
    inert_switch("swizzleb", "--swizzleB"),
    inert_switch("flush", "--flush"),
    inert_switch("use_gpu_timer", "--use_gpu_timer"),
    inert_switch("print_kernel_info", "--print_kernel_info"),

    // rocBLAS's, for routines that are skipped.
    inert("side", "--side"),
    inert("diag", "--diag"),
};

bool is_listed(std::string_view word, std::string_view list, char separator) {
  for (size_t end = 0; !list.empty(); list.remove_prefix(std::min(end + 1, list.size()))) {
    end = std::min(list.find(separator), list.size());
    if (list.substr(0, end) == word) return true;
  }
  return false;
}

template <class Number>
Number parsed(std::string_view text, const char* rule) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc{} && stop == text.data() + text.size();
  if (!whole || std::isnan(static_cast<double>(value))) throw std::invalid_argument(rule);
  return value;
}

struct Assignment {
  Call* call;
  const Key* key;
  std::string_view text;
  std::string word = lower_case(text);

  void operator()(std::monostate /*inert*/) const { call->inert[std::string(key->name)] = word; }
  void operator()(int64_t Call::* field) const { call->*field = parsed<int64_t>(text, "a whole number"); }
  void operator()(Call::Size Call::* field) const { call->*field = parsed<int64_t>(text, "a whole number"); }

  // NaN asks for a zero that must leave its operands unread, which every zero is tested for.
  void operator()(Call::Number Call::* field) const {
    call->*field = is_listed(word, ".nan|nan|-nan", '|') ? 0 : parsed<double>(text, "a number");
  }

  void operator()(bool Call::* field) const {
    call->*field = is_listed(word, "true|yes|on|1", '|');
    if (!(call->*field) && !is_listed(word, "false|no|off|0", '|')) throw std::invalid_argument("true or false");
  }

  void operator()(std::string Call::* field) const {
    if (!key->choices.empty() && !is_listed(word, key->choices, '|')) {
      throw std::invalid_argument("one of " + std::string(key->choices));
    }
    if (field == &Call::pattern && !periodic_pattern_named(word)) {
      throw std::invalid_argument("such as 6:8, with at most 256 in a period");
    }
    call->*field = field == &Call::name || field == &Call::category ? text : word;
  }
};

using Index = std::unordered_map<std::string_view, const Key*>;

// A log may have millions of keys, so the tables are not searched for each.
Index index_by(std::string_view Key::* words) {
  Index index;
  for (const std::span<const Key> part : {keys(), std::span<const Key>(file_table)}) {
    for (const Key& key : part) {
      for (std::string_view list = key.*words; !list.empty();) {
        const std::string_view word = list.substr(0, list.find(','));
        index.emplace(word, &key);
        list.remove_prefix(std::min(word.size() + 1, list.size()));
      }
    }
  }
  return index;
}

const Key* find_key(const Index& index, std::string_view word) {
  const auto found = index.find(word);
  return found == index.end() ? nullptr : found->second;
}

}  // namespace

std::span<const Key> keys() { return table; }

const Key* key_named(std::string_view lower_case_name) {
  static const Index index = index_by(&Key::name);
  return find_key(index, lower_case_name);
}

const Key* key_of_flag(std::string_view flag) {
  static const Index index = index_by(&Key::flags);
  return find_key(index, flag);
}

void assign(Call& call, const Key& key, std::string_view text) { std::visit(Assignment{&call, &key, text}, key.field); }

}  // namespace lacuna::clients::sizes
