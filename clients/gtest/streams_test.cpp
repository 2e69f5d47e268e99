// Work that depends on the work before it, on a stream of the caller's and in a graph.
#include <algorithm>
#include <array>

#include "harness.hpp"
#include "own_stream.hpp"

namespace lacuna::clients {
namespace {

// x = A * x + 1, again and again between two buffers, where A rotates the rows. Every third step first compresses
// another A into the same arrays. A kernel that starts early, to overlap the one before, reads or overwrites what that
// one needs.
class Chain : public DeviceTest {
 protected:
  void enqueue() {
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.bias = &one.view;
    for (int step = 0; step < steps; ++step) {
      if (step % 3 == 0) {
        check(lacuna_2_4_compress(handle, &rotations[step / 3 % 2].view, LACUNA_PRUNE_STRIP, &a.arrays, nullptr));
      }
      check(lacuna_spmm(handle, a.sparse.get(), &x[step % 2].view, &x[1 - step % 2].view, &epilogue));
    }
  }

  void restart() { device.copy(x[0].view.data, start.view.data, span_bytes(start.view)); }

  // x[0] after so many runs of the chain, as it lies in memory.
  std::vector<uint8_t> result_after(int runs) {
    const Matrix before = copy_to_host(device, start.view);
    const Matrix after = host_matrix(device, start.view);
    int64_t shift = 0;
    for (int step = 0; step < steps; ++step) shift += runs * shifts[step / 3 % 2];
    for (int64_t row = 0; row < side; ++row) {
      for (int64_t col = 0; col < n; ++col) {
        set(after.view, 0, row, col, get(before.view, 0, (row + shift) % side, col).real() + runs * steps);
      }
    }
    return download_bytes(after.view.data, span_bytes(after.view));
  }

  std::vector<uint8_t> result() { return download_bytes(x[0].view.data, span_bytes(x[0].view)); }

  // Each kernel with its best number of splits, and the candidate with the most.
  std::vector<lacuna_kernel> kernels_to_try() {
    check(lacuna_spmm(handle, a.sparse.get(), &start.view, &x[1].view, nullptr));
    std::vector<lacuna_kernel> kernels;
    for (const lacuna_kernel& candidate : device.last_candidates()) {
      const auto same = std::ranges::find(kernels, std::string_view(candidate.name), &lacuna_kernel::name);
      if (same == kernels.end()) kernels.push_back(candidate);
    }
    kernels.push_back(std::ranges::max(device.last_candidates(), {}, &lacuna_kernel::splits));
    if (settings().small) kernels.erase(kernels.begin() + 1, kernels.end() - 1);
    return kernels;
  }

  Matrix rotation(int64_t shift) {
    const Matrix matrix = host_matrix(device, packed(LACUNA_F16, side, side));
    std::fill_n(matrix.buffer.get(), span_bytes(matrix.view), std::byte{0});
    for (int64_t row = 0; row < side; ++row) set(matrix.view, 0, row, (row + shift) % side, 1);
    return copy_to_device(device, matrix);
  }

  const int steps = unless_small(24, 4);  // even, so that the chain ends in x[0]
  const int64_t side = unless_small(1024, 64);
  const int64_t n = unless_small(192, 8);
  const std::array<int64_t, 2> shifts{side / 2 + 1, 37};
  const std::array<Matrix, 2> rotations{rotation(shifts[0]), rotation(shifts[1])};
  const WrappedMatrix a{device, rotations[0].view, LACUNA_PACKING_ALIGNED};
  const Matrix one = upload(LACUNA_F32, 1, 1, {1});
  const Matrix start = upload_random(packed(LACUNA_F16, side, n), Data::small_integers, 1);
  const std::array<Matrix, 2> x{device_matrix(device, start.view), device_matrix(device, start.view)};
};

TEST_P(Chain, RunsInOrderOnTheDefaultStream) {
  restart();
  enqueue();
  EXPECT_TRUE(result() == result_after(1));
}

#ifdef LACUNA_HAS_GRAPHS

TEST_P(Chain, RunsInOrderOnTheCallersStream) {
  if (device.is_host()) GTEST_SKIP() << "the host has no streams";
  const OwnStream stream(device);
  void* current = nullptr;
  check(lacuna_get_stream(handle, &current));
  EXPECT_EQ(current, stream.get());
  const std::vector<uint8_t> expected = result_after(1);
  for (const lacuna_kernel& kernel : kernels_to_try()) {
    check(lacuna_force_kernel(handle, &kernel));
    restart();
    enqueue();
    EXPECT_TRUE(result() == expected) << kernel.name << " with " << kernel.splits << " splits";
  }
}

TEST_P(Chain, IsCapturedInAGraphAndReplayed) {
  if (device.is_host()) GTEST_SKIP() << "the host has no graphs";
  const OwnStream stream(device);
  const std::vector<uint8_t> unchanged = result_after(0);
  const std::vector<uint8_t> expected = result_after(2);
  const Output lent(device, packed(LACUNA_I8, 1, unless_small(32, 1) << 20));
  for (const bool lend : {false, true}) {
    if (lend) check(lacuna_set_workspace(handle, lent.view().data, lent.view().cols));
    for (const lacuna_kernel& kernel : kernels_to_try()) {
      SCOPED_TRACE(testing::Message() << kernel.name << " with " << kernel.splits << " splits");
      check(lacuna_force_kernel(handle, &kernel));
      restart();
      const Graph graph(stream.get(), [this] { enqueue(); });
      EXPECT_TRUE(result() == unchanged) << "work ran while it was being captured";
      graph.launch();
      graph.launch();
      EXPECT_TRUE(result() == expected);
    }
    check(lacuna_force_kernel(handle, nullptr));
  }
}

#else

TEST_P(Chain, RunsInOrderOnTheCallersStream) { GTEST_SKIP() << "this build has no real GPU runtime"; }
TEST_P(Chain, IsCapturedInAGraphAndReplayed) { GTEST_SKIP() << "this build has no real GPU runtime"; }

#endif

// Of each three products, the first follows a conversion, which does not let the next kernel start early.
TEST_P(Chain, StartsEarlyInAGraphOnlyAfterAnotherProduct) {
#if defined(LACUNA_HAS_GRAPHS) && CUDART_VERSION >= 13000
  if (!std::string_view(device.info().architecture).starts_with("sm_90")) GTEST_SKIP() << "it is not Hopper";
  const OwnStream stream(device);
  enqueue();
  const Graph graph(stream.get(), [this] { enqueue(); });
  size_t count = 0;
  gpu::check(cudaGraphGetEdges(graph.get(), nullptr, nullptr, nullptr, &count), "counting edges");
  std::vector<cudaGraphNode_t> from(count);
  std::vector<cudaGraphNode_t> to(count);
  std::vector<cudaGraphEdgeData> edges(count);
  gpu::check(cudaGraphGetEdges(graph.get(), from.data(), to.data(), edges.data(), &count), "listing edges");
  const auto is_early = [](const cudaGraphEdgeData& edge) { return edge.type == cudaGraphDependencyTypeProgrammatic; };
  EXPECT_EQ(std::ranges::count_if(edges, is_early), steps - ((steps + 2) / 3));
#else
  GTEST_SKIP() << "this build lacks CUDA 13";
#endif
}

LACUNA_TEST_ON_EACH_DEVICE(Chain);

}  // namespace
}  // namespace lacuna::clients
