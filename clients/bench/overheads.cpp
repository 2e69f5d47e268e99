#include "bench/overheads.hpp"

#include <fmt/core.h>

#include "bench/labels.hpp"
#include "bench/probes.hpp"
#include "bench/workload.hpp"

namespace lacuna::clients::bench {
namespace {

// In bursts too short to fill the stream's queue, so that the host never waits for the GPU.
template <class Call>
double host_microseconds(const Device& device, const Call& call) {
  constexpr int bursts = 101;
  constexpr int calls = 50;
  std::vector<double> samples;
  for (int burst = 0; burst < bursts; ++burst) {
    const Stopwatch watch;
    for (int i = 0; i < calls; ++i) call();
    samples.push_back(watch.microseconds() / calls);
    device.synchronize();
  }
  return median(samples);
}

void measure_calls(Device& device, Timer& timer) {
  void* stream = device.stream();
  const auto launch_nothing = [stream] { launch_empty_kernel(stream); };
  launch_nothing();
  fmt::print("An empty launch in a graph: {:.2f} us\n\nHost time of one lacuna_spmm call\n",
             timer.record([&](size_t /*copy*/) { launch_nothing(); }, 1, {})());

  for (const Case& product :
       {Case{.m = 16, .n = 16, .k = 16, .trans_b = true}, Case{.m = 1024, .n = 3136, .k = 1024, .trans_b = true}}) {
    const DeviceOperands operands(device, HostOperands(device, product));
    const double bare_us = host_microseconds(device, launch_nothing);
    const double call_us = host_microseconds(device, [&] {
      check(lacuna_spmm(device.handle(), operands.a.get(), &operands.b.view, &operands.d.view(), nullptr));
    });
    fmt::print("  {:<20} {:5.2f} us, {:5.2f} us above a bare launch of {:.2f} us  ({})\n", shape_text(product), call_us,
               call_us - bare_us, bare_us, device.last_kernel().name);
  }
}

// By value, since -0 counts as zero.
bool same_values(const lacuna_dense& one, const lacuna_dense& other) {
  const bool by_rows = one.col_stride == 1;
  const lacuna_dense x = by_rows ? one : lacuna_transposed(one);
  const lacuna_dense y = by_rows ? other : lacuna_transposed(other);
  bool same = true;
#pragma omp parallel for reduction(&& : same)
  for (int64_t line = 0; line < x.rows; ++line) {
    std::vector<double> x_values(x.cols);
    std::vector<double> y_values(x.cols);
    load_run(x.type, address(x, 0, line, 0), x.col_stride, x.cols, x_values.data());
    load_run(y.type, address(y, 0, line, 0), y.col_stride, y.cols, y_values.data());
    same = same && x_values == y_values;
  }
  return same;
}

// Whether the result was right.
bool measure_compression(Device& device, Timer& timer, const Case& product, double copy_gb_per_s) {
  const HostOperands host(device, product);
  const Matrix dense = copy_to_device(device, host.a);
  lacuna_2_4 arrays = lacuna_2_4_shape(product.a_type, product.m, product.k);
  size_t compressed_bytes = 0;
  check(lacuna_2_4_bytes(&arrays, LACUNA_PACKING_ALIGNED, &compressed_bytes));
  const auto written = static_cast<int64_t>(compressed_bytes);
  const double bytes = span_bytes(dense.view) + written;

  const Buffer compressed = device.allocate(written);
  const auto compress = [&](const lacuna_dense& source, void* target) {
    check(lacuna_2_4_place(&arrays, LACUNA_PACKING_ALIGNED, target));
    check(lacuna_2_4_compress(device.handle(), &source, product.prune, &arrays, nullptr));
  };
  const double launch_us = timer.warm_up([&](size_t /*copy*/) { compress(dense.view, compressed.get()); });
  device.fill(compressed.get(), std::byte{0xee}, written);  // legal positions, and values that A does not hold
  const size_t copies = timer.copies({bytes, bytes}, launch_us);
  const Copies sources(device, dense.view, copies);
  const Copies targets(device, compressed.get(), written, copies);
  const double us = timer.record([&](size_t copy) { compress(sources.moved(dense.view, copy), targets.at(copy)); },
                                 copies, affordable({}, copies, launch_us))();

  const Output expanded(device, dense.view);
  check(lacuna_2_4_expand(device.handle(), &arrays, &expanded.view()));
  const bool right = same_values(expanded.download().view, host.pruned_a.view);
  const double gb_per_s = 1e-3 * bytes / us;
  fmt::print("  {:<5}  {:<12} {:8.1f} us {:6.0f} GB/s {:4.0f}% of copy  {}\n",
             product.prune == LACUNA_PRUNE_STRIP ? "strip" : "tile",
             product.order == Order::row_major ? "row-major" : "column-major", us, gb_per_s,
             100 * gb_per_s / copy_gb_per_s, right ? "verified" : "wrong");
  return right;
}

}  // namespace

ExitStatus measure_overheads(Device& device, Timer& timer) {
  const double copy_gb_per_s = timer.copy_gb_per_s();
  fmt::print("Lacuna {} on {}.\n{}\nCopy bandwidth: {:.0f} GB/s\n", lacuna_version(), device.description(),
             timer.method(), copy_gb_per_s);
  measure_calls(device, timer);

  Case weights{.m = 4096, .n = 1, .k = 14336};
  fmt::print("\nlacuna_2_4_compress of {}x{} in f16\n", weights.m, weights.k);
  bool right = true;
  for (const lacuna_prune prune : {LACUNA_PRUNE_STRIP, LACUNA_PRUNE_TILE}) {
    for (const Order order : {Order::row_major, Order::col_major}) {
      weights.prune = prune;
      weights.order = order;
      right = measure_compression(device, timer, weights, copy_gb_per_s) && right;
    }
  }
  return right ? all_well : wrong_or_failed;
}

}  // namespace lacuna::clients::bench
