// hipBLASLt's one function, in rocBLAS's words.
#include <fmt/core.h>

#include "common/sizes/call.hpp"

namespace lacuna::clients::sizes {
namespace {

enum class Scale : uint8_t { none, scalar, vector };

// Releases have written letters, numbers and truth values, and PyTorch's TunableOp writes the scale's type.
Scale scale_of(const std::string& mode) {
  if (mode.empty() || mode == "0" || mode == "false" || mode == "none") return Scale::none;
  if (mode == "1" || mode == "s" || mode == "true" || mode == "scalar" || mode == "f32_r") return Scale::scalar;
  if (mode == "2" || mode == "v" || mode == "vector") return Scale::vector;
  throw NotRun(fmt::format("Lacuna has scales for a matrix, a row or a column, but not hipBLASLt's mode '{}'", mode));
}

// Scalars on the device fold into alpha and beta.
void restate_scales(Call& call) {
  const Scale a = scale_of(call.scale_a);
  const Scale b = scale_of(call.scale_b);
  call.row_scale = call.row_scale || a == Scale::vector;
  call.col_scale = b == Scale::vector;
  call.device_alpha = a == Scale::scalar || b == Scale::scalar;
  call.device_beta = call.scale_c && call.beta.value_or(0) != 0;
  call.scale_type.clear();  // here it is alpha's type, and every scale is f32
}

void restate_bias_and_activation(Call& call) {
  // TunableOp has no key for a bias. It names an activation, or a bias's type beside its scales, only with one.
  if (!call.activation_after_bias.empty()) call.activation = call.activation_after_bias;
  call.bias = call.bias || !call.activation_after_bias.empty() || (call.scale_a == "f32_r" && !call.bias_type.empty());
  if (call.bias_type.empty() || call.bias_type == "default") call.bias_type = call.d_type;
  if (!call.bias) call.bias_type.clear();
  if (call.activation == "swish") call.activation = "silu";
  call.activation_p = call.activation_q = std::nullopt;  // those that Lacuna has take none in hipBLASLt
}

}  // namespace

void restate_matmul(Call& call) {
  if (call.is_grouped()) throw NotRun("Lacuna has no grouped product");
  if (call.gradient) throw NotRun("Lacuna has no epilogue for gradients");
  if (call.second_output) throw NotRun("Lacuna's epilogue has no second output");
  if (call.amax_a || call.amax_b || call.amax_d) throw NotRun("Lacuna's products compute no largest magnitude");
  if (call.precision.empty() && call.a_type.empty()) call.precision = "f16";
  for (std::string* type : {&call.a_type, &call.b_type, &call.d_type}) {
    if (type->empty()) *type = call.precision;
  }
  restate_scales(call);
  restate_bias_and_activation(call);
  call.out_of_place = !call.c_is_d;
  // Without strides a batch is packed, which also stands for an array of pointers.
  call.function = call.batch_mode == 0 && call.batch_count != 1 ? "gemm_strided_batched_ex" : "gemm_batched_ex";
}

}  // namespace lacuna::clients::sizes
