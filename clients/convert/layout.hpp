// What each axis of a weight is for, and so how the weight becomes the matrix that its layer multiplies by.
#pragma once

#include <lacuna/io.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::convert {

// A matrix's rows are the outputs, and its columns the taps of a kernel and, within each tap, the inputs.
struct Layout {
  std::vector<int32_t> axes;  // as in lacuna_tensor_info
  size_t batch_rank = 0;

  // From a word for each axis, as in "batch,in,out" or "out,in,k,k". Nothing if the text is no such list.
  static std::optional<Layout> parse(const std::string& text);
  // That of the matrix which a load of the tensor gives.
  static Layout stored(const lacuna_tensor_info& tensor);

  bool operator==(const Layout&) const = default;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] int32_t output_axis() const { return axes[batch_rank]; }
  [[nodiscard]] int32_t input_axis() const { return axes.back(); }
  [[nodiscard]] bool has_taps() const { return axes.size() > batch_rank + 2; }
};

// The tensor with the layout's axes, batch, rows and columns. It points into the layout.
lacuna_tensor_info laid_out(lacuna_tensor_info tensor, const Layout& layout);

// The matrices as a view of the tensor's elements, which lie in C's order. Nothing if strides cannot give them.
std::optional<lacuna_dense> strided_view(const lacuna_tensor_info& tensor, const void* elements, lacuna_type type);

enum class Towards : uint8_t { matrix, tensor };
// Copies the elements between the tensor's order and the matrices', for the tensors that have no strided view.
void reorder(const lacuna_tensor_info& tensor, size_t element_bytes, const void* from, Towards towards, void* to);

}  // namespace lacuna::convert
