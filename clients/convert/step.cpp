#include "convert/step.hpp"

namespace lacuna::convert {

bool stays_dense(const lacuna_tensor_info& tensor, const Options& options) {
  return tensor.format == LACUNA_FORMAT_DENSE && options.format == LACUNA_FORMAT_DENSE && !options.drops_values();
}

lacuna_type type_after(const lacuna_tensor_info& tensor, const Options& options) {
  if (options.type != stored_type) return options.type;
  if (stays_dense(tensor, options) || (tensor.type != stored_type && tensor.type != LACUNA_I32)) return tensor.type;
  // No sparse matrix has these integers, so they become floats that are wide enough.
  return is_any(tensor.dtype, "*32 *64") ? LACUNA_F64 : LACUNA_F32;
}

Options options_for(const Step& step, Options options) {
  if (step.is_expanded()) return {};
  // Codes that were calibrated are pruned only on request.
  if (step.quantized != nullptr && options.prunes_by_default) options.prune = LACUNA_PRUNE_NONE;
  return options;
}

lacuna_tensor_info result_of(const Step& step, const Options& options) {
  if (step.is_copied()) return *step.tensor;
  const Options own = options_for(step, options);
  lacuna_tensor_info result = laid_out(*step.tensor, step.layout);
  result.format = own.format;
  result.type = type_after(*step.tensor, own);
  if (step.keeps_codes) {
    if (own.format == LACUNA_FORMAT_BITMAP && result.codes == LACUNA_CODES_I4) result.codes = LACUNA_CODES_I8;
    return result;
  }
  result.codes = own.codes;
  result.zero_points = own.zero_points ? 1 : 0;
  result.group_size =
      own.codes == LACUNA_CODES_NONE ? 0 : own.group_size.value_or(lacuna_default_quantization(own.codes).group_size);
  return result;
}

}  // namespace lacuna::convert
