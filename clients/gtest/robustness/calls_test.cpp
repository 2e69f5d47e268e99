// What holds for every call: it survives a failed allocation, and leaves the current GPU alone.
#include "calls.hpp"

#include "counting_allocator.hpp"
#include "effort.hpp"
#include "heap.hpp"

#if defined(LACUNA_BACKEND_NVIDIA)
#include <cuda_runtime_api.h>
#elif defined(LACUNA_BACKEND_AMD) || defined(LACUNA_WAVESIM)
#include <hip/hip_runtime_api.h>
#endif

namespace lacuna::clients {
namespace {

enum class Scarce : uint8_t { callers_allocator, heap_once, heap_for_good };

class EveryCall : public DeviceTest {
 protected:
  void fail_each_allocation(Scarce scarce) {
    if (scarce != Scarce::callers_allocator && device.info().backend == LACUNA_BACKEND_AMD_GPU) {
      GTEST_SKIP() << "HIP's runtime uses operator new too, and expects no failure";
    }
    const std::vector<Call> calls = share_of(device, every_call());
    int64_t failures = 0;
    for (const Call& call : calls) {
      CountingAllocator allocator{handle};
      // The first use of anything may make something that is kept, such as a locale.
      if (scarce != Scarce::callers_allocator) try_call(call, allocator, scarce, INT32_MAX);
      for (int64_t successes = 0;; ++successes, ++failures) {
        SCOPED_TRACE(call.name + ", when allocation " + std::to_string(successes) + " fails");
        const int64_t blocks = heap::live_blocks();
        const bool has_struck = try_call(call, allocator, scarce, successes);
        EXPECT_EQ(allocator.live, 0);
        if (scarce != Scarce::callers_allocator && !HasFailure()) {
          EXPECT_EQ(heap::live_blocks(), blocks);
        }
        if (!has_struck) break;
      }
    }
    for (const auto& entry : std::filesystem::directory_iterator(inputs.folder)) {
      const std::string extension = entry.path().extension();
      EXPECT_FALSE(extension.starts_with(".partial") || extension.starts_with(".tmp")) << entry.path() << " is left";
    }
    // A simulated chip has only a few of the calls, and most of those may allocate nothing.
    EXPECT_GT(failures, calls.size() < every_call().size() ? 0 : std::ssize(calls) / 2)
        << "the library's allocations pass the test by";
  }

  static std::pair<lacuna_status, bool> run_short(const Call& call, Scene& scene, CountingAllocator& allocator,
                                                  Scarce scarce, int64_t successes) {
    if (scarce != Scarce::callers_allocator) {
      const heap::Shortage shortage(successes, scarce == Scarce::heap_for_good);
      return {call.run(scene), heap::Shortage::has_struck()};
    }
    allocator.failing_call = allocator.calls + successes;
    const lacuna_status status = call.run(scene);
    return {status, allocator.calls > std::exchange(allocator.failing_call, -1)};
  }

  // Returns whether an allocation failed. The call may do without it, if its result is right.
  bool try_call(const Call& call, CountingAllocator& allocator, Scarce scarce, int64_t successes) {
    Scene scene(inputs, allocator.options(), call.format);
    if (call.prepare) call.prepare(scene);
    const auto [status, has_struck] = run_short(call, scene, allocator, scarce, successes);
    if (status != LACUNA_SUCCESS) {
      EXPECT_TRUE(has_struck) << call.name;
      EXPECT_TRUE(refused(status, LACUNA_OUT_OF_MEMORY, {scarce == Scarce::callers_allocator ? "allocate" : "memory"}));
      EXPECT_TRUE(scene.has_made_nothing());
      EXPECT_TRUE(call.writes_as_it_goes || scene.d.untouched());
      if (call.ends_the_writer) return has_struck;
      if (settings().small && !device.is_host() && successes % 4 != 0)
        return has_struck;  // a simulator's products are slow
      EXPECT_TRUE(scene.holds_a(scene.sparse));
      EXPECT_TRUE(succeeds(call.run(scene))) << call.name << ", on a second try";
    }
    EXPECT_TRUE(call.verify ? call.verify(scene) : scene.holds_a(scene.sparse)) << call.name;
    return has_struck;
  }

  Inputs inputs{device};
};

TEST_P(EveryCall, SurvivesEachFailureOfTheCallersAllocator) { fail_each_allocation(Scarce::callers_allocator); }
TEST_P(EveryCall, SurvivesEachFailureOfOperatorNew) { fail_each_allocation(Scarce::heap_once); }
TEST_P(EveryCall, SurvivesAHeapThatStaysFull) { fail_each_allocation(Scarce::heap_for_good); }

// Returns the one that was current, or -1 after an error.
int exchange_current_gpu([[maybe_unused]] int ordinal) {
  int earlier = -1;
#if defined(LACUNA_BACKEND_NVIDIA)
  if (cudaGetDevice(&earlier) != cudaSuccess || cudaSetDevice(ordinal) != cudaSuccess) return -1;
#elif defined(LACUNA_BACKEND_AMD) || defined(LACUNA_WAVESIM)
  if (hipGetDevice(&earlier) != hipSuccess || hipSetDevice(ordinal) != hipSuccess) return -1;
#endif
  return earlier;
}

TEST_P(EveryCall, LeavesTheCurrentGpuAsItWas) {
  const int gpus = gpu_count();
  if (gpus < 2) GTEST_SKIP() << "it takes two GPUs";
  const int other = GetParam() == 1 ? 0 : 1;
  const int earlier = exchange_current_gpu(other);
  for (const Call& call : share_of(device, every_call())) {
    CountingAllocator allocator{handle};
    try_call(call, allocator, Scarce::callers_allocator, 0);  // it fails, if it allocates, and then succeeds
    EXPECT_EQ(exchange_current_gpu(other), other) << call.name;
  }
  exchange_current_gpu(earlier);
}

// On the host, to choose a kernel allocates. Like a gate and its up projection, the two have the same sizes.
TEST_P(EveryCall, RemembersTheKernelsOfProductsThatTakeTurns) {
  if (!device.is_host()) GTEST_SKIP() << "this is the host's test";
  Case product{.m = 16, .n = 4, .k = 32};
  const DeviceOperands narrow(device, HostOperands(device, product));
  product.d_type = LACUNA_F32;
  const DeviceOperands wide(device, HostOperands(device, product));
  const auto bytes_of = [](const DeviceOperands& each) {
    return heap::cost_of([&] { check(each.multiply()); }).all_bytes;
  };
  bytes_of(narrow);
  const int64_t first = bytes_of(wide);
  const int64_t repeated = bytes_of(wide);
  EXPECT_LT(repeated, first);
  bytes_of(narrow);
  EXPECT_EQ(bytes_of(wide), repeated);
}

LACUNA_TEST_ON_EACH_DEVICE(EveryCall);

}  // namespace
}  // namespace lacuna::clients
