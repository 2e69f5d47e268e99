// 2:4 in the caller's own memory: the stored bytes, packings, wrapping and slices.
#include <algorithm>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

using Bytes = std::vector<uint8_t>;

size_t bytes_of(const lacuna_2_4& arrays, lacuna_packing packing) {
  size_t bytes = 0;
  check(lacuna_2_4_bytes(&arrays, packing, &bytes));
  return bytes;
}

TEST(Packing, TightIsNineSixteenthsOfDenseF16) {
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F16, 64, 256);
  EXPECT_EQ(bytes_of(arrays, LACUNA_PACKING_TIGHT), 64 * 256 * 2 * 9 / 16);
  arrays = lacuna_2_4_shape(LACUNA_F16, 3, 9);
  arrays.batch_count = 2;
  Bytes buffer(bytes_of(arrays, LACUNA_PACKING_TIGHT));
  EXPECT_EQ(buffer.size(), 2 * 3 * (6 * 2 + 2));
  ASSERT_TRUE(succeeds(lacuna_2_4_place(&arrays, LACUNA_PACKING_TIGHT, buffer.data())));
  EXPECT_EQ(arrays.values, buffer.data());
  EXPECT_EQ(arrays.values_row_stride, 6);
  EXPECT_EQ(arrays.values_batch_stride, 18);
  EXPECT_EQ(arrays.positions, buffer.data() + 72);
  EXPECT_EQ(arrays.positions_row_stride, 2);
  EXPECT_EQ(arrays.positions_batch_stride, 6);
}

TEST(Packing, AlignedStartsEveryRowOn16Bytes) {
  for (const lacuna_type type : {LACUNA_I8, LACUNA_F16, LACUNA_F64}) {
    lacuna_2_4 arrays = lacuna_2_4_shape(type, 3, 133);
    arrays.batch_count = 2;
    Bytes buffer(bytes_of(arrays, LACUNA_PACKING_ALIGNED));
    ASSERT_TRUE(succeeds(lacuna_2_4_place(&arrays, LACUNA_PACKING_ALIGNED, buffer.data())));
    for (const int64_t bytes :
         {arrays.values_row_stride * element_bytes(type), arrays.values_batch_stride * element_bytes(type),
          arrays.positions - buffer.data(), arrays.positions_row_stride, arrays.positions_batch_stride}) {
      EXPECT_EQ(bytes % 16, 0) << lacuna_type_name(type);
    }
  }
}

class Arrays : public DeviceTest {
 protected:
  Sparse wrap(const lacuna_2_4& arrays) { return Sparse::wrap(device, arrays); }
};

TEST_P(Arrays, StoredBytesArePinned) {
  // Each pair of places, then each single one, an empty group, and a short one beside the padding of the last byte.
  const Matrix dense =
      upload(LACUNA_I8, 2, 26, {1, 2, 0, 0, 3, 0, 4, 0, 5, 0, 0, 6, 0, 7, 8, 0, 0, 9, 0, 10, 0, 0, 11, 12, 13, 14,  //
                                1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 4, 0, 0, 0, 0,  0, 0, 0,  0,  0,  5});
  const Bytes values{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, /**/ 1, 0, 2, 0, 3, 0, 0, 4, 0, 0, 0, 0, 5, 0};
  const Bytes positions{0x84, 0x9c, 0xed, 0xe4, /**/ 0xdc, 0xee, 0xee, 0xed};
  const WrappedMatrix stored(device, dense.view, LACUNA_PACKING_TIGHT);
  for (const lacuna_prune prune : {LACUNA_PRUNE_NONE, LACUNA_PRUNE_STRIP}) {
    device.fill(stored.buffer.get(), std::byte{0x55}, 36);
    ASSERT_TRUE(succeeds(lacuna_2_4_compress(handle, &dense.view, prune, &stored.arrays, nullptr)));
    EXPECT_EQ(download_bytes(stored.buffer.get(), 28), values);
    EXPECT_EQ(download_bytes(stored.buffer.get() + 28, 8), positions);
  }
}

TEST_P(Arrays, HandWrittenArraysAreReadLive) {
  const Matrix values = upload(LACUNA_F16, 1, 4, {1, 2, 3, 4});
  const Matrix positions = upload(LACUNA_I8, 1, 1, {0x49});  // places 1 and 2, then 0 and 1
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F16, 1, 8);
  arrays.values = values.view.data;
  arrays.values_row_stride = 4;
  arrays.positions = static_cast<uint8_t*>(positions.view.data);
  arrays.positions_row_stride = 1;
  const Sparse a = wrap(arrays);
  const Matrix b = upload(LACUNA_F16, 8, 1, {7, 1, 10, 7, 100, 1000, 7, 7});
  const Output d(device, packed(LACUNA_F32, 1, 1));
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
  EXPECT_EQ(download(d), Values{4321});

  device.copy(values.view.data, upload(LACUNA_F16, 1, 4, {5, 6, 7, 8}).view.data, 8);
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
  EXPECT_EQ(download(d), Values{8765});

  arrays.exponent = -2;
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, wrap(arrays).get(), &b.view, &d.view(), nullptr)));
  EXPECT_EQ(download(d), Values{8765.0 / 4});
}

TEST_P(Arrays, AMatrixDescribesItself) {
  const Matrix dense = upload_random(lacuna_batched(packed(LACUNA_BF16, 5, 19), 2, 95), Data::random, 1);
  const Sparse owner = compress(dense.view, LACUNA_PRUNE_STRIP);
  lacuna_2_4 arrays = lacuna_empty_2_4();
  ASSERT_TRUE(succeeds(lacuna_sparse_get_2_4(owner.get(), &arrays)));
  const Sparse wrapper = wrap(arrays);

  std::vector<Values> contents;
  for (lacuna_sparse sparse : {owner.get(), wrapper.get()}) {
    lacuna_sparse_info info = lacuna_empty_sparse_info();
    ASSERT_TRUE(succeeds(lacuna_sparse_get_info(sparse, &info)));
    EXPECT_EQ(info.format, LACUNA_FORMAT_2_4);
    EXPECT_EQ(info.type, LACUNA_BF16);
    EXPECT_EQ(info.rows, 5);
    EXPECT_EQ(info.cols, 19);
    EXPECT_EQ(info.batch_count, 2);
    EXPECT_EQ(info.owned_bytes, sparse == owner.get() ? bytes_of(arrays, LACUNA_PACKING_ALIGNED) : 0);
    const Output expanded(device, dense.view);
    ASSERT_TRUE(succeeds(lacuna_sparse_to_dense(handle, sparse, &expanded.view())));
    contents.push_back(download(expanded));
  }
  EXPECT_EQ(contents[0], contents[1]);
}

TEST_P(Arrays, TightRowsMultiplyAtAnyAlignment) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_I8}) {
    for (const int64_t misalignment : {0, 1, 2, 4}) {
      const Case product{.m = 19,
                         .n = 8,
                         .k = 130 + 9 * misalignment,
                         .a_type = type,
                         .b_type = type,
                         .d_type = LACUNA_F32,
                         .batch = 2};
      const HostOperands host(device, product);
      DeviceOperands operands(device, host);
      WrappedMatrix tight(device, operands.pruned_a.view, LACUNA_PACKING_TIGHT, misalignment);
      operands.a = std::move(tight.sparse);
      ASSERT_TRUE(succeeds(operands.multiply()));
      EXPECT_TRUE(passes(expected_result(device, host).check(operands.d))) << describe(product);
    }
  }
}

// As tensor parallelism shards a layer. Beside each slice lie live values, which must not leak into it.
TEST_P(Arrays, SlicesAddUpToTheWholeProduct) {
  const Case product{
      .m = 37, .n = 9, .k = 301, .trans_b = true, .ldb = 304, .d_type = LACUNA_F32, .data = Data::small_integers};
  const HostOperands host(device, product);
  for (const lacuna_packing packing : {LACUNA_PACKING_ALIGNED, LACUNA_PACKING_TIGHT}) {
    const DeviceOperands operands(device, host);
    const WrappedMatrix whole(device, operands.pruned_a.view, packing);
    for (const auto& [first_row, rows] : {std::pair{0, 21}, {21, 16}}) {
      for (const auto& [first_col, cols] : {std::pair{0, 8}, {8, 120}, {128, 40}, {168, 133}}) {
        lacuna_2_4 slice = whole.arrays;
        ASSERT_TRUE(succeeds(lacuna_2_4_slice(&slice, first_row, rows, first_col, cols)));
        const lacuna_dense b = lacuna_col_major(address(operands.b.view, 0, first_col, 0), LACUNA_F16, cols, 9, 304);
        const lacuna_dense d = lacuna_row_major(address(operands.d.view(), 0, first_row, 0), LACUNA_F32, rows, 9, 9);
        lacuna_epilogue epilogue = lacuna_default_epilogue();
        epilogue.beta = first_col == 0 ? 0 : 1;
        epilogue.c = &d;
        ASSERT_TRUE(succeeds(lacuna_spmm(handle, wrap(slice).get(), &b, &d, &epilogue)));
      }
    }
    EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
  }
}

TEST_P(Arrays, CompressingIntoASliceLeavesTheRestAlone) {
  const Matrix zeros = upload(LACUNA_F16, 3, 64, Values(3 * 64));
  const WrappedMatrix whole(device, zeros.view, LACUNA_PACKING_ALIGNED);
  const Values part{0, 1, 2, 0, 3, 0, 0, 4};
  for (const int64_t first_col : {0, 24}) {
    lacuna_2_4 slice = whole.arrays;
    check(lacuna_2_4_slice(&slice, 1, 1, first_col, 8));
    const Matrix dense = upload(LACUNA_F16, 1, 8, part);
    ASSERT_TRUE(succeeds(lacuna_2_4_compress(handle, &dense.view, LACUNA_PRUNE_NONE, &slice, nullptr)));
  }
  Values expected(3 * 64);
  std::ranges::copy(part, expected.begin() + 64);
  std::ranges::copy(part, expected.begin() + 64 + 24);
  const Output expanded(device, zeros.view);
  ASSERT_TRUE(succeeds(lacuna_2_4_expand(handle, &whole.arrays, &expanded.view())));
  EXPECT_EQ(download(expanded), expected);
}

LACUNA_TEST_ON_EACH_DEVICE(Arrays);

}  // namespace
}  // namespace lacuna::clients
