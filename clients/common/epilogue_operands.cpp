#include "common/epilogue_operands.hpp"

#include "common/random.hpp"

namespace lacuna::clients {
namespace {

Data data_of_extras(const Case& product) { return product.data == Data::random ? Data::random : Data::small_integers; }

// Never near zero, where a scale would hide the product.
Matrix random_scales(Device& device, const Case& product, int64_t count, Stream stream) {
  Matrix matrix = host_matrix(device, lacuna_per_row(nullptr, product.scale_type, count), product.misalignment);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = random_bits(seed_of(product, stream), static_cast<uint64_t>(i));
    const double magnitude =
        product.data != Data::random ? 0.5 * (1 << (bits % 3)) : 0.5 + (static_cast<double>(bits % 1000) / 1000);
    set(matrix.view, 0, i, 0, bits >> 63 != 0 ? -magnitude : magnitude);
  }
  return matrix;
}

// In the type that a BLAS would take.
Matrix scalar_at(Device& device, const Case& product, Scalar place, Complex value) {
  if (place == Scalar::on_host) return {};
  if (place == Scalar::per_row) return random_scales(device, product, product.m, Stream::beta);
  const lacuna_type type = element_bytes(product.b_type) < 4 ? LACUNA_F32 : product.b_type;
  Matrix scalar = host_matrix(device, lacuna_scalar(nullptr, type));
  set(scalar.view, 0, 0, 0, value);
  return scalar;
}

lacuna_dense layout_of_bias(const Case& product) {
  const int64_t rows = product.bias == Bias::per_row || product.bias == Bias::full ? product.m : 1;
  const int64_t cols = product.bias == Bias::per_col || product.bias == Bias::full ? product.n : 1;
  const lacuna_dense item = lacuna_row_major(nullptr, product.bias_type, rows, cols, cols);
  const int64_t items = product.is_grouped() ? product.experts.count : product.batch;
  return product.bias_stride == 0 ? item : lacuna_batched(item, items, product.bias_stride);
}

// Those that lie in D's place get the same elements, since they come from the same stream.
Matrix elementwise(Device& device, const Case& product, Elementwise where, Stream stream) {
  if (where == Elementwise::none) return {};
  const bool is_d = where == Elementwise::in_place;
  return random_matrix(device, product, is_d ? layout_of_d(product) : layout_of_c(product), data_of_extras(product),
                       is_d ? Stream::c : stream);
}

}  // namespace

EpilogueOperands random_extras(Device& device, const Case& product) {
  EpilogueOperands extras;
  if (product.reads_c()) {
    extras.c = random_matrix(device, product, layout_of_c(product), data_of_extras(product), Stream::c);
  } else if (product.beta_place == Scalar::on_device) {
    extras.c = poisoned_matrix(device, product, layout_of_c(product));
  }
  extras.alpha = scalar_at(device, product, product.alpha_place, {product.alpha, product.alpha_imag});
  extras.beta = scalar_at(device, product, product.beta_place, {product.beta, product.beta_imag});
  if (product.bias != Bias::none) {
    extras.bias = random_matrix(device, product, layout_of_bias(product), data_of_extras(product), Stream::bias);
  }
  if (product.row_scale) {
    const int64_t items = product.is_grouped() ? product.experts.count : 1;  // each expert has its own
    extras.row_scale = random_scales(device, product, items * product.m, Stream::row_scale);
    extras.row_scale.view.rows = product.m;
    extras.row_scale.view = lacuna_batched(extras.row_scale.view, items, items > 1 ? product.m : 0);
  }
  if (product.col_scale) {
    extras.col_scale = random_scales(device, product, product.n, Stream::col_scale);
    extras.col_scale.view = lacuna_transposed(extras.col_scale.view);
  }
  extras.scale_d = product.scale_d && product.gate == Elementwise::none
                       ? random_scales(device, product, 1, Stream::scale_d)
                       : elementwise(device, product, product.gate, Stream::scale_d);
  extras.residual = elementwise(device, product, product.residual, Stream::residual);
  return extras;
}

lacuna_epilogue EpilogueOperands::epilogue(const Case& product) const {
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.alpha = product.alpha;
  epilogue.beta = product.beta;
  epilogue.alpha_imag = product.alpha_imag;
  epilogue.beta_imag = product.beta_imag;
  epilogue.c = c.view_if_present();
  epilogue.device_alpha = alpha.view_if_present();
  epilogue.device_beta = beta.view_if_present();
  epilogue.bias = bias.view_if_present();
  epilogue.row_scale = row_scale.view_if_present();
  epilogue.col_scale = col_scale.view_if_present();
  epilogue.scale_d = scale_d.view_if_present();
  epilogue.residual = residual.view_if_present();
  epilogue.activation = product.activation;
  epilogue.p = product.p;
  epilogue.q = product.q;
  return epilogue;
}

const Matrix* EpilogueOperands::initial_d(const Case& product) const {
  if (product.gate == Elementwise::in_place) return &scale_d;
  if (product.residual == Elementwise::in_place) return &residual;
  return product.in_place && c.buffer ? &c : nullptr;
}

EpilogueOperands copy_to_device(Device& device, const EpilogueOperands& extras, const Case& product) {
  const auto copy = [&](const Matrix& matrix, bool is_d = false) {
    return is_d ? Matrix{} : copy_to_device(device, matrix);
  };
  return {copy(extras.c, product.in_place),
          copy(extras.alpha),
          copy(extras.beta),
          copy(extras.bias),
          copy(extras.row_scale),
          copy(extras.col_scale),
          copy(extras.scale_d, product.gate == Elementwise::in_place),
          copy(extras.residual, product.residual == Elementwise::in_place)};
}

}  // namespace lacuna::clients
