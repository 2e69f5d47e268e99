#include "common/operands.hpp"

#include <algorithm>
#include <iomanip>
#include <iterator>
#include <sstream>

#include "common/random.hpp"
#include "common/strip_prune.hpp"

namespace lacuna::clients {
namespace {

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

Matrix random_left(Device& device, const Case& product) {
  if (product.task != Task::sddmm) return {};
  lacuna_dense layout = layout_of_d(product);
  layout.type = product.b_type;
  if (!product.reads_factors()) return poisoned_matrix(device, product, layout);
  return random_matrix(device, product, layout, product.data, Stream::left);
}

std::vector<Csr> named_matrix(Device& device, const Case& product) {
  std::vector<Csr> csr;
  if (!product.matrix) return csr;
  Pattern pattern = pattern_named(product.matrix->name);
  if (pattern.rows != product.m || pattern.cols != product.k) {
    throw Error(LACUNA_BAD_FILE, product.matrix->name + " has changed since it was first read");
  }
  csr.push_back(
      with_random_values(device, std::move(pattern), product.a_type, product.data, seed_of(product, Stream::a)));
  if (!product.has_values) std::ranges::fill(csr.front().values, 1);
  return csr;
}

Matrix dense_a(Device& device, const Case& product, const std::vector<Csr>& csr) {
  if (!has_dense_a(product)) return {{}, layout_of_a(product)};
  if (csr.empty() && product.reads_factors()) return random_a(device, product);
  Matrix a = poisoned_matrix(device, product, layout_of_a(product));
  if (!csr.empty()) scatter(csr.front(), a.view);
  return a;
}

Matrix pruned_copy(Device& device, const Case& product, const Matrix& a) {
  if (!a.buffer) return {{}, a.view};
  if (product.format == Format::dense || (product.matrix && has_any_sparsity(product.format))) {
    return copy_on_host(device, a.view, product.misalignment);
  }
  Matrix pruned = separate_items(device, a.view, product.misalignment);
  if (product.period != 0) {
    drop_periodically(pruned.view, product.sparsity, product.period, seed_of(product, Stream::pattern));
  } else if (product.format == Format::csr || product.format == Format::bitmap) {
    drop_elements(pruned.view, product.sparsity, seed_of(product, Stream::pattern));
    if (!product.has_values) set_nonzeros_to_one(pruned.view);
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

Sparse converted(Device& device, const HostOperands& host) {
  if (host.product.format == Format::structured) {
    return Sparse::from_dense(device, copy_to_device(device, host.a).view, LACUNA_FORMAT_2_4, host.product.prune);
  }
  lacuna_conversion conversion = conversion_of(host.product);
  if (!host.product.matrix) return Sparse::from_dense(device, copy_to_device(device, host.pruned_a).view, conversion);
  const DeviceCsr csr(device, host.csr.front(), host.product.a_type);
  conversion.keep_zeros = 1;
  return Sparse::wrap(device, csr.arrays).converted(device, conversion);
}

Sparse without_values(Device& device, const Sparse& owner, std::vector<Buffer>& memory) {
  lacuna_csr arrays = owner.arrays_csr();
  const auto copy = [&](const void* indices, lacuna_index_type type, int64_t count, int64_t batch_stride) {
    const int64_t bytes = (((arrays.batch_count - 1) * batch_stride) + count) * element_bytes(carrier_of(type));
    void* const kept = memory.emplace_back(device.allocate(bytes)).get();
    device.copy(kept, indices, bytes);
    return kept;
  };
  arrays.offsets = copy(arrays.offsets, arrays.offset_type, arrays.rows + 1, arrays.offsets_batch_stride);
  arrays.indices = copy(arrays.indices, arrays.index_type, arrays.entries, arrays.indices_batch_stride);
  arrays.values = nullptr;
  return Sparse::wrap(device, arrays);
}

Sparse in_its_format(Device& device, const HostOperands& host, std::vector<Buffer>& memory) {
  if (!host.product.has_values) return without_values(device, converted(device, host), memory);
  if (!host.product.is_compact()) return converted(device, host);
  CompactArrays compact = copy_to_device(device, host.compact.arrays, host.product.misalignment);
  std::ranges::move(compact.memory, std::back_inserter(memory));
  return Sparse::wrap(device, compact.arrays);
}

Accumulation accumulation_of(const Device& device, const Case& product) {
  if (product.data != Data::random || product.b_type == LACUNA_I8) return Accumulation::exact;
  if (real_type(product.b_type) == LACUNA_F64) return Accumulation::f64;
  const bool hopper = std::string_view(device.info().architecture).starts_with("sm_90");
  return hopper && is_fp8_type(product.b_type) ? Accumulation::hopper_fp8 : Accumulation::f32;
}

}  // namespace

HostOperands::HostOperands(Device& device, const Case& requested)
    : product(with_sparse_a(requested)),
      csr(named_matrix(device, product)),
      a(dense_a(device, product, csr)),
      pruned_a(pruned_copy(device, product, a)),
      ends(group_ends(product)),
      left(random_left(device, product)),
      b(random_b(device, product)) {
  if (product.prune == LACUNA_PRUNE_NONE && a.buffer) a = separate_items(device, pruned_a.view, product.misalignment);
  if (product.is_compact()) {
    compact = encoded(device, product, pruned_a.view);
    if (product.is_quantized()) decode(compact.arrays, pruned_a.view);
    csr.clear();
  }
  if (product.reduce && !product.matrix) {
    for (int64_t item = 0; item < pruned_a.view.batch_count; ++item) csr.push_back(csr_of(pruned_a.view, item));
  }
  if (product.task == Task::sddmm) places = places_of(device, converted(device, *this));
  extras = random_extras(device, result_case());
}

Case HostOperands::result_case() const {
  if (!places) return product;
  Case result = product;
  result.m = places->rows;
  result.n = places->cols;
  result.order = Order::row_major;
  result.ldd = 0;
  result.inc_d = 1;
  result.stride_d.reset();
  result.c_placement.reset();
  if (result.bias_stride != 0) result.bias_stride = result.m * result.n;
  return result;
}

DeviceOperands::DeviceOperands(Device& device, const HostOperands& host)
    : handle(device.handle()),
      product(host.product),
      a(sparse_a(device, host, a_memory)),
      pruned_a(copy_to_device(device, host.pruned_a)),
      ends(product.is_grouped() ? uploaded_indices(device, product.index_type, host.ends) : Buffer()),
      left(copy_to_device(device, host.left)),
      b(copy_to_device(device, host.b)),
      extras(copy_to_device(device, host.extras, product)),
      d(device, layout_of_d(host.result_case()), product.misalignment) {
  if (product.winners) {
    lacuna_dense layout = d.view();
    layout.type = carrier_of(product.index_type);
    winners.emplace(device, layout, product.misalignment);
  }
  if (host.extras.initial_d(product) != nullptr) reset_d(host);
}

void DeviceOperands::reset_d(const HostOperands& host) {
  const Matrix* const initial = host.extras.initial_d(product);
  initial != nullptr ? d.reset_to(initial->view) : d.poison();
  if (winners) winners->poison();
}

Verdict DeviceOperands::judged_by(const Expected& expected) const {
  const Verdict verdict = expected.check(d);
  return verdict.ok() && winners ? expected.check_winners(*winners) : verdict;
}

Arguments DeviceOperands::arguments() const {
  return {.sparse = a.get(),
          .dense = product.task == Task::sddmm ? left.view : pruned_a.view,
          .b = b.view,
          .d = d.view(),
          .epilogue = extras.epilogue(product),
          .winners = winners ? winners->view().data : nullptr};
}

lacuna_status DeviceOperands::multiply(const Arguments& given) const {
  lacuna_epilogue epilogue = given.epilogue;
  if (product.in_place) epilogue.c = &given.d;
  if (product.gate == Elementwise::in_place) epilogue.scale_d = &given.d;
  if (product.residual == Elementwise::in_place) epilogue.residual = &given.d;
  if (given.sparse == nullptr) return lacuna_gemm(handle, &given.dense, &given.b, &given.d, &epilogue);
  if (product.is_grouped()) {
    return lacuna_spmm_grouped(handle, given.sparse, ends.get(), product.index_type, &given.b, &given.d, &epilogue);
  }
  if (product.task == Task::sddmm) {
    const lacuna_dense right = lacuna_transposed(given.b);
    return lacuna_sddmm(handle, &given.dense, &right, given.sparse, &given.d, &epilogue);
  }
  if (!product.reduce) return lacuna_spmm(handle, given.sparse, &given.b, &given.d, &epilogue);
  lacuna_reduction reduction = lacuna_default_reduction(*product.reduce);
  reduction.winner_type = product.index_type;
  reduction.winners = given.winners;
  reduction.winners_row_stride = given.d.row_stride;
  reduction.winners_col_stride = given.d.col_stride;
  reduction.winners_batch_stride = given.d.batch_stride;
  return lacuna_spmm_reduce(handle, given.sparse, &given.b, &given.d, &reduction, &epilogue);
}

Sparse sparse_a(Device& device, const HostOperands& host, std::vector<Buffer>& memory) {
  if (host.product.format == Format::dense) return {};
  Sparse sparse = in_its_format(device, host, memory);
  if (host.product.optimize) optimize(device, sparse, host.product);
  return sparse;
}

lacuna_conversion conversion_of(const Case& product) {
  if (product.format == Format::structured) return lacuna_default_conversion(LACUNA_FORMAT_2_4);
  if (product.format == Format::bitmap) return lacuna_default_conversion(LACUNA_FORMAT_BITMAP);
  if (product.format == Format::csr) return lacuna_default_conversion(LACUNA_FORMAT_CSR);
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL);
  conversion.block_size = product.block;
  return conversion;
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
  if (product.is_product()) needed += bytes(layout_of_b(turned)) + bytes(layout_of_d(turned));
  for (const bool is_read :
       {product.reads_c(), product.gate != Elementwise::none, product.residual != Elementwise::none}) {
    if (is_read) needed += bytes(layout_of_c(turned));
  }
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
  HostProduct reference{.a = host.places ? host.left.view : host.pruned_a.view,
                        .b = host.places ? lacuna_transposed(host.b.view) : host.b.view,
                        .batch = product.batch,
                        .epilogue = host.extras.epilogue(product),
                        .accumulation = accumulation_of(device, product),
                        .reduce = product.reduce.value_or(LACUNA_REDUCE_SUM),
                        .places = host.places ? &*host.places : nullptr,
                        .ends = host.ends};
  if (!product.reads_factors()) reference.a.cols = reference.b.rows = 0;
  if (!host.places && (product.reduce || !has_dense_a(product))) reference.csr = host.csr;
  if (const Matrix* const initial = host.extras.initial_d(product)) reference.initial_d = &initial->view;
  return {reference, product.d_type, method};
}

}  // namespace lacuna::clients
