// A GPU's CSR product after optimising has dealt the entries out into parcels.
#include <random>

#include "model.hpp"

namespace lacuna::clients {
namespace {

Model with_row_lengths(lacuna_type type, const Integers& lengths, int64_t cols = 61) {
  std::minstd_rand random(lengths.size());
  Model model{type, std::ssize(lengths), cols};
  for (int64_t row = 0; row < model.rows; ++row) {
    for (int64_t i = 0; i < lengths[row]; ++i)
      model.entries.push_back({0, row, static_cast<int64_t>(random() % cols), i % 2 == 0 ? 1.0 : -1.0});
  }
  return model;
}

// Around the room of a parcel and of a bundle, whichever length the parcels get, and a stretch of empty rows.
Integers awkward_lengths() {
  Integers lengths{0, 1, 7, 8, 9, 0, 0, 15, 16, 17, 31, 32, 33, 255, 3, 256, 257, 0, 512, 513, 2, 1024, 1025, 1700, 5};
  lengths.insert(lengths.end() - 1, 70, 0);
  lengths.push_back(0);
  return lengths;
}

class Parcels : public UnstructuredTest {
 protected:
  void SetUp() override {
    if (device.is_host()) GTEST_SKIP() << "the host has no parcels";
  }

  void optimise(Sparse& a, int64_t expected_n = 128, int64_t memory_limit_bytes = INT64_MAX) {
    lacuna_optimization wishes = lacuna_default_optimization();
    wishes.route = LACUNA_ROUTE_CSR;
    wishes.expected_n = expected_n;
    wishes.memory_limit_bytes = memory_limit_bytes;
    a.optimize(device, wishes);
  }

  // That can run the last product.
  std::vector<lacuna_kernel> kernels() {
    std::vector<lacuna_kernel> found = device.last_candidates();
    std::erase_if(found,
                  [](const lacuna_kernel& each) { return !std::string_view(each.name).starts_with("parcels_"); });
    return found;
  }

  void expect_on_each_kernel(const Sparse& a, const Model& model, int64_t n) {
    const Case product{.n = n, .d_type = model.type, .alpha = 0.5};
    ASSERT_TRUE(multiplies(a, model, product));
    const std::vector<lacuna_kernel> all = kernels();
    ASSERT_FALSE(all.empty());
    for (const lacuna_kernel& kernel : all) {
      check(lacuna_force_kernel(handle, &kernel));
      EXPECT_TRUE(multiplies(a, model, product)) << kernel.name << ", N " << n;
    }
    check(lacuna_force_kernel(handle, nullptr));
  }
};

TEST_P(Parcels, FollowEveryPattern) {
  const Model model = with_row_lengths(LACUNA_F32, awkward_lengths());
  Sparse a = wrap(csr_of(model));
  // The more work is expected, the longer the parcels are.
  for (int64_t expected_n = 1; expected_n < 1 << 22; expected_n *= 8) {
    const int64_t bytes = a.info().owned_bytes;
    optimise(a, expected_n);
    if (a.info().owned_bytes == bytes) continue;
    expect_on_each_kernel(a, model, 128);
    expect_on_each_kernel(a, model, 44);
  }
}

TEST_P(Parcels, TakeEveryFormOfIndex) {
  for (const IndexForm& form : every_index_form()) {
    const Model model = with_row_lengths(form.base == 0 ? LACUNA_F16 : LACUNA_BF16, {3, 0, 40, 300, 1});
    Sparse a = wrap(csr_of(model, form));
    optimise(a, 8);
    expect_on_each_kernel(a, model, 24);
  }
}

TEST_P(Parcels, MayAllBeLongRows) {
  const Model model = with_row_lengths(LACUNA_F32, {300, 400});
  Sparse a = wrap(csr_of(model));
  optimise(a, 4);
  expect_on_each_kernel(a, model, 4);
}

TEST_P(Parcels, CountAgainstTheLimitOnMemory) {
  const Model model = with_row_lengths(LACUNA_F32, {3, 0, 40});
  Sparse a = wrap(csr_of(model));
  optimise(a);
  const int64_t bytes = a.info().owned_bytes;
  EXPECT_GT(bytes, 0);
  optimise(a, 128, bytes - 1);
  EXPECT_EQ(a.info().owned_bytes, 0);
  EXPECT_TRUE(multiplies(a, model, 8));
  EXPECT_TRUE(kernels().empty());
}

TEST_P(Parcels, KeepAnInfinityInItsRowsAndMarkAnIndexThatWasSpoiltLater) {
  for (const int64_t length : {2, 20, 300}) {
    Model model{LACUNA_F32, 4, 2, 1, {{0, 0, 0, 1}, {0, 1, 1, 3}, {0, 3, 1, 2}}};
    model.entries.insert(model.entries.end(), length, {0, 2, 1, 1});
    const lacuna_csr arrays = csr_of(model);
    Sparse a = wrap(arrays);
    optimise(a, 4);
    const Matrix b = upload(LACUNA_F32, 2, 4, {infinity, 1, 1, 1, 1, 1, 1, 1});
    const auto multiply = [&] {
      const Output d(device, packed(LACUNA_F32, 4, 4));
      check(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr));
      const lacuna_status verdict = lacuna_synchronize(handle);
      return std::pair(verdict, download(d));
    };
    multiply();
    check(lacuna_force_kernel(handle, &kernels().at(0)));
    const auto sum = static_cast<double>(length);
    EXPECT_TRUE(same_values(multiply().second, {infinity, 1, 1, 1, 3, 3, 3, 3, sum, sum, sum, sum, 2, 2, 2, 2}));

    const int32_t outside = 2;
    check(lacuna_copy(handle, static_cast<int32_t*>(const_cast<void*>(arrays.indices)) + 1 + length, &outside,
                      sizeof outside));
    const auto [verdict, values] = multiply();
    EXPECT_EQ(verdict, LACUNA_INVALID_VALUE);
    EXPECT_TRUE(same_values(values, {infinity, 1, 1, 1, 3, 3, 3, 3, nan, nan, nan, nan, 2, 2, 2, 2}));
    check(lacuna_force_kernel(handle, nullptr));
  }
}

LACUNA_TEST_ON_EACH_DEVICE(Parcels);

}  // namespace
}  // namespace lacuna::clients
