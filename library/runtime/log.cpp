#include "runtime/log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <variant>

#include "common/enums.hpp"
#include "common/layout.hpp"

namespace lacuna {
namespace {

// Numbers are written exactly, whatever the program's locale.
class Command {
 public:
  explicit Command(const char* function) { add("-f", function); }

  void add(const std::string& word) { text_ += ' ' + word; }
  void add(const std::string& flag, const char* word) { add(flag + ' ' + word); }
  void add(const std::string& flag, lacuna_type type) { add(flag, lacuna_type_name(type)); }
  void add(const std::string& flag, int64_t number) { add(flag + ' ' + std::to_string(number)); }
  void add(const std::string& flag, double number) {
    std::array<char, 32> digits{};
    std::to_chars(digits.begin(), digits.end(), number);
    add(flag, digits.data());
  }
  void add_if(bool condition, const std::string& flag) {
    if (condition) add(flag);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "lacuna-bench";
};

// A checked view has stride 0 along an axis of extent 1, which lies whichever way the other axis allows.
void add_layout(Command& command, const std::string& name, const View& view, const Dimensions& extents) {
  const auto stride = [](int64_t own, int64_t extent, int64_t other, int64_t other_extent) {
    if (extent > 1) return own;
    return other == 1 ? other_extent : 1;
  };
  const int64_t row_stride = stride(view.row_stride, extents.rows, view.col_stride, extents.cols);
  const int64_t col_stride = stride(view.col_stride, extents.cols, view.row_stride, extents.rows);
  const int64_t increment = std::min(row_stride, col_stride);
  command.add("--" + name + "_type", view.type);
  command.add("--order_" + name, col_stride < row_stride ? "R" : "C");
  command.add("--ld" + name, std::max(row_stride, col_stride));
  if (increment != 1) command.add("--inc_" + name, increment);
  if (extents.batch > 1) command.add("--stride_" + name, view.batch_stride);
}

void add_factor(Command& command, const std::string& name, const Operand& factor, int64_t batch) {
  add_layout(command, name, factor.view, {factor.extents.rows, factor.extents.cols, batch});
  command.add_if(factor.view.conjugate, "--conjugate_" + name);
}

void add_misalignment(Command& command, std::initializer_list<View> views) {
  int64_t most = 0;
  for (const View& view : views) {
    most = std::max(most, static_cast<int64_t>(reinterpret_cast<uintptr_t>(view.data) % 16) / size_of(view.type));
  }
  if (most != 0) command.add("--misalignment", most);
}

void add_codes(Command& command, const Compact& a) {
  command.add("--codes", name_in(codes_names, a.codes));
  command.add("--group-size", a.group_bits == whole_row_bits ? 0 : int64_t{1} << a.group_bits);
  command.add_if(a.zero_points.data != nullptr, "--zero-points");
  command.add_if(a.scales.type != a.type, "--f32_scales");
}

void add_format(Command& command, const lacuna_sparse_s& a) {
  const auto [rows, cols, batch] = a.matrix.extents;
  const auto add_sparsity = [&](double stored, double places) {
    command.add("--sparsity", places == 0 ? 1 : std::max(0.0, 1 - (stored / places)));
  };
  command.add("--a_type", a.matrix.type);
  if (a.format().id != LACUNA_FORMAT_2_4) command.add("--format", a.format().word);
  if (const auto* csr = std::get_if<Csr>(&a.matrix.arrays)) {
    add_sparsity(static_cast<double>(csr->entries), static_cast<double>(csr->is_stacked() ? batch : 1) * rows * cols);
  } else if (const auto* ell = std::get_if<BlockedEll>(&a.matrix.arrays)) {
    command.add("--block", ell->block_size);
    add_sparsity(static_cast<double>(ell->width), static_cast<double>(ceil_div(cols, ell->block_size)));
  }
  if (const auto* compact = std::get_if<Compact>(&a.matrix.arrays)) {
    if (compact->is_bitmap)
      add_sparsity(static_cast<double>(compact->entries), static_cast<double>(batch) * rows * cols);
    if (compact->codes != LACUNA_CODES_NONE) add_codes(command, *compact);
  }
  command.add_if(a.repacked || a.route.estimated_us != 0, "--optimize");
}

void add_scalars(Command& command, const Epilogue& epilogue) {
  command.add("--alpha", epilogue.alpha);
  if (epilogue.alpha_imag != 0) command.add("--alphai", epilogue.alpha_imag);
  command.add("--beta", epilogue.beta);
  if (epilogue.beta_imag != 0) command.add("--betai", epilogue.beta_imag);
  command.add_if(epilogue.device_alpha.data != nullptr, "--device_alpha");
  if (epilogue.device_beta.data == nullptr) return;
  command.add(epilogue.device_beta.row_stride != 0 ? "--beta_vector_scaling" : "--device_beta");
}

void add_scales(Command& command, const Epilogue& epilogue) {
  const View* first = nullptr;
  const bool is_gated = (epilogue.scale_d.row_stride | epilogue.scale_d.col_stride) != 0;
  command.add_if(epilogue.residual.data != nullptr, "--residual");
  for (const auto& [flag, scale] : {std::pair{"--alpha_vector_scaling", &epilogue.row_scale},
                                    {"--col_scale", &epilogue.col_scale},
                                    {is_gated ? "--gate" : "--scale_d", &epilogue.scale_d}}) {
    if (scale->data == nullptr) continue;
    command.add(flag);
    if (first == nullptr) first = scale;
  }
  if (first != nullptr) command.add("--scale_type", first->type);
}

void add_bias_and_activation(Command& command, const Epilogue& epilogue) {
  constexpr std::array axes{"scalar", "row", "col", "full"};
  if (const View& bias = epilogue.bias; bias.data != nullptr) {
    command.add("--bias_vector --bias_type", bias.type);
    command.add("--bias_axis", axes.at((bias.row_stride != 0 ? 1 : 0) + (bias.col_stride != 0 ? 2 : 0)));
    if (bias.batch_stride != 0) command.add("--bias_stride", bias.batch_stride);
  }
  if (epilogue.activation == LACUNA_ACTIVATION_NONE) return;
  command.add("--activation_type", name_in(activation_names, epilogue.activation));
  command.add("--activation_arg1", epilogue.p);
  command.add("--activation_arg2", epilogue.q);
}

Command product_of(const char* function, const Operand& b, const Operand& d) {
  Command command(function);
  command.add("-m", d.extents.rows);
  command.add("-n", d.extents.cols);
  command.add("-k", b.extents.rows);
  if (d.extents.batch != 1) command.add("--batch_count", d.extents.batch);
  return command;
}

void add_epilogue(Command& command, const Epilogue& epilogue, const View& d) {
  command.add_if(epilogue.c.data != d.data, "--outofplace");
  add_scalars(command, epilogue);
  add_scales(command, epilogue);
  add_bias_and_activation(command, epilogue);
}

void add_all_but_a(Command& command, const Operand& b, const Operand& d, const Epilogue& epilogue) {
  add_factor(command, "b", b, d.extents.batch);
  if (epilogue.c.data != nullptr) add_layout(command, "c", epilogue.c, d.extents);
  add_layout(command, "d", d.view, d.extents);
  command.add_if(d.extents.batch > 1, "--any_stride");
  add_epilogue(command, epilogue, d.view);
}

}  // namespace

std::unique_ptr<Log> Log::from_environment() {
  const char* const path = std::getenv("LACUNA_LOG_FILE");
  return path == nullptr || *path == '\0' ? nullptr : std::make_unique<Log>(path);
}

Log::Log(const char* path) try : file_(path, O_WRONLY | O_CREAT | O_APPEND, "write it", 0666) {
} catch (const FileError& error) {
  fail(LACUNA_BAD_FILE, "LACUNA_LOG_FILE: cannot write ", path, ": ", error.cause.message());
}

void Log::spmm(const lacuna_sparse_s& a, const Operand& b, const Operand& d, const Epilogue& epilogue,
               const Call& call) {
  Command command = product_of("spmm", b, d);
  add_format(command, a);
  if (const auto* csr = std::get_if<Csr>(&a.matrix.arrays)) {
    command.add_if(csr->entries > 0 && csr->values.data == nullptr, "--no_values");
  }
  if (call.operation == Operation::reduce) command.add("--reduce", name_in(reduce_names, call.reduce));
  command.add_if(call.winners.data != nullptr, "--winners");
  command.add_if(a.matrix.extents.batch == 1 && d.extents.batch > 1, "--stride_a 0");
  add_all_but_a(command, b, d, epilogue);
  add_misalignment(command, {b.view, d.view});
  write(command.text());
}

// lacuna-bench takes the operands of the product whose gradient this is: A lies as its D does, and B is its B's
// transpose.
void Log::sddmm(const Operand& a, const Operand& b, const lacuna_sparse_s& pattern, const Operand& values,
                const Epilogue& epilogue) {
  const int64_t batch = values.extents.batch;
  const Operand right{b.name, {b.extents.cols, b.extents.rows, batch}, transposed(b.view)};
  Operand left{a.name, {a.extents.rows, a.extents.cols, batch}, a.view};
  left.view.type = values.view.type;
  // A D cannot be broadcast, so each item gets its own.
  if (a.view.batch_stride == 0) left.view.batch_stride = a.view.index(0, a.extents.rows, a.extents.cols) + 1;
  Command command = product_of("sddmm", right, left);
  add_format(command, pattern);
  command.add_if(pattern.matrix.extents.batch == 1 && batch > 1, "--stride_a 0");
  add_factor(command, "b", right, batch);
  add_layout(command, "d", left.view, left.extents);
  command.add_if(batch > 1, "--any_stride");
  add_epilogue(command, epilogue, values.view);
  add_misalignment(command, {a.view, b.view});
  write(command.text());
}

void Log::grouped(const lacuna_sparse_s& a, Operand b, Operand d, const Epilogue& epilogue) {
  b.extents.batch = d.extents.batch = 1;
  Command command = product_of("spmm", b, d);
  add_format(command, a);
  command.add("--experts", a.matrix.extents.batch);
  add_all_but_a(command, b, d, epilogue);
  add_misalignment(command, {b.view, d.view});
  write(command.text());
}

void Log::gemm(const Operand& a, const Operand& b, const Operand& d, const Epilogue& epilogue) {
  Command command = product_of("gemm_strided_batched_ex", b, d);
  add_factor(command, "a", a, d.extents.batch);
  add_all_but_a(command, b, d, epilogue);
  add_misalignment(command, {a.view, b.view, d.view});
  write(command.text());
}

void Log::conversion(const char* function, const Operand& dense, lacuna_prune prune) {
  Command command(function);
  command.add("-m", dense.extents.rows);
  command.add("-k", dense.extents.cols);
  if (dense.extents.batch != 1) command.add("--batch_count", dense.extents.batch);
  add_factor(command, "a", dense, dense.extents.batch);
  if (prune != LACUNA_PRUNE_STRIP) command.add("--prune_algo", name_in(prune_names, prune));
  add_misalignment(command, {dense.view});
  write(command.text());
}

// One appending write for each line, so that handles and processes may share a file. A full disk fails no product.
void Log::write(const std::string& command) const {
  const std::string line = command + '\n';
  while (::write(file_.number(), line.data(), line.size()) < 0 && errno == EINTR) continue;
}

}  // namespace lacuna
