// Many threads, and many cycles.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <latch>
#include <optional>
#include <thread>

#include "counting_allocator.hpp"
#include "effort.hpp"
#include "harness.hpp"
#include "heap.hpp"
#include "own_stream.hpp"

namespace lacuna::clients {
namespace {

constexpr std::array sparse_formats{LACUNA_FORMAT_2_4, LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL};

using Load = DeviceTest;

// In a thread of its own, from when all are ready.
void multiply_and_convert(int ordinal, const DeviceOperands& shared, const Expected& expected, std::latch& ready) {
  ready.arrive_and_wait();
  lacuna_options options = lacuna_default_options();
  options.host_threads = 2;
  options.workspace_bytes = 1 << 20;
  Device own(ordinal, Memory::exact, options);
#ifdef LACUNA_HAS_GRAPHS
  std::optional<OwnStream> stream;
  if (!own.is_host()) stream.emplace(own);
#endif
  Output d(own, shared.d.view());
  const lacuna_conversion to_csr = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  lacuna_sparse converted = nullptr;
  check(lacuna_sparse_convert(own.handle(), shared.a.get(), &to_csr, &converted));
  const Sparse copy(converted);
  for (lacuna_sparse a : {shared.a.get(), converted}) {
    d.poison();
    for (int repeat = 0; repeat < (is_hosts_memory(own) || settings().small ? 1 : 50); ++repeat) {
      check(lacuna_spmm(own.handle(), a, &shared.b.view, &d.view(), nullptr));
    }
    EXPECT_TRUE(passes(expected.check(d))) << describe(shared.product);
  }
}

TEST_P(Load, EightThreadsWithTheirOwnHandlesAndStreamsShareAMatrix) {
  // A long K beside a small D, for which a GPU would like to split K, and so use each handle's workspace.
  Case product{.m = unless_small(48, 16), .n = 16, .k = unless_small(4096, 128), .sparsity = 0.5, .block = 16};
  const std::vector<std::pair<Format, bool>> forms{
      {Format::structured, false}, {Format::csr, false}, {Format::blocked_ell, false}, {Format::csr, true}};
  for (const auto& [format, optimize] : share_of(device, forms)) {
    std::tie(product.format, product.optimize) = std::pair(format, optimize);
    const HostOperands host(device, product);
    const Expected expected = expected_result(device, host);
    const DeviceOperands shared(device, host);
    check(lacuna_synchronize(handle));
    std::latch ready(8);
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { EXPECT_NO_THROW(multiply_and_convert(GetParam(), shared, expected, ready)); });
    }
  }
}

int64_t used_gpu_bytes([[maybe_unused]] const Device& device) {
  size_t free = 0;
  size_t total = 0;
#ifdef LACUNA_HAS_GRAPHS
  if (device.is_host()) return 0;
  gpu::check(LACUNA_GPU(SetDevice)(device.info().device), "choosing the GPU");
  gpu::check(LACUNA_GPU(MemGetInfo)(&free, &total), "asking for the free memory");
#endif
  return static_cast<int64_t>(total - free);
}

TEST_P(Load, CreatingMultiplyingAndDestroyingDoesNotGrowMemory) {
  const int64_t cycles = unless_small(effort().at_length || device.is_host() ? 100'000 : 3000, 6);
  const HostOperands host(device, {.m = 8, .n = 8, .k = 16});
  DeviceOperands operands(device, host);
  CountingAllocator allocator{handle};
  const auto run = [&](int64_t count) {
    for (int64_t cycle = 0; cycle < count; ++cycle) {
      lacuna_options options = cycle % 5 < 3 ? allocator.options() : lacuna_default_options();
      options.workspace_bytes = 1 << 17;
      options.host_threads = 1;
      const Device own(GetParam(), Memory::exact, options);
      lacuna_sparse made = nullptr;
      check(lacuna_sparse_from_dense(own.handle(), &operands.pruned_a.view, sparse_formats[cycle % 3],
                                     LACUNA_PRUNE_NONE, &made));
      const Sparse a(made);
      if (cycle % 2 != 0) check(lacuna_sparse_optimize(own.handle(), made, nullptr));
      check(lacuna_spmm(own.handle(), made, &operands.b.view, &operands.d.view(), nullptr));
      own.synchronize();
    }
  };
  run(unless_small(300, 0));  // loads the kernels, and fills the caches of malloc and of the runtime
  const int64_t gpu_bytes = used_gpu_bytes(device);
  const int64_t blocks = heap::live_blocks();
  const size_t malloc_bytes = mallinfo2().uordblks;
  run(cycles);
  EXPECT_EQ(allocator.live, 0);
  if (!settings().small) {
    // HIP's runtime keeps blocks of its own.
    EXPECT_LE(heap::live_blocks(), blocks + (device.info().backend == LACUNA_BACKEND_AMD_GPU ? cycles / 10 : 0));
    // These count the runtime's caches too.
    EXPECT_LE(mallinfo2().uordblks, malloc_bytes + (device.is_host() ? 1 << 16 : 1 << 20));
    EXPECT_LE(used_gpu_bytes(device), gpu_bytes + (4 << 20));
  }
  EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
}

LACUNA_TEST_ON_EACH_DEVICE(Load);

}  // namespace
}  // namespace lacuna::clients
