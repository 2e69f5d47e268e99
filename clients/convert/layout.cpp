#include "convert/layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <sstream>

namespace lacuna::convert {
namespace {

enum Role : uint8_t { batch, output, tap, input };  // in the matrix's order
constexpr std::array<std::string_view, 4> role_names{"batch", "out", "k", "in"};

std::vector<int32_t> own_order(size_t rank) {
  std::vector<int32_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

struct Axis {
  int64_t extent;
  int64_t stride;
};

// In the matrix's order, with the strides that they have in the tensor.
std::vector<Axis> axes_of(const lacuna_tensor_info& tensor) {
  std::vector<Axis> axes;
  for (const int32_t axis : Layout::stored(tensor).axes) {
    const int64_t* extent = tensor.shape + axis;
    axes.push_back({*extent, std::accumulate(extent + 1, tensor.shape + tensor.rank, int64_t{1}, std::multiplies())});
  }
  return axes;
}

}  // namespace

std::optional<Layout> Layout::parse(const std::string& text) {
  std::vector<size_t> roles;
  std::istringstream words(text);
  for (std::string word; std::getline(words >> std::ws, word, ',');) {
    roles.push_back(std::ranges::find(role_names, word) - role_names.begin());
  }
  const auto count = [&](size_t role) { return static_cast<size_t>(std::ranges::count(roles, role)); };
  if (count(output) != 1 || count(input) != 1 || count(batch) > 1 || count(role_names.size()) > 0) return std::nullopt;
  Layout layout{own_order(roles.size()), count(batch)};
  std::ranges::sort(layout.axes, {}, [&](int32_t axis) { return std::pair(roles[axis], axis); });
  return layout;
}

Layout Layout::stored(const lacuna_tensor_info& tensor) {
  if (tensor.axes == nullptr) return {own_order(tensor.rank), tensor.batch_rank};
  return {{tensor.axes, tensor.axes + tensor.rank}, tensor.batch_rank};
}

std::string Layout::text() const {
  std::string text;
  for (const int32_t axis : own_order(axes.size())) {
    const size_t place = std::ranges::find(axes, axis) - axes.begin();
    const Role role = place < batch_rank ? batch : place == batch_rank ? output : axis == input_axis() ? input : tap;
    text.append(text.empty() ? "" : ",").append(role_names[role]);
  }
  return text;
}

lacuna_tensor_info laid_out(lacuna_tensor_info tensor, const Layout& layout) {
  if (tensor.rank == 0) return tensor;
  tensor.axes = layout.axes.data();
  tensor.batch_rank = layout.batch_rank;
  tensor.batch_count = layout.batch_rank == 0 ? 1 : tensor.shape[layout.axes[0]];
  tensor.rows = tensor.shape[layout.output_axis()];
  tensor.cols = 1;
  for (size_t place = layout.batch_rank + 1; place < tensor.rank; ++place)
    tensor.cols *= tensor.shape[layout.axes[place]];
  return tensor;
}

std::optional<lacuna_dense> strided_view(const lacuna_tensor_info& tensor, const void* elements, lacuna_type type) {
  const int64_t item = tensor.rows * tensor.cols;
  const auto batched = [&](const lacuna_dense& view) { return lacuna_batched(view, tensor.batch_count, item); };
  std::vector<Axis> axes = axes_of(tensor);
  const auto is_in_order = [&] {
    std::vector<Axis> long_axes = axes;
    std::erase_if(long_axes, [](const Axis& axis) { return axis.extent == 1; });
    return std::ranges::is_sorted(long_axes, std::greater(), &Axis::stride);
  };
  if (item == 0 || is_in_order())
    return batched(lacuna_row_major(elements, type, tensor.rows, tensor.cols, tensor.cols));
  const auto rows = axes.begin() + tensor.batch_rank;
  std::rotate(rows, rows + 1, axes.end());
  if (is_in_order()) return batched(lacuna_col_major(elements, type, tensor.rows, tensor.cols, tensor.rows));
  return std::nullopt;
}

void reorder(const lacuna_tensor_info& tensor, size_t element_bytes, const void* from, Towards towards, void* to) {
  std::vector<Axis> axes = axes_of(tensor);
  const Axis inner = axes.back();
  axes.pop_back();
  const int64_t runs = tensor.batch_count * tensor.rows * tensor.cols / inner.extent;
  for (int64_t run = 0; run < runs; ++run) {
    int64_t start = 0;
    int64_t rest = run;
    for (auto axis = axes.rbegin(); axis != axes.rend(); rest /= axis->extent, ++axis) {
      start += rest % axis->extent * axis->stride;
    }
    for (int64_t i = 0; i < inner.extent; ++i) {
      int64_t source = start + i * inner.stride;
      int64_t target = run * inner.extent + i;
      if (towards == Towards::tensor) std::swap(source, target);
      std::memcpy(static_cast<std::byte*>(to) + target * element_bytes,
                  static_cast<const std::byte*>(from) + source * element_bytes, element_bytes);
    }
  }
}

}  // namespace lacuna::convert
