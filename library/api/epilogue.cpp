// Checks of the epilogue of a product.
#include <cmath>
#include <cstdint>
#include <utility>

#include "api/checks.hpp"
#include "common/enums.hpp"
#include "common/layout.hpp"

namespace lacuna {
namespace {

// Along which of D's axes a view may vary.
enum class Varies : uint8_t { never, by_row, by_col, freely };

void check_broadcast(const Operand& operand, const Operand& d) {
  const auto [rows, cols, batch] = operand.extents;
  if (rows != 1 && rows != d.extents.rows) {
    fail(LACUNA_INVALID_SIZE, operand.name, " has ", rows, " rows, but ", d.name, " has ", d.extents.rows);
  }
  if (cols != 1 && cols != d.extents.cols) {
    fail(LACUNA_INVALID_SIZE, operand.name, " has ", cols, " columns, but ", d.name, " has ", d.extents.cols);
  }
  check_batch(operand.name, batch, d);
}

// Turns a vector to lie along the axis that it is for.
void orient(Operand& operand, Varies varies) {
  Dimensions& extents = operand.extents;
  if (varies == Varies::freely || (extents.rows == 1 && extents.cols == 1)) return;
  if (varies == Varies::never || (extents.rows != 1 && extents.cols != 1)) {
    fail(LACUNA_INVALID_SIZE, operand.name, " is ", extents.rows, " x ", extents.cols, ", but must be a scalar",
         varies == Varies::never ? "" : " or a vector");
  }
  if ((varies == Varies::by_row) == (extents.rows == 1)) {
    std::swap(extents.rows, extents.cols);
    operand.view = transposed(operand.view);
  }
}

Operand read_operand(const lacuna_dense* dense, const char* name, Varies varies, const Operand& d) {
  Operand operand = read_view(dense, name, Access::read);
  if (is_complex(operand.view.type) && !is_complex(d.view.type)) {
    fail(LACUNA_NOT_SUPPORTED, name, " is complex, but the product is real");
  }
  orient(operand, varies);
  check_broadcast(operand, d);
  return operand;
}

View optional_view(const lacuna_dense* dense, const char* name, Varies varies, const Operand& d) {
  if (dense == nullptr) return {};
  const Operand operand = read_operand(dense, name, varies, d);
  if (d.extents.empty()) return operand.view;
  check_pointer(operand);
  check_apart(region_of(d), region_of(operand));
  return operand.view;
}

// Each element of it is read by whoever then writes that of D.
View view_that_may_be_d(const lacuna_dense* dense, const char* name, const Operand& d) {
  if (dense == nullptr) return {};
  const Operand operand = read_operand(dense, name, Varies::freely, d);
  if (d.extents.empty()) return operand.view;
  check_pointer(operand);
  check_same_or_apart(operand, d);
  return operand.view;
}

View view_of_c(const lacuna_dense* dense, bool is_read, const Operand& d) {
  is_read = is_read && !d.extents.empty();
  if (dense == nullptr) {
    if (is_read) fail(LACUNA_INVALID_POINTER, "epilogue.c is NULL, but beta is not 0, so C is needed");
    return {};
  }
  if (is_read) return view_that_may_be_d(dense, "C", d);
  read_operand(dense, "C", Varies::freely, d);
  return {};
}

void check_activation(const lacuna_epilogue& epilogue, const Operand& d) {
  const lacuna_activation activation = epilogue.activation;
  if (name_in(activation_names, activation) == nullptr)
    refuse_enum("epilogue.activation", activation, "lacuna_activation");
  if (activation != LACUNA_ACTIVATION_NONE && is_complex(d.view.type)) {
    fail(LACUNA_NOT_SUPPORTED, "epilogue.activation is set, but a complex product has none");
  }
  if (activation == LACUNA_ACTIVATION_LEAKY_RELU && std::isnan(epilogue.p)) {
    fail(LACUNA_INVALID_VALUE, "epilogue.p is not set, but leaky ReLU needs its slope");
  }
  if (activation == LACUNA_ACTIVATION_CLIPPED_RELU && std::isnan(epilogue.q)) {
    fail(LACUNA_INVALID_VALUE, "epilogue.q is not set, but clipped ReLU needs its upper bound");
  }
}

double set_or(double parameter, double otherwise) { return std::isnan(parameter) ? otherwise : parameter; }

}  // namespace

void check_batch(const char* name, int64_t batch, const Operand& d) {
  if (batch != 1 && batch != d.extents.batch) {
    fail(LACUNA_INVALID_SIZE, name, ".batch_count is ", batch, ", but must be 1 or that of ", d.name, ", which is ",
         d.extents.batch);
  }
}

Epilogue check_epilogue(const lacuna_epilogue& epilogue, const Operand& d) {
  check_reserved(epilogue.reserved, "epilogue.reserved");
  check_activation(epilogue, d);
  const bool complex = is_complex(d.view.type);  // real products ignore imaginary parts, as they do conjugation
  const bool host_alpha = epilogue.device_alpha == nullptr;
  const bool host_beta = epilogue.device_beta == nullptr;
  const double beta_imag = host_beta && complex ? epilogue.beta_imag : 0;
  return {.alpha = host_alpha ? epilogue.alpha : 1,
          .alpha_imag = host_alpha && complex ? epilogue.alpha_imag : 0,
          .beta = host_beta ? epilogue.beta : 1,
          .beta_imag = beta_imag,
          .c = view_of_c(epilogue.c, !host_beta || epilogue.beta != 0 || beta_imag != 0, d),
          .device_alpha = optional_view(epilogue.device_alpha, "device_alpha", Varies::never, d),
          .device_beta = optional_view(epilogue.device_beta, "device_beta", Varies::by_row, d),
          .row_scale = optional_view(epilogue.row_scale, "row_scale", Varies::by_row, d),
          .col_scale = optional_view(epilogue.col_scale, "col_scale", Varies::by_col, d),
          .bias = optional_view(epilogue.bias, "bias", Varies::freely, d),
          .scale_d = view_that_may_be_d(epilogue.scale_d, "scale_d", d),
          .residual = view_that_may_be_d(epilogue.residual, "residual", d),
          .activation = epilogue.activation,
          .p = set_or(epilogue.p, epilogue.activation == LACUNA_ACTIVATION_CLIPPED_RELU ? 0 : 1),
          .q = set_or(epilogue.q, 1)};
}

}  // namespace lacuna
