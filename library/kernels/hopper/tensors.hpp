// A product's matrices as TMA sees them.
#pragma once

#include "arch/nvidia/tma.hpp"
#include "kernels/operands/tiled_product.hpp"

namespace lacuna::hopper {

// The view's rows are its lines.
inline arch::Tensor tensor_of(const View& view, int64_t batch, int64_t lines, int64_t length) {
  const int bytes = size_of(view.type);
  return {view.data,
          bytes,
          length,
          lines,
          view.batch_stride == 0 ? 1 : batch,
          view.row_stride * bytes,
          view.batch_stride * bytes};
}

// TMA takes longer to fill a line with zeros than to fetch it. So a tile that would reach past an edge moves back to
// begin here, and makes some of its neighbour's results again. Only the register epilogue may: it reads nothing that it
// overwrites, and gives the same bits both times.
inline uint32_t last_start(int64_t extent, int tile, const TiledProduct& product, const Shape& shape) {
  if (!shape.register_epilogue || product.stored.k > 0) return INT32_MAX;
  return static_cast<uint32_t>(round_up<int64_t>(std::max<int64_t>(extent - tile, 0), 8));
}

struct InputTensors {
  arch::Tensor values;
  arch::Tensor positions;
  arch::Tensor b;
};

inline InputTensors input_tensors(const TiledProduct& product, const KernelSpec& spec) {
  // The view has a row for each of M or N.
  const auto operand = [&](const View& view, int64_t rows, int64_t k, bool along_k) {
    return along_k ? tensor_of(view, product.batch, rows, k) : tensor_of(transposed(view), product.batch, k, rows);
  };
  const TiledA& a = product.a;
  const int64_t a_elements = spec.row().values(a.k) / (a_bits(spec.operands) == 4 ? 2 : 1);
  return {operand(a.values, product.m, a_elements, spec.a_along_k),
          operand(a.positions, product.m, spec.row().position_bytes(a.k), true),
          operand(transposed(product.b), product.n, product.k, spec.b_along_k)};
}

}  // namespace lacuna::hopper
