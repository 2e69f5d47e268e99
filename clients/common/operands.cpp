#include "common/operands.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "common/random.hpp"
#include "common/strip_prune.hpp"

namespace lacuna::clients {
namespace {

enum class Stream : uint8_t { a, b, c, bias, row_scale, col_scale, scale_d, beta, pattern };

uint64_t seed_of(const Case& product, Stream stream) {
  return random_bits(product.seed, static_cast<uint64_t>(stream));
}

Matrix random_matrix(Device& device, const Case& product, const lacuna_dense& layout, Data data, Stream stream) {
  Matrix matrix = host_matrix(device, layout, product.misalignment);
  fill_random(matrix.view, data, seed_of(product, stream));
  return matrix;
}

Matrix poisoned_matrix(Device& device, const Case& product, const lacuna_dense& layout) {
  Matrix matrix = host_matrix(device, layout, product.misalignment);
  std::fill_n(static_cast<std::byte*>(matrix.view.data), span_bytes(layout), poison_byte(layout.type));
  return matrix;
}

Matrix random_b(Device& device, const Case& product) {
  const lacuna_dense layout = layout_of_b(product);
  if (!product.reads_factors()) return poisoned_matrix(device, product, layout);
  // In the other transposition, A's memory is its transpose.
  const Stream stream = product.right_factor == RightFactor::a_transposed ? Stream::a : Stream::b;
  Matrix b = random_matrix(device, product, layout, product.b_data.value_or(product.data), stream);
  if (product.right_factor == RightFactor::ones && span_bytes(layout) > 0) {
    for (int64_t item = 0; item < layout.batch_count; ++item) set(b.view, item, 0, 0, 1);
  }
  return b;
}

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
  const lacuna_type type = element_bytes(product.a_type) < 4 ? LACUNA_F32 : product.a_type;
  Matrix scalar = host_matrix(device, lacuna_scalar(nullptr, type));
  set(scalar.view, 0, 0, 0, value);
  return scalar;
}

lacuna_dense layout_of_bias(const Case& product) {
  const int64_t rows = product.bias == Bias::per_row || product.bias == Bias::full ? product.m : 1;
  const int64_t cols = product.bias == Bias::per_col || product.bias == Bias::full ? product.n : 1;
  const lacuna_dense item = lacuna_row_major(nullptr, product.bias_type, rows, cols, cols);
  return product.bias_stride == 0 ? item : lacuna_batched(item, product.batch, product.bias_stride);
}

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
  if (product.row_scale) extras.row_scale = random_scales(device, product, product.m, Stream::row_scale);
  if (product.col_scale) {
    extras.col_scale = random_scales(device, product, product.n, Stream::col_scale);
    extras.col_scale.view = lacuna_transposed(extras.col_scale.view);
  }
  if (product.scale_d) extras.scale_d = random_scales(device, product, 1, Stream::scale_d);
  return extras;
}

std::optional<Csr> named_matrix(Device& device, const Case& product) {
  if (!product.matrix) return std::nullopt;
  Pattern pattern = pattern_named(product.matrix->name);
  if (pattern.rows != product.m || pattern.cols != product.k) {
    throw Error(LACUNA_BAD_FILE, product.matrix->name + " has changed since it was first read");
  }
  return with_random_values(device, std::move(pattern), product.a_type, product.data, seed_of(product, Stream::a));
}

Matrix dense_a(Device& device, const Case& product, const std::optional<Csr>& csr) {
  if (!has_dense_a(product)) return {{}, layout_of_a(product)};
  if (!csr && product.reads_factors()) return random_a(device, product);
  Matrix a = poisoned_matrix(device, product, layout_of_a(product));
  if (csr) scatter(*csr, a.view);
  return a;
}

Matrix pruned_copy(Device& device, const Case& product, const Matrix& a) {
  if (!a.buffer) return {{}, a.view};
  if (product.format == Format::dense || (product.matrix && has_any_sparsity(product.format))) {
    return copy_on_host(device, a.view, product.misalignment);
  }
  Matrix pruned = separate_items(device, a.view, product.misalignment);
  if (product.format == Format::csr) {
    drop_elements(pruned.view, product.sparsity, seed_of(product, Stream::pattern));
  } else if (product.format == Format::blocked_ell) {
    drop_blocks(pruned.view, product.sparsity, product.block, seed_of(product, Stream::pattern));
  } else if (product.prune == LACUNA_PRUNE_TILE) {
    // Several patterns may be the heaviest, so only the library can say which one it keeps.
    Matrix on_device = copy_to_device(device, pruned);
    on_device.view.conjugate = 0;  // it is an output too
    check(lacuna_2_4_prune(device.handle(), &on_device.view, LACUNA_PRUNE_TILE, &on_device.view));
    device.copy(pruned.view.data, on_device.view.data, span_bytes(pruned.view));
  } else {
    strip_prune(pruned.view);
  }
  return pruned;
}

lacuna_conversion conversion_of(const Case& product) {
  if (product.format == Format::csr) return lacuna_default_conversion(LACUNA_FORMAT_CSR);
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL);
  conversion.block_size = product.block;
  return conversion;
}

Sparse converted(Device& device, const HostOperands& host) {
  if (host.product.format == Format::structured) {
    return Sparse::from_dense(device, copy_to_device(device, host.a).view, LACUNA_FORMAT_2_4, host.product.prune);
  }
  lacuna_conversion conversion = conversion_of(host.product);
  if (!host.csr) return Sparse::from_dense(device, copy_to_device(device, host.pruned_a).view, conversion);
  const DeviceCsr csr(device, *host.csr, host.product.a_type);
  conversion.keep_zeros = 1;
  return Sparse::wrap(device, csr.arrays).converted(device, conversion);
}

Accumulation accumulation_of(const Device& device, const Case& product) {
  if (product.data != Data::random || product.a_type == LACUNA_I8) return Accumulation::exact;
  if (real_type(product.a_type) == LACUNA_F64) return Accumulation::f64;
  const bool hopper = std::string_view(device.info().architecture).starts_with("sm_90");
  return hopper && is_fp8_type(product.a_type) ? Accumulation::hopper_fp8 : Accumulation::f32;
}

}  // namespace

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
  epilogue.activation = product.activation;
  epilogue.p = product.p;
  epilogue.q = product.q;
  return epilogue;
}

HostOperands::HostOperands(Device& device, const Case& requested)
    : product(with_sparse_a(requested)),
      csr(named_matrix(device, product)),
      a(dense_a(device, product, csr)),
      pruned_a(pruned_copy(device, product, a)),
      b(random_b(device, product)),
      extras(random_extras(device, product)) {
  if (product.prune == LACUNA_PRUNE_NONE && a.buffer) a = separate_items(device, pruned_a.view, product.misalignment);
}

DeviceOperands::DeviceOperands(Device& device, const HostOperands& host)
    : handle(device.handle()),
      product(host.product),
      a(sparse_a(device, host)),
      pruned_a(copy_to_device(device, host.pruned_a)),
      b(copy_to_device(device, host.b)),
      extras{product.in_place ? Matrix{} : copy_to_device(device, host.extras.c),
             copy_to_device(device, host.extras.alpha),
             copy_to_device(device, host.extras.beta),
             copy_to_device(device, host.extras.bias),
             copy_to_device(device, host.extras.row_scale),
             copy_to_device(device, host.extras.col_scale),
             copy_to_device(device, host.extras.scale_d)},
      d(device, layout_of_d(product), product.misalignment) {
  if (product.in_place) reset_d(host);
}

void DeviceOperands::reset_d(const HostOperands& host) {
  const Matrix& c = host.extras.c;
  product.in_place&& c.buffer ? d.reset_to(c.view) : d.poison();
}

lacuna_status DeviceOperands::multiply() const {
  lacuna_epilogue epilogue = extras.epilogue(product);
  if (product.in_place) epilogue.c = &d.view();
  return a ? lacuna_spmm(handle, a.get(), &b.view, &d.view(), &epilogue)
           : lacuna_gemm(handle, &pruned_a.view, &b.view, &d.view(), &epilogue);
}

Sparse sparse_a(Device& device, const HostOperands& host) {
  if (host.product.format == Format::dense) return {};
  Sparse sparse = converted(device, host);
  if (host.product.optimize) optimize(device, sparse, host.product);
  return sparse;
}

void optimize(const Device& device, const Sparse& a, const Case& product) {
  lacuna_optimization optimization = lacuna_default_optimization();
  optimization.expected_n = product.n;
  check(lacuna_sparse_optimize(device.handle(), a.get(), &optimization));
}

void require_room(const Device& device, const Case& product) {
  // In floating point, since such sizes may overflow an integer.
  const auto bytes = [](const lacuna_dense& view) {
    const auto reach = [](int64_t extent, int64_t stride) {
      return static_cast<double>(extent) * static_cast<double>(stride);
    };
    const double item = std::max(reach(view.rows, view.row_stride), reach(view.cols, view.col_stride));
    return element_bytes(view.type) * std::max(item * view.batch_count, reach(view.batch_count - 1, view.batch_stride));
  };
  const Case turned = with_sparse_a(product);
  double needed = has_dense_a(turned) ? 2.5 * bytes(layout_of_a(turned)) : 0;
  if (product.task == Task::multiply) needed += bytes(layout_of_b(turned)) + bytes(layout_of_d(turned));
  if (product.reads_c()) needed += bytes(layout_of_c(turned));
  if (device.is_host()) needed *= 2;  // the reference's copies
  if (needed <= device.info().memory_bytes) return;
  std::ostringstream message;
  message << std::setprecision(4) << "too large: it needs " << needed * 1e-9 << " GB, and the device has "
          << device.info().memory_bytes * 1e-9;
  throw Error(LACUNA_OUT_OF_MEMORY, message.str());
}

Matrix random_a(Device& device, const Case& product) {
  return random_matrix(device, product, layout_of_a(product), product.data, Stream::a);
}

Expected expected_result(const Device& device, const HostOperands& host, Method method) {
  const Case& product = host.product;
  lacuna_dense a = host.pruned_a.view;
  lacuna_dense b = host.b.view;
  if (!product.reads_factors()) a.cols = b.rows = 0;
  const Csr* const csr = host.csr && !has_dense_a(product) ? &*host.csr : nullptr;
  return {{a, b, product.batch, host.extras.epilogue(product), accumulation_of(device, product), csr},
          product.d_type,
          method};
}

}  // namespace lacuna::clients
