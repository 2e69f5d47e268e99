#include "common/operands.hpp"

#include <algorithm>
#include <cstring>

#include "common/random.hpp"
#include "common/strip_prune.hpp"

namespace lacuna::clients {
namespace {

enum class Stream : uint8_t { a, b, c, bias, row_scale, col_scale, scale_d };

uint64_t seed_of(const Case& product, Stream stream) {
  return random_bits(product.seed, static_cast<uint64_t>(stream));
}

Matrix random_matrix(Device& device, const Case& product, const lacuna_dense& layout, Stream stream) {
  Matrix matrix = host_matrix(device, layout, product.misalignment);
  fill_random(matrix.view, product.data, seed_of(product, stream));
  return matrix;
}

// Never near zero, where a scale would hide the product.
Matrix random_scales(Device& device, const Case& product, int64_t count, Stream stream) {
  Matrix matrix = host_matrix(device, lacuna_per_row(nullptr, LACUNA_F32, count), product.misalignment);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = random_bits(seed_of(product, stream), static_cast<uint64_t>(i));
    const double magnitude = product.data == Data::small_integers ? 0.5 * (1 << (bits % 3))
                                                                  : 0.5 + (static_cast<double>(bits % 1000) / 1000);
    set(matrix.view, 0, i, 0, bits >> 63 != 0 ? -magnitude : magnitude);
  }
  return matrix;
}

EpilogueOperands random_extras(Device& device, const Case& product) {
  EpilogueOperands extras;
  if (product.beta != 0) {
    lacuna_dense layout = layout_of_d(product);
    layout.type = product.c_type.value_or(product.d_type);
    extras.c = random_matrix(device, product, layout, Stream::c);
  }
  if (product.bias != Bias::none) {
    const lacuna_dense layout = product.bias == Bias::per_row ? lacuna_per_row(nullptr, product.bias_type, product.m)
                                                              : lacuna_per_col(nullptr, product.bias_type, product.n);
    extras.bias = random_matrix(device, product, layout, Stream::bias);
  }
  if (product.row_scale) extras.row_scale = random_scales(device, product, product.m, Stream::row_scale);
  if (product.col_scale) {
    extras.col_scale = random_scales(device, product, product.n, Stream::col_scale);
    extras.col_scale.view = lacuna_transposed(extras.col_scale.view);
  }
  if (product.scale_d) extras.scale_d = random_scales(device, product, 1, Stream::scale_d);
  return extras;
}

// Batch items that overlap are moved apart, since each is pruned in its own way.
Matrix separate_items(Device& device, const lacuna_dense& view, int64_t misalignment) {
  const int64_t item_bytes = span_bytes(lacuna_batched(view, 1, 0));
  const int64_t stride = std::max(view.batch_stride, item_bytes / element_bytes(view.type));
  Matrix copy = host_matrix(device, lacuna_batched(view, view.batch_count, stride), misalignment);
  if (stride == view.batch_stride) {
    std::memcpy(copy.view.data, view.data, static_cast<size_t>(span_bytes(view)));
    return copy;
  }
  for (int64_t item = 0; item < view.batch_count; ++item) {
    std::memcpy(address(copy.view, item, 0, 0), address(view, item, 0, 0), static_cast<size_t>(item_bytes));
  }
  return copy;
}

Matrix pruned_copy(Device& device, const Case& product, const Matrix& a) {
  Matrix pruned = separate_items(device, a.view, product.misalignment);
  if (product.format == Format::dense) return pruned;
  if (product.format != Format::structured) {
    throw Failure(LACUNA_NOT_SUPPORTED, std::string("the format ") + format_name(product.format) + " is not supported");
  }
  if (product.prune == LACUNA_PRUNE_TILE) {
    // Several patterns may be the heaviest, so only the library can say which one it keeps.
    const Matrix on_device = copy_to_device(device, pruned);
    require_success(lacuna_2_4_prune(device.handle(), &on_device.view, LACUNA_PRUNE_TILE, &on_device.view));
    device.copy(pruned.view.data, on_device.view.data, span_bytes(pruned.view));
  } else {
    strip_prune(pruned.view);
  }
  return pruned;
}

Sparse compress(Device& device, const HostOperands& host) {
  if (host.product.format == Format::dense) return nullptr;
  const Matrix dense = copy_to_device(device, host.a);
  lacuna_sparse sparse = nullptr;
  require_success(
      lacuna_sparse_from_dense(device.handle(), &dense.view, LACUNA_FORMAT_2_4, host.product.prune, &sparse));
  return Sparse(sparse);
}

Accumulation accumulation_of(const Device& device, const Case& product) {
  if (product.data == Data::small_integers || product.a_type == LACUNA_I8) return Accumulation::exact;
  if (real_type(product.a_type) == LACUNA_F64) return Accumulation::f64;
  const bool hopper = std::string_view(device.info().architecture).starts_with("sm_90");
  return hopper && is_fp8_type(product.a_type) ? Accumulation::hopper_fp8 : Accumulation::f32;
}

}  // namespace

lacuna_epilogue EpilogueOperands::epilogue(const Case& product) const {
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.alpha = product.alpha;
  epilogue.beta = product.beta;
  epilogue.c = c.view_if_present();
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
    : product(requested),
      a(random_matrix(device, product, layout_of_a(product), Stream::a)),
      pruned_a(pruned_copy(device, product, a)),
      b(random_matrix(device, product, layout_of_b(product), Stream::b)),
      extras(random_extras(device, product)) {
  if (product.prune == LACUNA_PRUNE_NONE) a = separate_items(device, pruned_a.view, product.misalignment);
}

DeviceOperands::DeviceOperands(Device& device, const HostOperands& host)
    : handle(device.handle()),
      product(host.product),
      a(compress(device, host)),
      pruned_a(copy_to_device(device, host.pruned_a)),
      b(copy_to_device(device, host.b)),
      extras{copy_to_device(device, host.extras.c), copy_to_device(device, host.extras.bias),
             copy_to_device(device, host.extras.row_scale), copy_to_device(device, host.extras.col_scale),
             copy_to_device(device, host.extras.scale_d)},
      d(device, layout_of_d(product), product.misalignment) {}

lacuna_status DeviceOperands::multiply() const {
  const lacuna_epilogue epilogue = extras.epilogue(product);
  return a ? lacuna_spmm(handle, a.get(), &b.view, &d.view(), &epilogue)
           : lacuna_gemm(handle, &pruned_a.view, &b.view, &d.view(), &epilogue);
}

Expected expected_result(const Device& device, const HostOperands& host, Method method) {
  const Case& product = host.product;
  return {
      {host.pruned_a.view, host.b.view, product.batch, host.extras.epilogue(product), accumulation_of(device, product)},
      product.d_type,
      method};
}

}  // namespace lacuna::clients
