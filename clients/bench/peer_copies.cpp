#include "bench/peer_copies.hpp"

#include <algorithm>
#include <vector>

namespace lacuna::clients::bench {
namespace {

// CSR, and BSR and blocked-ELL in each order of a block's elements, exist at once. CSR may take twice the others' room.
constexpr double most_forms_of_a = 6;

constexpr int64_t line_alignment = 16;  // the vendors' fastest kernels need it

// Each line starts a multiple of so many bytes after the first.
lacuna_dense packed_layout(const lacuna_dense& view, lacuna_type type, bool row_major, int64_t alignment = 1) {
  const int64_t step = std::max<int64_t>(alignment / element_bytes(type), 1);
  const int64_t ld = ((row_major ? view.cols : view.rows) + step - 1) / step * step;
  const lacuna_dense layout = row_major ? lacuna_row_major(nullptr, type, view.rows, view.cols, ld)
                                        : lacuna_col_major(nullptr, type, view.rows, view.cols, ld);
  const bool is_broadcast = view.batch_count > 1 && view.batch_stride == 0;
  return lacuna_batched(layout, view.batch_count, is_broadcast ? 0 : ld * (row_major ? view.rows : view.cols));
}

bool is_aligned(const lacuna_dense& view) {
  const int64_t strides = std::max(view.row_stride, view.col_stride) | (view.batch_count > 1 ? view.batch_stride : 0);
  return (reinterpret_cast<uintptr_t>(view.data) | (strides * element_bytes(view.type))) % line_alignment == 0;
}

// Of a view on the host. Only a real type can become another.
Matrix uploaded_as(Device& device, const lacuna_dense& view, lacuna_type type, bool row_major, int64_t alignment = 1) {
  Matrix packed = host_matrix(device, packed_layout(view, type, row_major, alignment));
  packed.view.conjugate = view.conjugate;
  const lacuna_dense source = row_major ? view : lacuna_transposed(view);
  const lacuna_dense target = row_major ? packed.view : lacuna_transposed(packed.view);
  const int64_t items = target.batch_stride == 0 ? 1 : target.batch_count;
  const int64_t bytes = element_bytes(type);
#pragma omp parallel
  {
    std::vector<double> values(source.cols);
#pragma omp for
    for (int64_t line = 0; line < items * source.rows; ++line) {
      const std::byte* const from = address(source, line / source.rows, line % source.rows, 0);
      std::byte* const to = address(target, line / source.rows, line % source.rows, 0);
      if (type == view.type) {
        for (int64_t col = 0; col < source.cols; ++col) {
          std::copy_n(from + (col * source.col_stride * bytes), bytes, to + (col * bytes));
        }
        continue;
      }
      load_run(source.type, from, source.col_stride, source.cols, values.data());
      if (type == LACUNA_F32) {
        std::ranges::copy(values, reinterpret_cast<float*>(to));
        continue;
      }
      for (int64_t col = 0; col < source.cols; ++col) store(type, to + (col * bytes), values[col]);
    }
  }
  return copy_to_device(device, packed);
}

// No peer multiplies f32 by 16 bits.
OperandTypes types_for(const Peer& peer, const Case& product) {
  if (product.task == Task::sddmm) return {product.b_type, product.b_type, product.d_type};
  if (element_bytes(product.a_type) == element_bytes(product.b_type)) {
    return peer.types_for({product.a_type, product.b_type, product.d_type});
  }
  return peer.types_for(product.has_values ? all_f32 : OperandTypes{product.b_type, product.b_type, product.d_type});
}

// A peer reads other bytes than Lacuna does, so it needs another number of copies to get past the cache.
Footprint footprint_for(const Peer& peer, Case product, const OperandTypes& types) {
  product.a_type = types.a;
  product.b_type = types.b;
  product.d_type = types.d;
  product.optimize = false;
  product.quantization = {};
  product.has_values = true;
  if (!peer.takes_csr() || !has_indices(product.format)) {
    product.sparsity = sparsity_of(product);
    product.format = peer.reads();
  }
  Footprint each = footprint_of(product);
  if (product.format == Format::blocked_ell) each.allocated += (most_forms_of_a - 1) * each.touched;
  return each;
}

}  // namespace

PeerCopies::PeerCopies(Workload& workload, const Peer& peer) : workload_(&workload) {
  Device& device = workload.device();
  const Case& product = workload.host().product;
  const OperandTypes types = types_for(peer, product);
  const bool is_sddmm = product.task == Task::sddmm;
  const PeerOperands first = is_sddmm ? first_copy_of_sddmm() : first_copy(types, !peer.takes_csr());
  footprint_ = footprint_for(peer, product, types);
  const size_t copies = workload.timer().copies(footprint_, workload.launch_us());
  a_copies_ = Copies(device, first.a, peer.reads() == Format::dense || is_sddmm ? copies : 1);
  b_copies_ = Copies(device, first.b, copies);
  d_copies_ = Copies(device, first.d, copies);
  product_ = {.copies = {},
              .alpha = {product.alpha, product.alpha_imag},
              .beta = {product.beta, product.beta_imag},
              .format = product.format,
              .block = product.block,
              .csr = peer.takes_csr() ? &workload.csr() : nullptr};
  for (size_t copy = 0; copy < copies; ++copy) {
    product_.copies.push_back(
        {a_copies_.moved(first.a, copy), b_copies_.moved(first.b, copy), d_copies_.moved(first.d, copy)});
  }
}

PeerOperands PeerCopies::first_copy(const OperandTypes& types, bool needs_dense_a) {
  Device& device = workload_->device();
  const HostOperands& host = workload_->host();
  const DeviceOperands& own = workload_->first();
  PeerOperands first{own.pruned_a.view, own.b.view, own.d.view()};

  // The peers' 8-bit kernels read A only along K. Turning it is one-time work, like our own compression, and so is
  // aligning it, wherever we multiply by a copy too.
  const bool turn = element_bytes(types.a) == 1 && first.a.col_stride != 1;
  const bool align = host.product.format != Format::dense && !is_aligned(first.a);
  if (!needs_dense_a) {
    first.a.data = nullptr;
    first.a.type = types.a;
  } else if (turn || align || types.a != first.a.type) {
    a_ = uploaded_as(device, host.pruned_a.view, types.a, turn || first.a.col_stride == 1, line_alignment);
    first.a = a_.view;
  }
  if (types.b != first.b.type) {
    b_ = uploaded_as(device, host.b.view, types.b, first.b.col_stride == 1);
    first.b = b_.view;
  }
  if (types.d != first.d.type) {
    const bool row_major = first.d.col_stride == 1;
    Output& d = d_.emplace(device, packed_layout(first.d, types.d, row_major));
    if (host.extras.c.buffer) {
      c_ = uploaded_as(device, host.extras.c.view, types.d, row_major);
      d.reset_to(c_.view);
    }
    first.d = d.view();
  } else if (host.extras.c.buffer) {
    workload_->first().reset_d(host);  // earlier launches have added to it, perhaps up to infinity
  }
  return first;
}

// A library may multiply the old values by beta even if that is 0, so they start as zeros rather than as poison.
PeerOperands PeerCopies::first_copy_of_sddmm() {
  DeviceOperands& own = workload_->first();
  if (!own.product.reads_c()) {
    c_ = device_matrix(workload_->device(), own.d.view());
    workload_->device().fill(c_.buffer.get(), std::byte{0}, span_bytes(c_.view));
  }
  own.d.reset_to(c_.buffer ? c_.view : workload_->host().extras.c.view);
  return {own.left.view, lacuna_transposed(own.b.view), own.d.view()};
}

Contender PeerCopies::contender(const Launch& launch) {
  const HostOperands& host = workload_->host();
  return {.launch = launch,
          .launch_us = workload_->timer().warm_up(launch),
          .d = d_ ? &*d_ : &workload_->first().d,
          .initial_d = c_.buffer ? &c_ : host.extras.initial_d(host.product),
          .footprint = footprint_,
          .copies = product_.copies.size()};
}

}  // namespace lacuna::clients::bench
