// What a peer's call means as one of our cases.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "common/names.hpp"
#include "common/numbers.hpp"
#include "common/sizes/call.hpp"

namespace lacuna::clients::sizes {
namespace {

bool take_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

// rocblas_sgemm is gemm in f32, and rocblas_gemm_ex is gemm_ex. Either may end in _64.
void untype_function(Call& call) {
  std::string name = call.typed_function.substr(call.typed_function.find('_') + 1);
  take_suffix(name, "_64");
  call.function = name;
  for (const std::string_view routine : {"gemm", "gemv", "dot", "axpy", "syrk", "spmm", "prune", "compress"}) {
    const size_t start = name.find(routine);
    if (start == 0 || start > 3) continue;
    call.precision = name.substr(0, start);
    call.function = name.substr(start);
    if (start < 3) continue;
    // The letters of hssgemv are the types of the input, the sums and the output, where t is bf16.
    const auto type_of = [](char letter) { return letter == 't' ? std::string("bf16") : std::string(1, letter); };
    std::tie(call.precision, call.c_type) = std::pair(type_of(name[0]), type_of(name[2]));
  }
}

// What the suffixes of a function's name say.
struct Form {
  bool bad_arguments;
  bool is_ex;
  bool is_strided;
  bool is_batched;
};

// Leaves the routine, such as gemm.
Form take_form(std::string& function) {
  if (function.empty()) function = "spmm";
  Form form{};
  form.bad_arguments = take_suffix(function, "_bad_arg");
  form.is_ex = take_suffix(function, "_ex");
  form.is_strided = take_suffix(function, "_strided_batched");
  form.is_batched = form.is_strided || take_suffix(function, "_batched");
  return form;
}

// BLAS's other routines, as the gemm that each is.
void restate_as_gemm(Call& call, Case& product) {
  const std::string routine = std::exchange(call.function, "gemm");
  const bool transposed = call.trans_a == "t" || call.trans_a == "c";
  if (routine == "syrk") {
    call.m = call.n;
    call.trans_b = transposed ? "n" : "t";
    call.ldb = call.lda;
    call.stride_b = call.stride_a;
    product.right_factor = RightFactor::a_transposed;
    return;
  }
  if (call.incx < 1 || call.incy < 1) throw NotRun("the increments of vectors must be positive");
  call.trans_b = "n";
  call.ldb = call.ldc = std::nullopt;
  const auto length = std::exchange(call.n, 1);
  if (routine == "gemv") {
    call.k = length;
    if (transposed) std::swap(call.m, call.k);
    std::tie(call.inc_b, call.stride_b) = std::pair(call.incx, call.stride_x);
    std::tie(call.inc_c, call.stride_c) = std::pair(call.incy, call.stride_y);
    return;
  }
  call.lda = std::nullopt;
  std::tie(call.inc_a, call.stride_a) = std::pair(call.incx, call.stride_x);
  if (routine == "axpy") {
    std::tie(call.m, call.k, call.trans_a, call.beta, call.beta_imag) = std::tuple(length, 1, "n", 1, 0);
    std::tie(call.inc_c, call.stride_c) = std::pair(call.incy, call.stride_y);
    product.right_factor = RightFactor::ones;
    return;
  }
  std::tie(call.m, call.k, call.trans_a) = std::tuple(1, length, routine == "dotc" ? "c" : "t");
  std::tie(call.inc_b, call.stride_b) = std::pair(call.incy, call.stride_y);
  call.alpha = call.alpha_imag = call.beta = call.beta_imag = std::nullopt;
  call.stride_c = std::nullopt;
}

// Leaves the function as gemm, spmm or a conversion.
void read_function(Call& call, Case& product) {
  if (!call.typed_function.empty()) untype_function(call);
  const std::string asked = call.function;
  std::string& function = call.function;
  const bool tests_matmul = function == "matmul_bad_arg";
  if (function == "matmul" || tests_matmul) restate_matmul(call);
  const Form form = take_form(function);

  constexpr std::array<std::string_view, 6> restated{"gemv", "dot", "dotu", "dotc", "axpy", "syrk"};
  const bool has_d = form.is_ex && function == "gemm";
  if (form.is_ex && function == "axpy") call.a_type = call.b_type;  // its a_type is alpha's
  if (std::ranges::count(restated, function) != 0) restate_as_gemm(call, product);
  if (const auto task = task_named(function)) {
    product.task = *task;
  } else if (function != "gemm" && function != "spmm") {
    throw NotRun(fmt::format("Lacuna has no function '{}'", asked));
  }
  if (form.bad_arguments || tests_matmul) product.task = Task::bad_arguments;
  // hipSPARSELt's batches are strided under either name.
  if (function != "gemm") return;
  product.format = Format::dense;
  if (!form.is_batched) call.batch_count = 1;
  // rocBLAS's other kind of batch is an array of pointers, for which a packed batch stands.
  if (form.is_batched && !form.is_strided) call.stride_a = call.stride_b = call.stride_c = call.stride_d = std::nullopt;
  if (!has_d) call.inc_d = call.inc_c;
  // Under INTERNAL, stride_d is an offset that rocBLAS cancels again.
  if (!has_d || call.api.starts_with("internal")) call.ldd = call.stride_d = std::nullopt;
}

void read_format(const Call& call, Case& product) {
  product.format = format_named(call.format).value_or(product.format);
  product.sparse_b = call.sparse_b;
  product.sparsity = call.sparsity.value_or(product.sparsity);
  product.block = call.block.value_or(product.block);
  product.optimize = call.optimize;
  call.apply_to(product);
  const bool is_share = product.sparsity >= 0 && product.sparsity <= 1;
  if (!is_share || product.block < 1) {
    throw NotRun("the sparsity must be from 0 to 1, and the block at least 1");
  }
  if (call.prune == "0" || call.prune == "tile") product.prune = LACUNA_PRUNE_TILE;
  if (call.prune == "none") product.prune = LACUNA_PRUNE_NONE;
}

lacuna_type required_type(const std::string& name, lacuna_type otherwise) {
  if (name.empty()) return otherwise;
  if (const auto type = type_spelled(name)) return *type;
  throw NotRun(fmt::format("Lacuna has no type '{}'", name));
}

void read_types(const Call& call, Case& product) {
  const lacuna_type usual = required_type(call.precision, call.function == "gemm" ? LACUNA_F32 : LACUNA_F16);
  product.a_type = required_type(call.a_type, usual);
  product.b_type = required_type(call.b_type, product.a_type);
  product.d_type = required_type(call.d_type, required_type(call.c_type, default_output_type(product.b_type)));
  const lacuna_type c_type = required_type(call.c_type, product.d_type);
  if (c_type != product.d_type) product.c_type = c_type;
  product.bias_type = required_type(call.bias_type, element_bytes(product.a_type) == 2 ? product.a_type : LACUNA_F32);
  product.scale_type = required_type(call.scale_type, LACUNA_F32);
  if (!product.is_product() && product.task != Task::bad_arguments) return;
  if (product.task == Task::sddmm) product.a_type = product.b_type;  // the pattern's values are not read
  if (!has_product(product.a_type, product.b_type, product.d_type, product.format)) {
    throw NotRun(fmt::format("there is no product of {} and {} into {}", lacuna_type_name(product.a_type),
                             lacuna_type_name(product.b_type), lacuna_type_name(product.d_type)));
  }
}

void read_scalars(const Call& call, Case& product) {
  const bool complex = is_complex_type(product.a_type);
  product.alpha = call.alpha.value_or(1);
  product.beta = call.beta.value_or(0);
  product.alpha_imag = complex ? call.alpha_imag.value_or(0) : 0;
  product.beta_imag = complex ? call.beta_imag.value_or(0) : 0;
  product.alpha_is_given = call.alpha || call.alpha_imag;
  const bool on_device = call.scalars_on_device && !call.scalars_on_host;
  if (on_device || call.device_alpha) product.alpha_place = Scalar::on_device;
  if (on_device || call.device_beta) product.beta_place = Scalar::on_device;
  if (call.beta_per_row) product.beta_place = Scalar::per_row;
}

void read_epilogue(const Call& call, Case& product) {
  read_scalars(call, product);
  product.row_scale = call.row_scale;
  product.col_scale = call.col_scale;
  product.scale_d = call.scale_d;
  if (call.bias) product.bias = bias_named(call.bias_axis).value_or(Bias::per_row);
  product.bias_stride = call.bias_stride >= 0 ? call.bias_stride : std::max<int64_t>(call.m, 0);
  const auto activation = call.activation.empty() ? LACUNA_ACTIVATION_NONE : activation_named(call.activation);
  if (!activation) throw NotRun(fmt::format("Lacuna has no activation '{}'", call.activation));
  set_activation(product, *activation);
  product.p = call.activation_p.value_or(product.p);
  product.q = call.activation_q.value_or(product.q);
}

void read_test(const Call& call, Case& product) {
  product.test = {.category = call.category,
                  .both_scalar_places = call.scalars_on_host && call.scalars_on_device,
                  .in_graph = call.in_graph,
                  .runs = call.repeated ? std::max<int64_t>(call.iterations, 2) : 1};
  if (call.initialization.starts_with("rand_int")) product.data = Data::small_integers;
  if (product.a_type != LACUNA_F16) return;
  if (call.initialization == "denorm" || call.initialization == "special") {
    std::tie(product.data, product.b_data) = std::pair(Data::large, Data::subnormal);
  } else if (call.initialization == "denorm2") {
    std::tie(product.data, product.b_data) = std::pair(Data::subnormal, Data::large);
  }
}

class LayoutReader {
 public:
  LayoutReader(const Call& call, Dialect dialect) : call_(&call), dialect_(dialect) {}

  // Returns the names of the strides that were raised.
  std::vector<std::string> read(Case& product) {
    const Call& call = *call_;
    std::tie(product.m, product.n, product.k, product.batch) = std::tuple(call.m, call.n, call.k, call.batch_count);
    product.order = is_row_major(call.order_d) ? Order::row_major : Order::col_major;
    product.conjugate_a = call.trans_a == "c" || call.conjugate_a;
    product.conjugate_b = call.trans_b == "c" || call.conjugate_b;
    product.misalignment = std::clamp<int64_t>(call.misalignment, 0, 256);

    const auto store = [](const Placement& placement, int64_t& ld, int64_t& inc, std::optional<int64_t>& stride) {
      std::tie(ld, inc, stride) = std::tuple(placement.ld, placement.inc, placement.batch_stride);
      return placement.transposed;
    };
    const Placement a = placement('a', call.m, call.k, call.trans_a, call.order_a, call.lda, call.inc_a, call.stride_a);
    const Placement b = placement('b', call.k, call.n, call.trans_b, call.order_b, call.ldb, call.inc_b, call.stride_b);
    product.trans_a = store(a, product.lda, product.inc_a, product.stride_a);
    product.trans_b = store(b, product.ldb, product.inc_b, product.stride_b);

    // Whichever of C and D is not described lies as the other does.
    const bool alike = is_row_major(call.order_c) == is_row_major(call.order_d) && call.inc_c == call.inc_d;
    const auto either = [&](Call::Size own, Call::Size other) { return own || !alike ? own : other; };
    const Placement c = placement('c', call.m, call.n, "n", call.order_c, either(call.ldc, call.ldd), call.inc_c,
                                  either(call.stride_c, call.stride_d));
    const Placement d = placement('d', call.m, call.n, "n", call.order_d, either(call.ldd, call.ldc), call.inc_d,
                                  either(call.stride_d, call.stride_c));
    store(d, product.ldd, product.inc_d, product.stride_d);
    if (c != d) product.c_placement = c;
    product.in_place = !call.out_of_place && c == d && !product.c_type;
    return raised_;
  }

 private:
  [[nodiscard]] bool is_row_major(const std::string& order) const {
    return (order == "r" || order == "c" ? order : call_->order) == "r";
  }

  Placement placement(char operand, int64_t rows, int64_t cols, const std::string& transposition,
                      const std::string& order, Call::Size ld, int64_t inc, Call::Size stride) {
    const bool by_rows = is_row_major(order) != (transposition == "t" || transposition == "c");
    const double line = static_cast<double>(by_rows ? cols : rows) * static_cast<double>(inc);
    int64_t leading = ld.value_or(0);  // our own 0 is packed
    if (dialect_ == Dialect::bench) {
      const double least_line = line - static_cast<double>(inc) + 1;
      if (ld && (leading <= 0 || static_cast<double>(leading) < least_line)) {
        raise(ld, fmt::format("ld{}", operand));
        leading = 0;
      }
      const double item = (static_cast<double>(leading) * static_cast<double>((by_rows ? rows : cols) - 1));
      const double least_item = leading != 0 ? item + least_line : line * static_cast<double>(by_rows ? rows : cols);
      const bool overlaps =
          operand >= 'c' && !call_->any_stride && static_cast<double>(stride.value_or(0)) < least_item;
      if (stride && (*stride < 0 || (overlaps && call_->batch_count > 1))) {
        raise(stride, fmt::format("stride_{}", operand));
      }
    } else if (ld && leading == 0 && line > 0) {
      leading = -1;  // too small
    }
    if (line > 0 && static_cast<double>(leading) == line) leading = 0;
    return {by_rows != is_row_major(call_->order_d), leading, inc, stride};
  }

  // To packed. A negative one asks for that.
  void raise(Call::Size& size, std::string name) {
    if (size >= 0) raised_.push_back(std::move(name));
    size.reset();
  }

  const Call* call_;
  Dialect dialect_;
  std::vector<std::string> raised_;
};

}  // namespace

std::string_view sizes_needed_by(Call call) {
  if (!call.typed_function.empty()) untype_function(call);
  const std::string& routine = call.function;
  if (take_form(call.function).bad_arguments || call.is_grouped()) return "";
  if (routine == "gemm" || routine == "spmm" || routine == "matmul" || routine == "sddmm") return "mnk";
  if (routine == "gemv") return "mn";
  if (routine == "syrk") return "nk";
  if (routine == "axpy" || routine.starts_with("dot")) return "n";
  if (!task_named(routine)) return "";
  return call.sparse_b ? "nk" : "mk";
}

std::string add_call(SizeFile& file, const Call& call, Dialect dialect) {
  Case product{.set = call.name, .count = std::max<int64_t>(call.call_count, 1)};
  Call plain = call;
  try {
    read_function(plain, product);
    read_format(plain, product);
    read_types(plain, product);
    read_epilogue(plain, product);
    read_test(plain, product);
  } catch (const NotRun& reason) {
    ++file.skipped[{call.name, call.category, reason.what()}];
    return {};
  }
  const std::vector<std::string> raised = LayoutReader(plain, dialect).read(product);
  if (const char* const conflict = conflict_in(product)) {
    ++file.skipped[{call.name, call.category, conflict}];
    return {};
  }
  file.cases.push_back(std::move(product));
  if (raised.empty()) return {};
  return fmt::format("too small, and so taken as packed: {}", fmt::join(raised, ", "));
}

}  // namespace lacuna::clients::sizes
