// The arrays of compact matrices, and their conversions.
#include <algorithm>

#include "fixture.hpp"

namespace lacuna::clients {
namespace {

class CompactArray : public CompactTest {};

// These bytes are written by hand, so that the library and the reference cannot drift together.
TEST_P(CompactArray, Int4HasItsDocumentedLayout) {
  const Buffer codes = uploaded<uint8_t>(device, {0x87, 0xf2, 0xd0});
  const Buffer positions = uploaded<uint8_t>(device, {0x9c, 0xec});
  const Matrix scale = upload(LACUNA_F16, 1, 1, {0.5});
  const Buffer zero_point = uploaded<uint8_t>(device, {0x5d});  // -3
  lacuna_compact arrays = lacuna_compact_shape(LACUNA_FORMAT_2_4, LACUNA_F16, 1, 9);
  arrays.codes = LACUNA_CODES_I4;
  arrays.values = codes.get();
  arrays.pattern = reinterpret_cast<const uint8_t*>(positions.get());
  arrays.scales = scale.view.data;
  arrays.zero_points = reinterpret_cast<const int8_t*>(zero_point.get());
  const Sparse sparse = Sparse::wrap(device, arrays);
  const Values weights{5, 0, 0, -2.5, 0, 2.5, 1, 0, 1.5};
  EXPECT_EQ(expanded(sparse), weights);
  EXPECT_EQ(decoded(sparse), weights);
}

TEST_P(CompactArray, ABitmapHasItsDocumentedLayout) {
  constexpr int64_t cols = 258;
  Values weights(2 * cols);
  weights[0] = 1;
  weights[11] = 2;
  weights[257] = 3;
  weights[cols + 255] = 4;
  const Sparse sparse = from_values(LACUNA_FORMAT_BITMAP, 2, weights);
  const lacuna_compact arrays = sparse.arrays_compact();
  ASSERT_EQ(arrays.entries, 4);
  ASSERT_EQ(arrays.offset_type, LACUNA_INDEX_I32);
  EXPECT_EQ(download(lacuna_per_col(arrays.values, LACUNA_F16, 4)), (Values{1, 2, 3, 4}));
  EXPECT_EQ(download(lacuna_per_col(arrays.offsets, LACUNA_I32, 5)), (Values{0, 2, 3, 4, 4}));
  std::vector<uint8_t> bits(66);
  bits[0] = 0x01;
  bits[1] = 0x08;
  bits[32] = 0x02;
  bits[33 + 31] = 0x80;
  EXPECT_EQ(download_bytes(arrays.pattern, 66), bits);
  EXPECT_EQ(decoded(sparse), weights);
}

TEST_P(CompactArray, TheLibraryWritesTheBitmapThatTheReferenceDoes) {
  for (const lacuna_index_type type : {LACUNA_INDEX_I32, LACUNA_INDEX_I64}) {
    const Case product{.m = 5,
                       .n = 1,
                       .k = 515,
                       .trans_a = true,
                       .format = Format::bitmap,
                       .sparsity = 0.6,
                       .index_type = type,
                       .batch = 2};
    const HostOperands host(device, product);
    lacuna_conversion conversion = conversion_of(product);
    conversion.offset_type = type;
    const Sparse made = Sparse::from_dense(device, copy_to_device(device, host.pruned_a).view, conversion);
    const CompactArrays found = copy_to_host(device, made.arrays_compact());
    for (size_t i = 0; i < 5; ++i) {
      EXPECT_TRUE(std::ranges::equal(bytes_of(found.arrays)[i], bytes_of(host.compact.arrays)[i])) << "array " << i;
    }
  }
}

TEST_P(CompactArray, WrappedOnesComeBackAsTheyWere) {
  for (const Case& product : in_every_compact_form({.m = 3, .n = 1, .k = 70, .batch = 2})) {
    SCOPED_TRACE(describe(product));
    const CompactArrays given = copy_to_device(device, HostOperands(device, product).compact.arrays);
    const Sparse sparse = Sparse::wrap(device, given.arrays);
    const auto fields = [](const lacuna_compact& a) {
      return std::tie(a.format, a.type, a.codes, a.scale_type, a.rows, a.cols, a.batch_count, a.group_size, a.entries,
                      a.values, a.pattern, a.offsets, a.scales, a.zero_points);
    };
    EXPECT_TRUE(fields(sparse.arrays_compact()) == fields(given.arrays));
    const lacuna_sparse_info info = sparse.info();
    EXPECT_EQ(std::tuple(info.format, info.type, info.codes, info.batch_count, info.owned_bytes),
              std::tuple(given.arrays.format, product.a_type, product.quantization.codes, 2, 0));
  }
}

TEST_P(CompactArray, ExpandConvertAndTransposeKeepEveryWeight) {
  size_t turn = 0;
  for (const Case& product : in_every_compact_form({.m = 6, .n = 1, .k = 261, .batch = 2, .misalignment = 1}, 1)) {
    SCOPED_TRACE(describe(product));
    const HostOperands host(device, product);
    const DeviceOperands operands(device, host);
    const Values weights = values_of(host.pruned_a.view);
    EXPECT_EQ(expanded(operands.a, ++turn % 2 == 0 ? Order::row_major : Order::col_major), weights);
    const lacuna_format other = product.format == Format::bitmap ? LACUNA_FORMAT_BLOCKED_ELL : LACUNA_FORMAT_BITMAP;
    for (const lacuna_format format : {LACUNA_FORMAT_CSR, other, conversion_of(product).format}) {
      const Sparse converted = operands.a.converted(device, lacuna_default_conversion(format));
      EXPECT_EQ(converted.info().format, format);
      EXPECT_EQ(expanded(converted), weights) << "in format " << format;
    }
    if (product.format != Format::bitmap) continue;
    const Sparse transposed = operands.a.transposed(device);
    EXPECT_EQ(transposed.info().format, LACUNA_FORMAT_BITMAP);
    EXPECT_EQ(expanded(transposed), values_of(lacuna_transposed(host.pruned_a.view)));
  }
}

TEST_P(CompactArray, AConversionPrunesToABitmap) {
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BITMAP);
  conversion.sparsity = 0.5;
  const Sparse sparse = Sparse::from_dense(device, upload(LACUNA_BF16, 2, 3, {1, -6, 2, 5, -3, 4}).view, conversion);
  EXPECT_EQ(sparse.arrays_compact().entries, 3);
  EXPECT_EQ(decoded(sparse), (Values{0, -6, 0, 5, 0, 4}));
}

TEST_P(CompactArray, AnUpdateReplacesABitmapsValues) {
  Sparse sparse = from_values(LACUNA_FORMAT_BITMAP, 2, {1, 0, 2, 0, 3, 0});
  sparse.optimize(device);
  const Matrix values = upload(LACUNA_F16, 1, 3, {4, 5, 6});
  sparse.update(device, values.view.data);
  EXPECT_EQ(expanded(sparse), (Values{4, 0, 5, 0, 6, 0}));
}

LACUNA_TEST_ON_EACH_DEVICE(CompactArray);

}  // namespace
}  // namespace lacuna::clients
