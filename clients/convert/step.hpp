// What is to become of one tensor.
#pragma once

#include <string>

#include "convert/layout.hpp"
#include "convert/options.hpp"
#include "convert/quantized.hpp"

namespace lacuna::convert {

struct Step {
  const lacuna_tensor_info* tensor;
  std::string reason_to_copy;  // empty for a tensor that is converted
  Layout layout;
  const QuantizedWeight* quantized = nullptr;  // if the tensor is made of such parts
  bool keeps_codes = false;

  [[nodiscard]] bool converts() const { return reason_to_copy.empty(); }
  // In the place of a copy that no loader could read, OUT gets the weights that its codes stand for.
  [[nodiscard]] bool is_expanded() const { return !converts() && quantized != nullptr; }
  [[nodiscard]] bool is_copied() const { return !converts() && quantized == nullptr; }
};

// The options as they apply to this tensor.
Options options_for(const Step& step, Options options);
// Whether the options can change no more than its type.
bool stays_dense(const lacuna_tensor_info& tensor, const Options& options);
// The type in which a converted tensor is written: 0 if it keeps a dtype that is no lacuna_type.
lacuna_type type_after(const lacuna_tensor_info& tensor, const Options& options);
// The tensor as OUT will have it, but for its stored_bytes. It points into the step.
lacuna_tensor_info result_of(const Step& step, const Options& options);

}  // namespace lacuna::convert
