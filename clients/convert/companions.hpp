// Tensors whose meaning depends on others: scales, zero points, masks, and packed forms.
#pragma once

#include <string>
#include <vector>

#include "convert/checkpoint.hpp"

namespace lacuna::convert {

// The other tensors that have a say in what a weight means.
std::vector<const lacuna_tensor_info*> find_companions(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor,
                                                       const Name& name);

inline constexpr const char* importable_form = "compressed-tensors' pack-quantized";

// The name of the form, such as "GPTQ", if the tensor is a packed weight of a form that cannot be read. Else empty.
std::string packed_form(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor);

struct Companions {
  // Why the tensor stays as it is, whatever the options. Empty if it can be converted.
  std::string reason_to_copy;
  // One for all of it, or one for each row, which a product's epilogue can apply. Null if there is none.
  const lacuna_tensor_info* scale = nullptr;

  [[nodiscard]] bool scales_rows() const { return scale != nullptr && scale->rows * scale->cols > 1; }
};

Companions companions_of(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, const Name& name);

}  // namespace lacuna::convert
