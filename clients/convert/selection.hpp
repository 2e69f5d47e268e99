// Tells the weights of linear layers and ordinary convolutions from all else. docs/convert.md lists the rules.
#pragma once

#include <cstdint>
#include <lacuna/lacuna.hpp>

#include "convert/checkpoint.hpp"

namespace lacuna::convert {

// What a weight is by its name and its rank.
enum class Form : uint8_t { matrix, experts, convolution, transposed_convolution, unknown };

Form form_of(const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, const Name& name);

class Selection {
 public:
  Selection(const Handle& host, const Checkpoint& checkpoint);

  // Null for a weight that is converted by default. The tensor has two axes or more.
  [[nodiscard]] const char* reason_to_copy(const lacuna_tensor_info& tensor, const Name& name, bool has_layout) const;

 private:
  [[nodiscard]] const char* doubt_of_matrix(const lacuna_tensor_info& tensor, const Name& name) const;
  [[nodiscard]] const char* doubt_of_convolution(const lacuna_tensor_info& tensor, const Name& name) const;
  [[nodiscard]] bool is_last_layer(const Name& name) const;

  const Handle& host_;
  const Checkpoint& checkpoint_;
  size_t weights_ = 0;
  bool has_blocks_ = false;
  bool has_biases_ = false;
};

}  // namespace lacuna::convert
