#include "compat/attributes.hpp"

#include <cmath>
#include <utility>

#include "compat/dialect.hpp"
#include "compat/matrix.hpp"
#include "compat/opaque.hpp"

namespace lacuna::compat {
namespace {

Attribute attribute_of(int number) {
  const auto index = static_cast<size_t>(number);
  if (index < shared_attributes.size()) return shared_attributes[index];
  const size_t own = index - shared_attributes.size();
  if (own < dialect.own_attributes.size()) return dialect.own_attributes[own];
  fail(LACUNA_NOT_SUPPORTED, "the attribute ", number, " is not supported");
}

// NONE for an attribute that is not an activation's switch.
lacuna_activation switched_by(Attribute attribute) {
  switch (attribute) {
    case Attribute::relu:
      return LACUNA_ACTIVATION_RELU;
    case Attribute::gelu:
      return LACUNA_ACTIVATION_GELU_TANH;
    case Attribute::abs:
      return LACUNA_ACTIVATION_ABS;
    case Attribute::leaky_relu:
      return LACUNA_ACTIVATION_LEAKY_RELU;
    case Attribute::sigmoid:
      return LACUNA_ACTIVATION_SIGMOID;
    case Attribute::tanh:
      return LACUNA_ACTIVATION_TANH;
    default:
      return LACUNA_ACTIVATION_NONE;
  }
}

// The switches of activations have no field of their own, and get is_on.
Field field_of(Attributes& all, Attribute attribute, int32_t& is_on) {
  const std::pair<Attribute, Field> fields[] = {{Attribute::relu_upper_bound, field(all.relu_upper_bound)},
                                                {Attribute::relu_threshold, field(all.relu_threshold)},
                                                {Attribute::gelu_scaling, field(all.gelu_scaling)},
                                                {Attribute::leaky_relu_alpha, field(all.leaky_relu_alpha)},
                                                {Attribute::tanh_alpha, field(all.tanh_alpha)},
                                                {Attribute::tanh_beta, field(all.tanh_beta)},
                                                {Attribute::alpha_vector, field(all.alpha_vector)},
                                                {Attribute::beta_vector, field(all.beta_vector)},
                                                {Attribute::bias_type, field(all.bias_type)},
                                                {Attribute::bias_stride, field(all.bias_stride)},
                                                {Attribute::bias, field(all.bias)},
                                                {Attribute::sparse_matrix, field(all.sparse_matrix)},
                                                {Attribute::gate, field(all.gate)},
                                                {Attribute::a_scale_mode, field(all.a_scale.mode)},
                                                {Attribute::b_scale_mode, field(all.b_scale.mode)},
                                                {Attribute::c_scale_mode, field(all.c_scale.mode)},
                                                {Attribute::d_scale_mode, field(all.d_scale.mode)},
                                                {Attribute::d_block_scale_mode, field(all.d_block_scale.mode)},
                                                {Attribute::a_scale, field(all.a_scale.data)},
                                                {Attribute::b_scale, field(all.b_scale.data)},
                                                {Attribute::c_scale, field(all.c_scale.data)},
                                                {Attribute::d_scale, field(all.d_scale.data)},
                                                {Attribute::d_block_scale, field(all.d_block_scale.data)}};
  for (const auto& [name, value] : fields) {
    if (name == attribute) return value;
  }
  return field(is_on);
}

void check_values(const Attributes& all) {
  type_of(all.bias_type);
  if (all.bias_stride < 0) {
    fail(LACUNA_INVALID_SIZE, "the bias stride is ", all.bias_stride, ", but must not be negative");
  }
  for (const Scale& scale : {all.a_scale, all.b_scale, all.c_scale, all.d_scale}) {
    if (scale.mode != Scale::none && scale.mode != Scale::scalar) {
      fail(LACUNA_NOT_SUPPORTED, "the scale mode is ", scale.mode, ", but only one scalar for a matrix is supported");
    }
  }
  if (all.d_block_scale.mode != Scale::none) fail(LACUNA_NOT_SUPPORTED, "computing scales for D is not supported");
}

// Versions of hipSPARSELt's manual pass the descriptor, or a pointer to it. No address looks like a descriptor's tag.
Matrix read_gate(const void* data, size_t bytes) {
  const void* descriptor = nullptr;
  set_field(field(descriptor), data, bytes == opaque_bytes ? sizeof descriptor : bytes);
  const bool is_itself = bytes == opaque_bytes || reinterpret_cast<uintptr_t>(descriptor) == tag<Matrix>;
  const auto gate = load<Matrix>(is_itself ? data : descriptor, "the gate's descriptor");
  if (gate.structured) fail(LACUNA_INVALID_VALUE, "the gate must be dense");
  return gate;
}

void write_gate(const std::optional<Matrix>& gate, void* data, size_t bytes) {
  if (!gate) fail(LACUNA_INVALID_VALUE, "the gate has no descriptor");
  if (bytes < opaque_bytes)
    fail(LACUNA_INVALID_SIZE, "data has ", bytes, " bytes, but a descriptor has ", opaque_bytes);
  store(data, *gate, "data");
}

}  // namespace

void Attributes::set(int number, const void* data, size_t bytes) {
  const Attribute attribute = attribute_of(number);
  if (attribute == Attribute::gate_descriptor) {
    gate_matrix = read_gate(data, bytes);
    return;
  }
  int32_t is_on = 0;
  set_field(field_of(*this, attribute, is_on), data, bytes);
  check_values(*this);
  if (is_on != 0) {
    activation = switched_by(attribute);
  } else if (activation == switched_by(attribute)) {
    activation = LACUNA_ACTIVATION_NONE;
  }
  if (attribute == Attribute::gelu_scaling) activation = LACUNA_ACTIVATION_GELU_TANH;
  if (attribute == Attribute::beta_vector && beta_vector != 0) alpha_vector = 1;
}

void Attributes::get(int number, void* data, size_t bytes) {
  const Attribute attribute = attribute_of(number);
  if (attribute == Attribute::gate_descriptor) return write_gate(gate_matrix, data, bytes);
  int32_t is_on = activation == switched_by(attribute) ? 1 : 0;
  get_field(field_of(*this, attribute, is_on), data, bytes);
}

lacuna_epilogue Attributes::activating() const {
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.activation = activation;
  const bool clips = relu_threshold != 0 || relu_upper_bound != std::numeric_limits<float>::infinity();
  if (activation == LACUNA_ACTIVATION_RELU && clips) {
    epilogue.activation = LACUNA_ACTIVATION_CLIPPED_RELU;
    // No value is above a NaN, so as a threshold or a bound it acts as infinity does. To Lacuna it would mean "not
    // set".
    const auto limit = [](float value) { return std::isnan(value) ? std::numeric_limits<float>::infinity() : value; };
    epilogue.p = limit(relu_threshold);
    epilogue.q = limit(relu_upper_bound);
  } else if (activation == LACUNA_ACTIVATION_GELU_TANH) {
    epilogue.p = gelu_scaling;
  } else if (activation == LACUNA_ACTIVATION_LEAKY_RELU) {
    epilogue.p = leaky_relu_alpha;
  } else if (activation == LACUNA_ACTIVATION_TANH) {
    epilogue.p = tanh_alpha;
    epilogue.q = tanh_beta;
  }
  return epilogue;
}

}  // namespace lacuna::compat
