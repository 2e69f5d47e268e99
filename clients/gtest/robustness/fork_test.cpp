// In a forked child the host works, and a GPU is refused.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <latch>
#include <thread>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

// The child uses the library alone, since the test's own loops run in OpenMP regions, which do not survive a fork.
template <class Body>
testing::AssertionResult in_a_child(const Body& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);  // so that a hang ends
    const testing::AssertionResult result = body();
    if (!result) std::cerr << result.message() << '\n';
    _exit(result ? 0 : 1);
  }
  int status = -1;
  if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child ended with the wait status " << status;
}

class Fork : public DeviceTest {
 protected:
  static lacuna_options three_threads() {
    lacuna_options options = lacuna_default_options();
    options.host_threads = 3;
    return options;
  }

  // Converts and multiplies a matrix of ones that is large enough for several threads.
  static testing::AssertionResult works(lacuna_handle host) {
    constexpr int64_t side = 256;
    constexpr int64_t n = 24;
    const std::vector<float> ones(side * side, 1);
    std::vector<float> sums(side * n);
    const lacuna_dense a = lacuna_row_major(ones.data(), LACUNA_F32, side, side, side);
    const lacuna_dense b = lacuna_row_major(ones.data(), LACUNA_F32, side, n, n);
    const lacuna_dense d = lacuna_row_major(sums.data(), LACUNA_F32, side, n, n);
    lacuna_epilogue adding = lacuna_default_epilogue();
    adding.beta = 1;
    adding.c = &d;
    lacuna_sparse made = nullptr;
    lacuna_status status = lacuna_sparse_from_dense(host, &a, LACUNA_FORMAT_CSR, LACUNA_PRUNE_NONE, &made);
    const Sparse sparse(made);
    if (status == LACUNA_SUCCESS) status = lacuna_spmm(host, made, &b, &d, nullptr);
    if (status == LACUNA_SUCCESS) status = lacuna_gemm(host, &a, &b, &d, &adding);
    if (status != LACUNA_SUCCESS) return succeeds(status);
    return testing::AssertionResult(sums == std::vector<float>(side * n, 2 * side)) << "the sums are wrong";
  }

  static testing::AssertionResult a_new_host_handle_works() {
    return works(Device(LACUNA_DEVICE_HOST, Memory::exact, three_threads()).handle());
  }
};

TEST_P(Fork, NewAndInheritedHostHandlesWork) {
  if (!device.is_host()) GTEST_SKIP() << "this is the host's test";
  const Device used(GetParam(), Memory::exact, three_threads());
  ASSERT_TRUE(works(used.handle()));
  EXPECT_TRUE(in_a_child(a_new_host_handle_works));
  EXPECT_TRUE(in_a_child([&] { return succeeds(lacuna_destroy(used.handle())); }));
  EXPECT_TRUE(in_a_child([&] {
    testing::AssertionResult result = works(used.handle());
    if (result) result = in_a_child([&] { return works(used.handle()); });
    return result ? succeeds(lacuna_destroy(used.handle())) : result;
  }));
  EXPECT_TRUE(works(used.handle()));
}

TEST_P(Fork, AHandleThatAnotherThreadIsUsingWorks) {
  if (!device.is_host()) GTEST_SKIP() << "this is the host's test";
  // The first allocation stays within its call until the child has ended.
  struct Gate {
    std::latch entered{1};
    std::latch open{1};
  } gate;
  lacuna_options options = three_threads();
  options.allocator_context = &gate;
  options.allocate = [](void* context, size_t bytes) {
    auto& [entered, open] = *static_cast<Gate*>(context);
    if (!entered.try_wait()) {
      entered.count_down();
      open.wait();
    }
    return std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  };
  options.release = [](void* /*context*/, void* memory) { std::free(memory); };
  const Device busy(GetParam(), Memory::exact, options);
  const std::jthread user([&] { EXPECT_TRUE(works(busy.handle())); });
  gate.entered.wait();
  EXPECT_TRUE(in_a_child([&] { return works(busy.handle()); }));
  EXPECT_TRUE(in_a_child([&] { return succeeds(lacuna_destroy(busy.handle())); }));
  gate.open.count_down();
}

TEST_P(Fork, AGpuIsRefusedAndTheParentKeepsIt) {
  if (device.is_host()) GTEST_SKIP() << "this is a GPU's test";
  const HostOperands host(device, {.m = 16, .n = 16, .k = 32});
  const DeviceOperands operands(device, host);
  check(lacuna_synchronize(handle));
  const auto names_the_fork = [](lacuna_status status) { return refused(status, LACUNA_DEVICE_ERROR, {"fork"}); };
  EXPECT_TRUE(in_a_child([&] {
    lacuna_handle created = nullptr;
    testing::AssertionResult result = names_the_fork(operands.multiply());
    if (result) result = names_the_fork(lacuna_synchronize(handle));
    if (result) result = names_the_fork(lacuna_create(&created, GetParam()));
    if (result) result = succeeds(lacuna_sparse_destroy(operands.a.get()));
    if (result) result = succeeds(lacuna_destroy(handle));
    return result ? a_new_host_handle_works() : result;
  }));
  ASSERT_TRUE(succeeds(operands.multiply()));
  EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
}

LACUNA_TEST_ON_EACH_DEVICE(Fork);

}  // namespace
}  // namespace lacuna::clients
