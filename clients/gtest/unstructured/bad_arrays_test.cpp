// A product follows no bad offset, index or position, whenever the caller wrote it.
#include <string>

#include "model.hpp"

namespace lacuna::clients {
namespace {

class BadArrays : public UnstructuredTest {
 protected:
  // Whether a product reports the fault, in these words.
  testing::AssertionResult reports(const Sparse& sparse, const std::string& cause) {
    const lacuna_sparse_info info = sparse.info();
    const Matrix b = upload_random(packed(info.type, info.cols, 2), Data::small_integers, 1);
    const Output d(device, lacuna_batched(packed(info.type, info.rows, 2), info.batch_count, 2 * info.rows));
    const lacuna_status status = lacuna_spmm(handle, sparse.get(), &b.view, &d.view(), nullptr);
    if (device.is_host()) {
      if (!d.untouched()) return testing::AssertionFailure() << "D was written";
      return refused(status, LACUNA_INVALID_VALUE, {cause});
    }
    check(status);
    const auto waited = refused(lacuna_synchronize(handle), LACUNA_INVALID_VALUE, {"an earlier product"});
    if (!waited) return waited;
    return refused(lacuna_sparse_validate(handle, sparse.get(), nullptr), LACUNA_INVALID_VALUE, {cause});
  }

  // Returns what was there.
  int64_t write(const void* array, lacuna_index_type type, int64_t place, int64_t value) {
    const int64_t bytes = type == LACUNA_INDEX_I64 ? 8 : 4;
    void* const element = static_cast<std::byte*>(const_cast<void*>(array)) + place * bytes;
    const int64_t earlier = integers_at(element, type, 1)[0];
    device.copy(element, array_of(type, {value}), bytes);
    return earlier;
  }

  void expect_report(const Sparse& sparse, const void* array, lacuna_index_type type, int64_t place, int64_t value) {
    const int64_t earlier = write(array, type, place, value);
    EXPECT_TRUE(reports(sparse, " is " + std::to_string(value) + ",")) << "at " << place;
    write(array, type, place, earlier);
  }

  // Just outside the range from least to most, and far outside it.
  static Integers outside(int64_t least, int64_t most, lacuna_index_type type) {
    if (type == LACUNA_INDEX_I32) return {least - 1, most + 1, INT32_MAX, INT32_MIN};
    return {least - 1, most + 1, (int64_t{1} << 32) + least, INT64_MAX, INT64_MIN};
  }

  const Model model = random_model({LACUNA_F32, 9, 21, 2}, 0.6);
};

TEST_P(BadArrays, TheErrorNamesTheEntry) {
  const lacuna_csr csr = csr_of({LACUNA_F32, 2, 2, 1, {{0, 0, 1, 1}, {0, 1, 2, 1}}});
  EXPECT_TRUE(reports(wrap(csr), "indices[1], in row 1, is 2, but must be from 0 to 1"));
  write(csr.indices, csr.index_type, 0, 2'000'000'000);
  EXPECT_TRUE(reports(wrap(csr), "indices[0], in row 0, is 2000000000"));
}

TEST_P(BadArrays, CsrIsCheckedAtEachProduct) {
  for (const IndexForm& form : every_index_form()) {
    const lacuna_csr csr = csr_of(model, form);
    const Sparse sparse = wrap(csr);
    ASSERT_TRUE(multiplies(sparse, model));
    for (const int64_t place : {int64_t{0}, csr.entries / 2, csr.entries - 1}) {
      for (const int64_t index : outside(form.base, model.cols - 1 + form.base, form.index_type)) {
        expect_report(sparse, csr.indices, form.index_type, place, index);
      }
    }
    for (const int64_t place : {0, 4, 9, 18}) {
      for (const int64_t offset : outside(form.base, csr.entries + form.base, form.offset_type)) {
        expect_report(sparse, csr.offsets, form.offset_type, place, offset);
      }
    }
    expect_report(sparse, csr.offsets, form.offset_type, 12, form.base + 1);  // within the entries, but descending
    EXPECT_TRUE(multiplies(sparse, model));
  }
}

TEST_P(BadArrays, BlockedEllIsCheckedAtEachProduct) {
  for (const IndexForm& form : every_index_form()) {
    const lacuna_blocked_ell ell = blocked_ell_of(model, 4, form);
    const Sparse sparse = wrap(ell);
    for (const int64_t place : {int64_t{0}, 2 * ell.indices_batch_stride - 1}) {
      for (const int64_t index : outside(form.base, 5 + form.base, form.index_type)) {
        expect_report(sparse, ell.indices, form.index_type, place, index == -1 ? -2 : index);
      }
    }
    EXPECT_TRUE(multiplies(sparse, model));
  }
}

TEST_P(BadArrays, EveryByteOfPositionsIsJudged) {
  if (!device.is_host()) GTEST_SKIP() << "a GPU's product does not judge positions, which cannot leave their group";
  const Model pruned = model_2_4({LACUNA_F16, 3, 24});
  const WrappedMatrix matrix(device, dense_of(pruned).view, LACUNA_PACKING_ALIGNED);
  auto* const last = reinterpret_cast<std::byte*>(matrix.arrays.positions) + 2 * matrix.arrays.positions_row_stride + 2;
  for (int byte = 0; byte < 256; byte += unless_small(1, 17)) {
    device.fill(last, static_cast<std::byte>(byte), 1);
    const bool ascend = byte % 4 < byte / 4 % 4 && byte / 16 % 4 < byte / 64;
    EXPECT_EQ(static_cast<bool>(reports(matrix.sparse, "in row 2, is " + std::to_string(byte))), !ascend) << byte;
  }
}

TEST_P(BadArrays, ArraysThatWereHandedOutAreCheckedToo) {
  const Sparse owned = convert(wrap(csr_of(model)), lacuna_default_conversion(LACUNA_FORMAT_CSR));
  const lacuna_csr csr = owned.arrays_csr();
  expect_report(owned, csr.indices, csr.index_type, 3, model.cols);
}

TEST_P(BadArrays, EntriesOutsideARangeOfRowsDoNotMatter) {
  lacuna_csr csr = csr_of({LACUNA_F32, 3, 2, 1, {{0, 0, 7, 1}, {0, 1, 1, 2}, {0, 2, 7, 3}}});
  csr.rows = 1;
  csr.offsets = static_cast<const int32_t*>(csr.offsets) + 1;
  EXPECT_TRUE(multiplies(wrap(csr), {LACUNA_F32, 1, 2, 1, {{0, 0, 1, 2}}}));
}

TEST_P(BadArrays, AnUpdateChecksWhatItFollowsBeforeItWrites) {
  if (!device.is_host()) GTEST_SKIP() << "a GPU's update does not wait";
  const lacuna_csr csr = csr_of(model);
  const Sparse sparse = wrap(csr);
  lacuna_optimization wishes = lacuna_default_optimization();
  wishes.route = LACUNA_ROUTE_DENSE;
  check(lacuna_sparse_optimize(handle, sparse.get(), &wishes));
  const void* zeros = array_of(LACUNA_F32, Numbers(csr.entries));
  const int64_t earlier = write(csr.indices, csr.index_type, 5, INT32_MAX);
  EXPECT_TRUE(refused(lacuna_sparse_update(handle, sparse.get(), zeros), LACUNA_INVALID_VALUE, {"indices[5]"}));
  write(csr.indices, csr.index_type, 5, earlier);

  Integers places(csr.entries);
  places[7] = csr.entries;
  const auto* permutation = static_cast<int64_t*>(array_of(LACUNA_INDEX_I64, places));
  EXPECT_TRUE(refused(lacuna_sparse_update_permuted(handle, sparse.get(), zeros, permutation, 0), LACUNA_INVALID_VALUE,
                      {"permutation[7]"}));
  EXPECT_TRUE(holds(sparse, model));
}

LACUNA_TEST_ON_EACH_DEVICE(BadArrays);

}  // namespace
}  // namespace lacuna::clients
