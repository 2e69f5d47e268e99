// Bad descriptions and bad arrays are refused, with the cause and the place.
#include <utility>

#include "model.hpp"

namespace lacuna::clients {
namespace {

class UnstructuredErrors : public UnstructuredTest {
 protected:
  void TearDown() override { EXPECT_EQ(created, nullptr); }

  // Wraps csr as it stands, and makes it valid again.
  lacuna_status wrap_csr() {
    const lacuna_csr spoilt = std::exchange(csr, csr_of(model));
    return lacuna_sparse_wrap_csr(handle, &spoilt, &created);
  }

  lacuna_status validate(const Sparse& sparse) { return lacuna_sparse_validate(handle, sparse.get(), &fault); }
  [[nodiscard]] Integers place_of_fault() const {
    return {fault.kind, fault.item, fault.row, fault.place, fault.value};
  }

  const Model model{LACUNA_F32, 3, 4, 1, {{0, 0, 0, 1}, {0, 2, 1, 2}, {0, 2, 2, 3}, {0, 2, 3, 4}}};
  lacuna_csr csr = csr_of(model);
  lacuna_fault fault = lacuna_empty_fault();
  lacuna_sparse created = nullptr;
};

TEST_P(UnstructuredErrors, BadDescriptions) {
  csr.base = 2;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_VALUE, {"base is 2"}));
  csr.offset_type = {};
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_VALUE, {"offset_type is 0"}));
  csr.type = LACUNA_I32;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_NOT_SUPPORTED, {"i32"}));
  csr.entries = -1;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_SIZE, {"entries is -1"}));
  csr.entries = int64_t{1} << 61;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_SIZE, {"too large"}));
  csr.values_batch_stride = -1;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_SIZE, {"values_batch_stride is -1"}));
  csr.offsets = nullptr;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_POINTER, {"offsets is NULL"}));
  csr.indices = static_cast<const char*>(csr.indices) + 2;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_POINTER, {"indices", "aligned"}));
  csr.size = 8;
  EXPECT_TRUE(refused(wrap_csr(), LACUNA_INVALID_SIZE, {"initialiser"}));
  EXPECT_TRUE(refused(lacuna_sparse_wrap_csr(handle, &csr, nullptr), LACUNA_INVALID_POINTER, {"sparse is NULL"}));

  const lacuna_blocked_ell ell = lacuna_blocked_ell_shape(LACUNA_F32, 4, 4, 0, 1);
  EXPECT_TRUE(
      refused(lacuna_sparse_wrap_blocked_ell(handle, &ell, &created), LACUNA_INVALID_SIZE, {"block_size is 0"}));
  lacuna_bsr bsr = lacuna_bsr_shape(LACUNA_F32, 4, 4, 2, 0);
  bsr.block_width = 1;
  EXPECT_TRUE(refused(lacuna_sparse_from_bsr(handle, &bsr, LACUNA_FORMAT_BLOCKED_ELL, &created), LACUNA_NOT_SUPPORTED,
                      {"2 x 1", "square"}));
}

TEST_P(UnstructuredErrors, BadOffsets) {
  EXPECT_TRUE(succeeds(validate(wrap(csr))));
  EXPECT_EQ(fault.kind, LACUNA_FAULT_NONE);
  csr.offsets = array_of(LACUNA_INDEX_I32, {0, 3, 2, 4});
  EXPECT_TRUE(refused(validate(wrap(csr)), LACUNA_INVALID_VALUE, {"offsets[2] is 2", "from 3 to 4"}));
  EXPECT_EQ(place_of_fault(), (Integers{LACUNA_FAULT_OFFSET, 0, 2, 2, 2}));
  csr.offsets = array_of(LACUNA_INDEX_I32, {0, 1, 1, 5});
  EXPECT_TRUE(refused(validate(wrap(csr)), LACUNA_INVALID_VALUE, {"offsets[3] is 5"}));
  csr.base = 1;
  EXPECT_TRUE(refused(validate(wrap(csr)), LACUNA_INVALID_VALUE, {"offsets[0] is 0"}));
}

TEST_P(UnstructuredErrors, BadIndices) {
  csr.batch_count = 2;
  csr.offsets_batch_stride = 0;
  csr.indices = array_of(LACUNA_INDEX_I32, {0, 1, 2, 3, 0, 1, 4, -1});
  csr.indices_batch_stride = 4;
  EXPECT_TRUE(refused(validate(wrap(csr)), LACUNA_INVALID_VALUE,
                      {"indices[2] of batch item 1, in row 2, is 4, but must be from 0 to 3"}));
  EXPECT_EQ(place_of_fault(), (Integers{LACUNA_FAULT_INDEX, 1, 2, 2, 4}));

  lacuna_blocked_ell ell = lacuna_blocked_ell_shape(LACUNA_F32, 3, 4, 2, 2);
  ell.indices = array_of(LACUNA_INDEX_I32, {1, -1, 0, -2});
  EXPECT_TRUE(refused(validate(wrap(ell)), LACUNA_INVALID_VALUE, {"indices[3], in block row 1, is -2", "-1 or"}));

  lacuna_coo coo = lacuna_coo_shape(LACUNA_F32, 3, 4, 2);
  coo.row_indices = coo.col_indices = array_of(LACUNA_INDEX_I32, {0, 3});
  EXPECT_TRUE(
      refused(lacuna_sparse_from_coo(handle, &coo, nullptr, &created), LACUNA_INVALID_VALUE, {"row_indices[1] is 3"}));
}

TEST_P(UnstructuredErrors, BadPositions) {
  const WrappedMatrix matrix(device, dense_of(model_2_4({LACUNA_F16, 3, 16})).view, LACUNA_PACKING_TIGHT);
  EXPECT_TRUE(succeeds(validate(matrix.sparse)));
  device.fill(reinterpret_cast<std::byte*>(matrix.arrays.positions) + 3, std::byte{0xe5}, 1);
  EXPECT_TRUE(refused(validate(matrix.sparse), LACUNA_INVALID_VALUE, {"positions[3], in row 1", "ascend"}));
  EXPECT_EQ(place_of_fault(), (Integers{LACUNA_FAULT_POSITIONS, 0, 1, 3, 0xe5}));
}

TEST_P(UnstructuredErrors, EveryTransformValidatesFirst) {
  csr.indices = array_of(LACUNA_INDEX_I32, {0, 1, 2, 1 << 30});
  const Sparse bad = wrap(csr);
  const lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL);
  const Output dense(device, packed(LACUNA_F32, 3, 4));
  const auto names_it = [](lacuna_status status) { return refused(status, LACUNA_INVALID_VALUE, {"indices[3]"}); };
  EXPECT_TRUE(names_it(lacuna_sparse_convert(handle, bad.get(), &conversion, &created)));
  EXPECT_TRUE(names_it(lacuna_sparse_transpose(handle, bad.get(), 0, nullptr, &created)));
  EXPECT_TRUE(names_it(lacuna_sparse_optimize(handle, bad.get(), nullptr)));
  EXPECT_TRUE(names_it(lacuna_sparse_to_dense(handle, bad.get(), &dense.view())));
  EXPECT_TRUE(dense.untouched());
}

TEST_P(UnstructuredErrors, BadRequests) {
  const Sparse sparse = wrap(csr);
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_2_4);
  const auto converting = [&] { return lacuna_sparse_convert(handle, sparse.get(), &conversion, &created); };
  EXPECT_TRUE(refused(converting(), LACUNA_NOT_2_4, {"row 2, group 0"}));
  conversion.sparsity = nan;
  EXPECT_TRUE(refused(converting(), LACUNA_INVALID_VALUE, {"sparsity is nan"}));
  conversion.block_size = -1;
  EXPECT_TRUE(refused(converting(), LACUNA_INVALID_SIZE, {"block_size is -1"}));

  lacuna_optimization wishes = lacuna_default_optimization();
  wishes.route = static_cast<lacuna_route>(6);
  EXPECT_TRUE(refused(lacuna_sparse_optimize(handle, sparse.get(), &wishes), LACUNA_INVALID_VALUE, {"route is 6"}));
  lacuna_2_4 arrays = lacuna_empty_2_4();
  EXPECT_TRUE(refused(lacuna_sparse_get_2_4(sparse.get(), &arrays), LACUNA_INVALID_VALUE, {"CSR", "2:4"}));

  auto* permutation = static_cast<int64_t*>(array_of(LACUNA_INDEX_I64, {3, 2, 1, 0}));
  EXPECT_TRUE(refused(lacuna_sparse_transpose(handle, wrap(blocked_ell_of(model, 2)).get(), 0, permutation, &created),
                      LACUNA_NOT_SUPPORTED, {"permutation", "only CSR"}));
  EXPECT_TRUE(refused(lacuna_sparse_update_permuted(handle, sparse.get(), csr.values, permutation, 0),
                      LACUNA_INVALID_VALUE, {"in place"}));
  const Matrix b = upload(LACUNA_F32, 4, 1, {1, 2, 3, 4});
  const lacuna_dense on_a = lacuna_row_major(csr.values, LACUNA_F32, 3, 1, 1);
  EXPECT_TRUE(refused(lacuna_spmm(handle, sparse.get(), &b.view, &on_a, nullptr), LACUNA_INVALID_VALUE, {"in place"}));
  csr.values = nullptr;
  EXPECT_TRUE(refused(lacuna_sparse_update(handle, wrap(csr).get(), b.view.data), LACUNA_INVALID_VALUE, {"no values"}));
}

LACUNA_TEST_ON_EACH_DEVICE(UnstructuredErrors);

}  // namespace
}  // namespace lacuna::clients
