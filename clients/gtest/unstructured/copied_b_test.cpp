// A GPU's CSR product on a row-major copy of a column-major B, in a workspace that holds only a few columns of it.
#include "model.hpp"

namespace lacuna::clients {
namespace {

class CopiedB : public UnstructuredTest {
 protected:
  void SetUp() override {
    if (device.is_host()) GTEST_SKIP() << "the host has no workspace";
    check(lacuna_set_workspace(handle, workspace_.get(), workspace_bytes));
  }

  void force_copy(lacuna_type type) {
    const std::string name = std::string("rows_") + lacuna_type_name(type) + "_copy";
    lacuna_kernel kernel = lacuna_empty_kernel();
    kernel.name = name.c_str();
    check(lacuna_force_kernel(handle, &kernel));
  }

 private:
  static constexpr size_t workspace_bytes = 20 << 10;
  Buffer workspace_ = device.allocate(workspace_bytes);
};

TEST_P(CopiedB, TakesSeveralPasses) {
  for (const lacuna_type type : {LACUNA_F32, LACUNA_BF16}) {
    force_copy(type);
    for (const int64_t batch : {1, 2}) {
      const Model model = random_model({type, 21, 133, batch}, 0.1);
      EXPECT_TRUE(multiplies(wrap(csr_of(model)), model,
                             {.n = 75,
                              .order = Order::col_major,
                              .d_type = type,
                              .batch = batch,
                              .beta = -2,
                              .bias = Bias::per_col,
                              .col_scale = true}));
    }
  }
}

// The CSR copy has added up the two slots, so a sum that is not finite is computed again from the caller's B.
TEST_P(CopiedB, RecomputesFromTheRightColumn) {
  constexpr int64_t k = 200;
  constexpr int64_t n = 40;
  lacuna_blocked_ell ell = lacuna_blocked_ell_shape(LACUNA_F32, 1, k, 1, 2);
  ell.indices = array_of(LACUNA_INDEX_I32, {0, 0});
  ell.values = array_of(LACUNA_F32, {2, -1});
  Sparse a = wrap(ell);
  lacuna_optimization csr = lacuna_default_optimization();
  csr.route = LACUNA_ROUTE_CSR;
  a.optimize(device, csr);
  Values ones(k * n, 1);
  ones[n - 1] = infinity;
  const Matrix b = upload(lacuna_col_major(nullptr, LACUNA_F32, k, n, k), ones);
  const Output d(device, packed(LACUNA_F32, 1, n));
  force_copy(LACUNA_F32);
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
  Values expected(n, 1);
  expected.back() = nan;
  EXPECT_TRUE(same_values(download(d), expected));
}

LACUNA_TEST_ON_EACH_DEVICE(CopiedB);

}  // namespace
}  // namespace lacuna::clients
