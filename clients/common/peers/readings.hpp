// B and D in the terms of the vendors' generic sparse products, which take an order for each and an operation on B.
#pragma once

#include <array>
#include <vector>

#include "common/case.hpp"
#include "common/peers/column_major.hpp"

namespace lacuna::clients::peers {

inline bool is_conjugated(const lacuna_dense& view) { return view.conjugate != 0 && is_complex_type(view.type); }

inline bool lies_in(const lacuna_dense& view, Order order) {
  return order == Order::row_major ? is_row_major(view) : is_column_major(view);
}

inline int64_t leading_dimension(const lacuna_dense& view, Order order) {
  return order == Order::row_major ? view.row_stride : view.col_stride;
}

// One way to describe B and D.
struct Reading {
  bool b_transposed;
  bool b_conjugated;  // only where it is transposed
  Order b_order;
  Order d_order;

  [[nodiscard]] lacuna_dense stored_b(const PeerOperands& operands) const {
    return b_transposed ? lacuna_transposed(operands.b) : operands.b;
  }
};

// B in one order is also its transpose in the other, and a single column is in both. They may lead to other kernels.
inline std::vector<Reading> readings(const PeerOperands& operands) {
  const bool conjugated = is_conjugated(operands.b);
  std::vector<Reading> found;
  for (const Order d_order : {Order::row_major, Order::col_major}) {
    if (!lies_in(operands.d, d_order)) continue;
    const Order other = d_order == Order::row_major ? Order::col_major : Order::row_major;
    if (lies_in(operands.b, d_order)) {
      found.push_back({conjugated, conjugated, conjugated ? other : d_order, d_order});
      continue;
    }
    found.push_back({true, conjugated, d_order, d_order});
    if (!conjugated) found.push_back({false, false, other, d_order});
  }
  return found;
}

// One way to describe a factor of SDDMM: as it is, or as its transpose in the other order.
struct FactorReading {
  bool transposed;
  Order order;

  [[nodiscard]] lacuna_dense stored(const lacuna_dense& factor) const {
    return transposed ? lacuna_transposed(factor) : factor;
  }
};

struct SddmmReading {
  FactorReading a;
  FactorReading b;
};

inline std::vector<SddmmReading> sddmm_readings(const PeerOperands& operands) {
  if (is_conjugated(operands.a) || is_conjugated(operands.b)) throw Refusal("its SDDMM conjugates nothing");
  constexpr std::array<FactorReading, 4> all{
      {{false, Order::row_major}, {false, Order::col_major}, {true, Order::row_major}, {true, Order::col_major}}};
  std::vector<SddmmReading> found;
  for (const FactorReading a : all) {
    for (const FactorReading b : all) {
      if (lies_in(a.stored(operands.a), a.order) && lies_in(b.stored(operands.b), b.order)) found.push_back({a, b});
    }
  }
  return found;
}

// Whether the libraries' matrix-vector product can run it too.
inline bool is_vector_product(const PeerOperands& operands) {
  return operands.d.cols == 1 && operands.b.row_stride == 1 && operands.d.row_stride == 1 && !is_conjugated(operands.b);
}

}  // namespace lacuna::clients::peers
