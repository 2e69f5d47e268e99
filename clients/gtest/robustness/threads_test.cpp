// Threads that share a handle, and the host's own threads.
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <filesystem>
#include <latch>
#include <list>
#include <mutex>
#include <thread>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

using Threads = DeviceTest;

lacuna_options with_threads(int64_t threads) {
  lacuna_options options = lacuna_default_options();
  options.host_threads = threads;
  return options;
}

TEST_P(Threads, TakeTurnsOnASharedHandle) {
  struct Job {
    Job(Device& device, const Case& product)
        : host(device, product), expected(expected_result(device, host)), operands(device, host) {}
    HostOperands host;
    Expected expected;
    DeviceOperands operands;
  };
  std::list<Job> jobs;
  for (const Format format : {Format::structured, Format::csr, Format::blocked_ell, Format::dense}) {
    jobs.emplace_back(device, Case{.m = unless_small(96, 16),
                                   .n = 16 + std::ssize(jobs),
                                   .k = unless_small(1024, 32),
                                   .format = format,
                                   .sparsity = 0.5,
                                   .block = 16});
  }
  std::mutex checking;  // the test's own memory serves one thread at a time
  std::latch ready(std::ssize(jobs));
  std::vector<std::jthread> threads;
  threads.reserve(jobs.size());
  for (Job& job : jobs) {
    threads.emplace_back([&] {
      ready.arrive_and_wait();
      std::string first_kernel;
      for (int round = 0; round < unless_small(20, 1); ++round) {
        for (int repeat = 0; repeat < unless_small(20, 2); ++repeat) {
          ASSERT_TRUE(succeeds(job.operands.multiply()));
          if (first_kernel.empty()) first_kernel = device.last_kernel().name;
          ASSERT_EQ(device.last_kernel().name, first_kernel);
        }
        const std::scoped_lock lock(checking);
        ASSERT_TRUE(passes(job.expected.check(job.operands.d)));
      }
    });
  }
}

TEST_P(Threads, EachIsToldOfItsOwnLastProduct) {
  const HostOperands host(device, {.m = 8, .n = 8, .k = 16});
  const DeviceOperands operands(device, host);
  check(operands.multiply());
  const std::string kernel = device.last_kernel().name;
  std::jthread([&] {
    EXPECT_EQ(device.last_kernel().name, kernel) << "a thread without a product is told of the handle's last";
    const lacuna_dense empty = packed(LACUNA_F32, 0, 0);
    EXPECT_TRUE(succeeds(lacuna_gemm(handle, &empty, &empty, &empty, nullptr)));
    EXPECT_STREQ(device.last_kernel().name, "none");
  }).join();
  EXPECT_EQ(device.last_kernel().name, kernel);
}

TEST_P(Threads, AnAllocatorMayCallBackIn) {
  struct Context {
    lacuna_handle source;
    lacuna_handle own = nullptr;
    int calls_back = 0;
  } context{handle};
  lacuna_options options = lacuna_default_options();
  options.workspace_bytes = 0;
  options.allocator_context = &context;
  options.allocate = [](void* given, size_t bytes) {
    auto& [source, own, calls_back] = *static_cast<Context*>(given);
    void* stream = nullptr;
    if (own != nullptr && lacuna_get_stream(own, &stream) == LACUNA_SUCCESS) ++calls_back;
    void* memory = nullptr;
    lacuna_allocate(source, bytes, &memory);
    return memory;
  };
  options.release = [](void* given, void* memory) { lacuna_free(static_cast<Context*>(given)->source, memory); };
  const Device own(GetParam(), Memory::exact, options);
  context.own = own.handle();
  void* memory = nullptr;
  ASSERT_TRUE(succeeds(lacuna_allocate(own.handle(), 8, &memory)));
  EXPECT_TRUE(succeeds(lacuna_free(own.handle(), memory)));
  EXPECT_EQ(context.calls_back, 1);
}

std::vector<pid_t> thread_ids() {
  std::vector<pid_t> ids;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    ids.push_back(std::stoi(task.path().filename()));
  }
  return ids;
}

// Large enough for three threads.
constexpr int64_t side = 128;

TEST_P(Threads, TheHostStartsNoMoreThanItWasGiven) {
  if (!device.is_host()) GTEST_SKIP() << "only the host has a number of threads";
  const Matrix b = upload_random(packed(LACUNA_F32, side, side), Data::random, 1);
  const Sparse a = compress(b.view, LACUNA_PRUNE_STRIP);
  const Output d(device, packed(LACUNA_F32, side, side));
  const std::vector<pid_t> before = thread_ids();
  const Device team(GetParam(), Memory::exact, with_threads(3));
  check(lacuna_spmm(team.handle(), a.get(), &b.view, &d.view(), nullptr));
  EXPECT_EQ(std::ranges::count_if(thread_ids(), [&](pid_t id) { return std::ranges::count(before, id) == 0; }), 2);
}

TEST_P(Threads, OnTheHostAllRoundAsTheCallerDoes) {
  if (!device.is_host()) GTEST_SKIP() << "only the host has a rounding mode";
  const Matrix b = upload_random(packed(LACUNA_F32, side, side), Data::random, 1);
  const Sparse a = compress(b.view, LACUNA_PRUNE_STRIP);
  const Output d(device, packed(LACUNA_F32, side, side));
  const auto product_by = [&](const Device& team, int mode) {
    std::fesetround(mode);
    const lacuna_status status = lacuna_spmm(team.handle(), a.get(), &b.view, &d.view(), nullptr);
    std::fesetround(FE_TONEAREST);
    check(status);
    return download(d);
  };
  const Device one(GetParam(), Memory::exact, with_threads(1));
  const Device three(GetParam(), Memory::exact, with_threads(3));
  const Values upward = product_by(one, FE_UPWARD);
  EXPECT_NE(product_by(three, FE_TONEAREST), upward);
  for (int repeat = 0; repeat < unless_small(20, 2); ++repeat) EXPECT_EQ(product_by(three, FE_UPWARD), upward);
}

LACUNA_TEST_ON_EACH_DEVICE(Threads);

}  // namespace
}  // namespace lacuna::clients
