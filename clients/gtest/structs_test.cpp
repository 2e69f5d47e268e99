// Public structs begin with their size, so that a program and the library may be of different ages.
#include "harness.hpp"

namespace lacuna::clients {
namespace {

// As a later header would declare it.
template <class Struct>
struct Newer {
  Struct known;
  int64_t added;
};

template <class Struct>
void expect_initialiser_obeys_its_size(lacuna_status (*initialise)(Struct*, size_t)) {
  Newer<Struct> newer;
  newer.added = -1;
  ASSERT_TRUE(succeeds(initialise(&newer.known, sizeof newer.known)));
  EXPECT_EQ(newer.known.size, sizeof newer.known);
  EXPECT_EQ(newer.added, -1);
  ASSERT_TRUE(succeeds(initialise(&newer.known, sizeof newer)));
  EXPECT_EQ(newer.known.size, sizeof newer);
  EXPECT_EQ(newer.added, 0);
  EXPECT_TRUE(refused(initialise(&newer.known, sizeof(size_t)), LACUNA_INVALID_SIZE, {"size is 8"}));
  EXPECT_TRUE(refused(initialise(nullptr, sizeof newer), LACUNA_INVALID_POINTER, {"NULL"}));
}

TEST(Structs, InitialisersFillTheSizeThatTheyAreGiven) {
  expect_initialiser_obeys_its_size(lacuna_options_init);
  expect_initialiser_obeys_its_size(lacuna_device_info_init);
  expect_initialiser_obeys_its_size(lacuna_sparse_info_init);
  expect_initialiser_obeys_its_size(lacuna_epilogue_init);
  expect_initialiser_obeys_its_size(lacuna_kernel_init);
  expect_initialiser_obeys_its_size<lacuna_dense>(
      [](lacuna_dense* view, size_t size) { return lacuna_dense_init(view, size, nullptr, LACUNA_F16, 1, 1, 1, 1); });
  expect_initialiser_obeys_its_size<lacuna_2_4>(
      [](lacuna_2_4* arrays, size_t size) { return lacuna_2_4_init(arrays, size, LACUNA_F16, 1, 1); });
}

TEST(Structs, ANewerFieldIsAcceptedWhileItIsZero) {
  Device device(LACUNA_DEVICE_HOST);
  const HostOperands host(device, {.m = 4, .n = 4, .k = 8});
  DeviceOperands operands(device, host);
  Newer<lacuna_dense> b{operands.b.view, 0};
  Newer<lacuna_epilogue> epilogue{lacuna_default_epilogue(), 0};
  b.known.size = sizeof b;
  epilogue.known.size = sizeof epilogue;
  const auto multiply = [&] {
    return lacuna_spmm(device.handle(), operands.a.get(), &b.known, &operands.d.view(), &epilogue.known);
  };
  ASSERT_TRUE(succeeds(multiply()));
  EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));

  operands.d.poison();
  epilogue.added = 1;
  EXPECT_TRUE(refused(multiply(), LACUNA_NOT_SUPPORTED, {"epilogue", "does not know"}));
  b.known.size = 0;
  EXPECT_TRUE(refused(multiply(), LACUNA_INVALID_SIZE, {"B.size is 0", "initialiser"}));
  EXPECT_TRUE(operands.d.untouched());
}

TEST(Structs, AListHasTheStrideOfItsFirstEntry) {
  const Device device(LACUNA_DEVICE_HOST);
  const std::vector<lacuna_kernel> kernels = device.list_kernels();
  std::vector<Newer<lacuna_kernel>> newer(kernels.size() + 1, {{}, -1});
  newer[0].known.size = sizeof newer[0];
  size_t count = 0;
  ASSERT_TRUE(succeeds(lacuna_list_kernels(device.handle(), &newer[0].known, newer.size(), &count)));
  ASSERT_EQ(count, kernels.size());
  for (size_t i = 0; i < count; ++i) {
    EXPECT_STREQ(newer[i].known.name, kernels[i].name);
    EXPECT_EQ(newer[i].added, 0);
  }
  EXPECT_EQ(newer.back().added, -1);
}

}  // namespace
}  // namespace lacuna::clients
