// The entry points are written once, in hipSPARSELt's names. This is all that cuSPARSELt's differ in; each of the two
// libraries links its own definition.
#pragma once

#include <hipsparselt/hipsparselt.h>
#include <lacuna/lacuna.h>

#include <array>
#include <cstdint>
#include <span>

namespace lacuna::compat {

// Of a matmul descriptor.
enum class Attribute : uint8_t {
  relu,
  relu_upper_bound,
  relu_threshold,
  gelu,
  gelu_scaling,
  alpha_vector,
  beta_vector,
  bias_stride,
  bias,
  abs,
  leaky_relu,
  leaky_relu_alpha,
  sigmoid,
  tanh,
  tanh_alpha,
  tanh_beta,
  bias_type,
  sparse_matrix,
  gate,
  gate_descriptor,
  a_scale_mode,
  b_scale_mode,
  c_scale_mode,
  d_scale_mode,
  d_block_scale_mode,
  a_scale,
  b_scale,
  c_scale,
  d_scale,
  d_block_scale
};

// Both number these from 0.
inline constexpr std::array shared_attributes{
    Attribute::relu,        Attribute::relu_upper_bound, Attribute::relu_threshold,
    Attribute::gelu,        Attribute::gelu_scaling,     Attribute::alpha_vector,
    Attribute::beta_vector, Attribute::bias_stride,      Attribute::bias};

struct Dialect {
  std::array<int, 3> release;  // major, minor, patch
  int version;
  unsigned compute_types;  // how many there are
  int one_kernel_mode;
  // hipSPARSELt's compressed values lie in the dense matrix's order. cuSPARSELt's bytes are not documented, so there
  // they lie along K, as Lacuna's kernels read them.
  bool values_keep_order;
  std::span<const Attribute> own_attributes;  // in the order of their numbers, which follow the shared ones'
  hipDataType (*bias_type)(lacuna_type a, lacuna_type c);
};

extern const Dialect dialect;

}  // namespace lacuna::compat
