// The host's kernels change their inner loops with a product's shape. Each is forced across those borders.
#include "harness.hpp"

namespace lacuna::clients {
namespace {

class HostKernels : public DeviceTest {
 protected:
  void SetUp() override {
    if (!device.is_host()) GTEST_SKIP() << "these shapes are the borders of the host's loops";
  }

  void expect_all_compute(Case product, lacuna_type type) {
    product.a_type = product.b_type = type;
    product.d_type = default_output_type(type);
    product.alpha = unsaturating_alpha(product);
    const HostOperands host(device, product);
    const Expected expected = expected_result(device, host);
    DeviceOperands operands(device, host);
    check(operands.multiply());
    for (const lacuna_kernel& kernel : device.last_candidates()) {
      operands.d.poison();
      check(lacuna_force_kernel(handle, &kernel));
      check(operands.multiply());
      EXPECT_TRUE(passes(expected.check(operands.d))) << kernel.name << " on " << describe(product);
    }
    check(lacuna_force_kernel(handle, nullptr));
  }
};

TEST_P(HostKernels, DenseWithThinAndRaggedFactorsInEveryOrder) {
  for (const lacuna_type type :
       {LACUNA_BF16, LACUNA_I8, LACUNA_F32, LACUNA_F64, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    for (const auto& [m, n, k] :
         {std::array<int64_t, 3>{259, 1, 70}, {3, 259, 64}, {18, 7, 1031}, {15, 21, 1040}, {5, 3, 2}, {27, 115, 261}}) {
      for (const bool trans_a : {false, true}) {
        for (const bool trans_b : {false, true}) {
          expect_all_compute({.m = m, .n = n, .k = k, .trans_a = trans_a, .trans_b = trans_b, .format = Format::dense},
                             type);
        }
      }
    }
  }
}

TEST_P(HostKernels, SparseWithEverySmallN) {
  for (int64_t n = 1; n <= 17; ++n) {
    for (const bool trans_b : {false, true}) {
      expect_all_compute({.m = 7, .n = n, .k = 1062, .trans_b = trans_b}, LACUNA_BF16);
      for (const lacuna_type type : {LACUNA_F32, LACUNA_F64}) {
        expect_all_compute({.m = 23, .n = n, .k = 90, .trans_b = trans_b, .format = Format::csr}, type);
      }
    }
  }
}

LACUNA_TEST_ON_EACH_DEVICE(HostKernels);

}  // namespace
}  // namespace lacuna::clients
