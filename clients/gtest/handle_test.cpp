// Handles: devices, the caller's allocator, workspaces, and what a matrix may outlive.
#include <algorithm>
#include <set>

#include "counting_allocator.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

TEST(Library, NamesItsVersionStatusesAndTypes) {
  EXPECT_EQ(lacuna_version(), std::to_string(LACUNA_VERSION_MAJOR) + "." + std::to_string(LACUNA_VERSION_MINOR) + "." +
                                  std::to_string(LACUNA_VERSION_PATCH));
  std::set<std::string> statuses;
  for (int status = LACUNA_SUCCESS; status <= LACUNA_INTERNAL_ERROR + 1; ++status) {
    EXPECT_TRUE(statuses.insert(lacuna_status_name(static_cast<lacuna_status>(status))).second);
  }
  for (const lacuna_type type : all_types) {
    EXPECT_EQ(lacuna_type_size(type), element_bytes(type));
    EXPECT_EQ(type_named(lacuna_type_name(type)), type);
  }
  EXPECT_STREQ(lacuna_type_name(LACUNA_F16), "f16");
  EXPECT_EQ(lacuna_type_size(static_cast<lacuna_type>(0)), 0);
  EXPECT_EQ(lacuna_type_name(static_cast<lacuna_type>(13)), nullptr);
}

TEST(Library, DefaultsToAServedGpuAndRefusesOneThatIsMissing) {
  int gpus = -1;
  ASSERT_TRUE(succeeds(lacuna_gpu_count(&gpus)));
  std::vector<int> expected = served_gpus();
  if (expected.empty()) expected = {LACUNA_DEVICE_HOST};
  EXPECT_EQ(std::ranges::count(expected, Device(LACUNA_DEVICE_DEFAULT).info().device), 1);
  lacuna_handle handle = nullptr;
  for (const int missing : {gpus, -3}) {
    EXPECT_TRUE(
        refused(lacuna_create(&handle, missing), LACUNA_INVALID_VALUE, {"device is " + std::to_string(missing)}));
  }
  EXPECT_EQ(handle, nullptr);
}

class Handles : public DeviceTest {
 protected:
  // A long K beside a small D, for which a GPU would like to split K.
  const HostOperands host{device, {.m = 16, .n = 16, .k = unless_small(16384, 2048), .trans_b = true}};
  const Expected expected = expected_result(device, host);
  DeviceOperands operands{device, host};

  testing::AssertionResult multiplies_through(lacuna_handle other) {
    operands.d.poison();
    operands.handle = other;
    check(operands.multiply());
    check(lacuna_synchronize(other));
    return passes(expected.check(operands.d));
  }
};

TEST_P(Handles, DescribeTheirDevice) {
  const lacuna_device_info& info = device.info();
  EXPECT_EQ(info.device, GetParam());
  EXPECT_EQ(info.backend == LACUNA_BACKEND_HOST_CPU, GetParam() == LACUNA_DEVICE_HOST);
  EXPECT_STRNE(info.name, "");
  EXPECT_EQ(std::string_view(info.architecture).starts_with("gfx"), info.backend == LACUNA_BACKEND_AMD_GPU);
  EXPECT_EQ(std::string_view(info.architecture).starts_with("sm_"), info.backend == LACUNA_BACKEND_NVIDIA_GPU);
  EXPECT_GT(info.compute_units, 0);
  EXPECT_GT(info.memory_bytes, info.cache_bytes);
  void* stream = handle;
  ASSERT_TRUE(succeeds(lacuna_get_stream(handle, &stream)));
  EXPECT_EQ(stream, nullptr);
}

TEST_P(Handles, TheCallersAllocatorServesAllMemoryAndProductsAskForNone) {
  CountingAllocator allocator{handle};
  {
    const Device own(GetParam(), Memory::exact, allocator.options());
    const int64_t after_create = allocator.calls;
    EXPECT_EQ(after_create > 0, !device.is_host());
    operands.a = Sparse::from_dense(own, operands.pruned_a.view, LACUNA_FORMAT_2_4);
    const int64_t after_compress = allocator.calls;
    EXPECT_GT(after_compress, after_create);

    EXPECT_TRUE(multiplies_through(own.handle()));
    EXPECT_TRUE(succeeds(lacuna_2_4_check(own.handle(), &operands.pruned_a.view, nullptr)));
    EXPECT_EQ(allocator.calls, after_compress);
  }
  EXPECT_GT(allocator.live, 0);
  EXPECT_TRUE(multiplies_through(handle)) << "the matrix did not outlive its handle";
  operands.a = {};
  EXPECT_EQ(allocator.live, 0);
}

TEST_P(Handles, BadOptionsAreRefused) {
  lacuna_handle own = nullptr;
  CountingAllocator allocator{handle};
  lacuna_options options = allocator.options();
  options.release = nullptr;
  EXPECT_TRUE(refused(lacuna_create_with_options(&own, GetParam(), &options), LACUNA_INVALID_VALUE, {"release"}));
  options = lacuna_default_options();
  options.host_threads = -1;
  EXPECT_TRUE(refused(lacuna_create_with_options(&own, GetParam(), &options), LACUNA_INVALID_VALUE, {"host_threads"}));
  options = lacuna_default_options();
  options.workspace_bytes = -1;
  EXPECT_TRUE(refused(lacuna_create_with_options(&own, GetParam(), &options), LACUNA_INVALID_SIZE, {"workspace"}));
  EXPECT_EQ(own, nullptr);
}

TEST_P(Handles, OptionsSetTheThreadsOrDoWithoutAWorkspace) {
  for (const int64_t threads : {1, 3}) {
    lacuna_options options = lacuna_default_options();
    options.host_threads = threads;
    options.workspace_bytes = 0;
    const Device own(GetParam(), Memory::exact, options);
    EXPECT_TRUE(multiplies_through(own.handle()));
    EXPECT_EQ(own.info().compute_units, device.is_host() ? threads : device.info().compute_units);
    const bool needs_none = device.is_host() || std::string_view(own.last_kernel().name).starts_with("burst_");
    EXPECT_TRUE(needs_none || own.last_kernel().splits == 1);
  }
}

TEST_P(Handles, ALentWorkspaceMayHoldGarbageAndHaveAnySize) {
  for (const int64_t bytes : {0, 1, 4096, 5000, 20000, 1 << 20}) {
    SCOPED_TRACE(testing::Message() << bytes << " bytes");
    Output workspace(device, packed(LACUNA_I8, 1, bytes), bytes % 3);
    ASSERT_TRUE(succeeds(lacuna_set_workspace(handle, workspace.view().data, bytes)));
    EXPECT_TRUE(multiplies_through(handle));

    const lacuna_kernel most_split = std::ranges::max(device.last_candidates(), {}, &lacuna_kernel::splits);
    check(lacuna_force_kernel(handle, &most_split));
    workspace.poison();
    EXPECT_TRUE(multiplies_through(handle)) << most_split.name;
    EXPECT_TRUE(passes(workspace.check_guards(workspace.download())));
    if (!device.is_host() && bytes == 1 << 20) {
      EXPECT_GT(most_split.splits, 1);
      EXPECT_FALSE(workspace.untouched());
    }

    ASSERT_TRUE(succeeds(lacuna_reset_workspace(handle)));
    workspace.poison();
    EXPECT_TRUE(multiplies_through(handle));
    EXPECT_TRUE(workspace.untouched());
    check(lacuna_force_kernel(handle, nullptr));
  }
}

TEST_P(Handles, AnUnalignedBMayBeLargerThanTheWorkspace) {
  if (device.info().backend != LACUNA_BACKEND_NVIDIA_GPU) GTEST_SKIP() << "only NVIDIA's kernels realign operands";
  constexpr int64_t bytes = 96 << 10;
  const Output workspace(device, packed(LACUNA_I8, 1, bytes));
  ASSERT_TRUE(succeeds(lacuna_set_workspace(handle, workspace.view().data, bytes)));
  for (const bool trans_b : {false, true}) {
    const Case product{.m = 24,
                       .n = 1501,
                       .k = 75,
                       .trans_b = trans_b,
                       .beta = 1,
                       .bias = Bias::per_col,
                       .col_scale = true,
                       .misalignment = 1};
    check(lacuna_force_kernel(handle, nullptr));
    EXPECT_TRUE(computes(product));
    for (const lacuna_kernel& kernel : device.last_candidates()) {
      check(lacuna_force_kernel(handle, &kernel));
      EXPECT_TRUE(computes(product));
    }
  }
  EXPECT_FALSE(workspace.untouched());
  EXPECT_TRUE(passes(workspace.check_guards(workspace.download())));
  check(lacuna_reset_workspace(handle));
}

LACUNA_TEST_ON_EACH_DEVICE(Handles);

}  // namespace
}  // namespace lacuna::clients
