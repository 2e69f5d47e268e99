#include "example.c"  // NOLINT(bugprone-suspicious-include): the same text must compile in both languages

#include "harness.hpp"

extern "C" int example_in_c(const void* w_data, const void* x_data, void* y_data, int64_t m, int64_t n, int64_t k);

namespace lacuna::clients {
namespace {

TEST(Example, RunsAsCAndAsCpp) {
  Device device(LACUNA_DEVICE_HOST, Memory::exact);
  const int64_t m = 5;
  const int64_t n = 7;
  const int64_t k = 18;
  const HostOperands host(device, {.m = m, .n = n, .k = k, .trans_b = true, .data = Data::small_integers});
  const Doubles dense = real_product(host.a.view, host.b.view, 0);
  const Doubles sparse = real_product(host.pruned_a.view, host.b.view, 0);
  Values expected(m * n);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = 2 * dense[i] + 3 * sparse[i];

  for (const auto example : {example_in_c, example_in_cpp}) {
    const Output y(device, packed(LACUNA_F16, m, n));
    ASSERT_EQ(example(host.a.view.data, host.b.view.data, y.view().data, m, n, k), 0) << lacuna_last_error();
    EXPECT_EQ(values_of(y.view()), expected);
  }
}

}  // namespace
}  // namespace lacuna::clients
