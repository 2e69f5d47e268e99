// What the tests of SDDMM and the reductions share. Their inputs are small integers, so every result is exact until it
// is rounded to its type.
#pragma once

#include <algorithm>
#include <functional>

#include "../unstructured/model.hpp"
#include "common/random.hpp"

namespace lacuna::clients {

enum class Layout : uint8_t { by_rows, by_cols, strided };

// Lines are padded to whole chunks, unless they are strided.
inline lacuna_dense laid_out(Layout layout, lacuna_type type, int64_t rows, int64_t cols, int64_t batch = 1) {
  const auto padded = [](int64_t length) { return length / 8 * 8 + 8; };
  lacuna_dense view = layout == Layout::by_cols ? lacuna_col_major(nullptr, type, rows, cols, padded(rows))
                                                : lacuna_row_major(nullptr, type, rows, cols, padded(cols));
  if (layout == Layout::strided) {
    view.row_stride = 2 * cols + 1;
    view.col_stride = 2;
  }
  return lacuna_batched(view, batch, padded(rows * view.row_stride + cols * view.col_stride));
}

// An input on the device, with a copy that the reference reads.
struct Input {
  Input(Device& device, const lacuna_dense& layout, uint64_t seed) : on_host(host_matrix(device, layout)) {
    fill_random(on_host.view, Data::small_integers, seed);
    on_device = copy_to_device(device, on_host);
  }

  [[nodiscard]] Complex at(int64_t item, int64_t row, int64_t col) const { return get(on_host.view, item, row, col); }
  [[nodiscard]] const lacuna_dense* view() const { return &on_device.view; }

  Matrix on_host;
  Matrix on_device;
};

// A CSR matrix's arrays on the host, counted from 0.
struct Adjacency {
  Integers offsets{0};
  Integers indices{};
  Numbers values{};  // empty if all are ones

  [[nodiscard]] int64_t rows() const { return std::ssize(offsets) - 1; }
};

inline Adjacency graph_with(const Integers& lengths, int64_t cols) {
  Adjacency graph;
  for (const int64_t length : lengths) graph.offsets.push_back(graph.offsets.back() + length);
  for (int64_t entry = 0; entry < graph.offsets.back(); ++entry) {
    graph.indices.push_back(static_cast<int64_t>(random_bits(1, entry) % cols));
    graph.values.emplace_back(static_cast<double>(random_bits(2, entry) % 7) - 3);
  }
  return graph;
}

// From 0 up to the longest.
inline Integers random_lengths(int64_t rows, int64_t longest) {
  Integers lengths;
  for (int64_t row = 0; row < rows; ++row) lengths.push_back(static_cast<int64_t>(random_bits(3, row) % (longest + 1)));
  return lengths;
}

// A view of f64 stands for one of 64-bit integers.
inline lacuna_reduction with_winners(lacuna_reduction reduction, const lacuna_dense& view) {
  reduction.winner_type = view.type == LACUNA_I32 ? LACUNA_INDEX_I32 : LACUNA_INDEX_I64;
  reduction.winners = view.data;
  reduction.winners_row_stride = view.row_stride;
  reduction.winners_col_stride = view.col_stride;
  reduction.winners_batch_stride = view.batch_stride;
  return reduction;
}

class TrainingTest : public UnstructuredTest {
 protected:
  lacuna_csr arrays_of(const Adjacency& graph, lacuna_type type, int64_t cols, const IndexForm& form = {}) {
    const auto array_from_base = [&](lacuna_index_type index_type, Integers integers) {
      for (int64_t& integer : integers) integer += form.base;
      return array_of(index_type, integers);
    };
    lacuna_csr arrays = lacuna_csr_shape(type, graph.rows(), cols, std::ssize(graph.indices));
    arrays.offset_type = form.offset_type;
    arrays.index_type = form.index_type;
    arrays.base = form.base;
    arrays.offsets = array_from_base(form.offset_type, graph.offsets);
    arrays.indices = array_from_base(form.index_type, graph.indices);
    arrays.values = array_of(type, graph.values);
    return arrays;
  }

  // With the library's own choice, and then with every other candidate.
  void on_every_kernel(const std::function<void()>& test) {
    test();
    const lacuna_kernel chosen = device.last_kernel();
    for (const lacuna_kernel& kernel : device.last_candidates()) {
      if (std::string_view(kernel.name) == chosen.name && kernel.splits == chosen.splits) continue;
      SCOPED_TRACE(testing::Message() << kernel.name << " with " << kernel.splits << " splits");
      check(lacuna_force_kernel(handle, &kernel));
      test();
    }
    check(lacuna_force_kernel(handle, nullptr));
  }
};

}  // namespace lacuna::clients
