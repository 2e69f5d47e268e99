// The attributes of a matmul descriptor, as the caller set them.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

#include "compat/matrix.hpp"

namespace lacuna::compat {

// cuSPARSELt's factor for a whole matrix: a float on the device.
struct Scale {
  static constexpr int32_t none = 0;
  static constexpr int32_t scalar = 1;  // later modes scale by blocks

  int32_t mode = none;
  const void* data = nullptr;

  [[nodiscard]] const void* if_enabled() const { return mode == scalar ? data : nullptr; }
};

struct Attributes {
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;  // RELU stands for the clipped one too
  float relu_upper_bound = std::numeric_limits<float>::infinity();
  float relu_threshold = 0;
  float gelu_scaling = 1;
  float leaky_relu_alpha = 1;
  float tanh_alpha = 1;
  float tanh_beta = 1;
  int32_t alpha_vector = 0;
  int32_t beta_vector = 0;
  int32_t bias_type = 0;
  int64_t bias_stride = 0;
  const void* bias = nullptr;
  const void* sparse_matrix = nullptr;
  const void* gate = nullptr;
  std::optional<Matrix> gate_matrix;  // as its descriptor was when it was set
  Scale a_scale;
  Scale b_scale;
  Scale c_scale;
  Scale d_scale;
  Scale d_block_scale;

  // By the dialect's number.
  void set(int number, const void* data, size_t bytes);
  void get(int number, void* data, size_t bytes);

  // An epilogue with only the activation set.
  [[nodiscard]] lacuna_epilogue activating() const;
};

}  // namespace lacuna::compat
