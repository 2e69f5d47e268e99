// The four FP8 encodings, each of which a chip either computes in, re-encodes or widens.
#include <cmath>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

class Fp8 : public DeviceTest {
 protected:
  // Each code is the first of a line of four, whose others are zero.
  Matrix every_code(lacuna_type type, bool with_infinities = true) {
    std::vector<uint8_t> codes(256 * 4);
    for (int code = 0; code < 256; ++code) {
      codes[4 * code] = code;
      if (!with_infinities && std::isinf(load(type, &codes[4 * code]).real())) codes[4 * code] = 0;
    }
    Matrix matrix = device_matrix(device, packed(type, 256, 4));
    device.copy(matrix.view.data, codes.data(), std::ssize(codes));
    return matrix;
  }

  Values first_column(lacuna_dense view) {
    view.cols = 1;
    return download(view);
  }

  Values product(lacuna_sparse a, int64_t rows, const lacuna_dense& b) {
    const Output d(device, packed(LACUNA_F32, rows, b.cols));
    check(lacuna_spmm(handle, a, &b, &d.view(), nullptr));
    return download(d);
  }
};

std::string pair_name(lacuna_type a, lacuna_type b) {
  return std::string(lacuna_type_name(a)) + " times " + lacuna_type_name(b);
}

TEST_P(Fp8, EveryCodeOfAHasItsValue) {
  for (const lacuna_type a_type : fp8_types) {
    for (const lacuna_type b_type : fp8_types) {
      const Matrix b = upload(lacuna_col_major(nullptr, b_type, 4, 1, 16), {1, 1, 1, 1});
      for (const bool with_infinities : {false, true}) {
        if (with_infinities && a_type != LACUNA_F8_E5M2) continue;
        SCOPED_TRACE(pair_name(a_type, b_type));
        const Matrix a = every_code(a_type, with_infinities);
        const WrappedMatrix wrapped(device, a.view, LACUNA_PACKING_ALIGNED);
        EXPECT_TRUE(same_values(product(compress(a.view).get(), 256, b.view), first_column(a.view)));
        EXPECT_TRUE(same_values(product(wrapped.sparse.get(), 256, b.view), first_column(a.view)));
      }
    }
  }
}

TEST_P(Fp8, EveryCodeOfBHasItsValue) {
  for (const lacuna_type a_type : fp8_types) {
    const Sparse a = compress(upload(a_type, 1, 4, {1, 0, 1, 0}).view);
    for (const lacuna_type b_type : fp8_types) {
      const Matrix b = every_code(b_type);
      EXPECT_TRUE(same_values(product(a.get(), 1, lacuna_transposed(b.view)), first_column(b.view)))
          << pair_name(a_type, b_type);
    }
  }
}

TEST_P(Fp8, EveryCodeSurvivesCompression) {
  for (const lacuna_type type : fp8_types) {
    for (const bool with_infinities : {false, true}) {
      const Matrix dense = every_code(type, with_infinities);
      const Output expanded(device, dense.view);
      ASSERT_TRUE(succeeds(lacuna_sparse_to_dense(handle, compress(dense.view).get(), &expanded.view())));
      EXPECT_TRUE(same_values(download(expanded), download(dense.view))) << lacuna_type_name(type);
    }
  }
}

TEST_P(Fp8, OcpWeightsAreReencodedOnGfx942Alone) {
  const bool is_gfx942 = std::string_view(device.info().architecture).starts_with("gfx942");
  ASSERT_EQ(device.info().native_e4m3, is_gfx942 ? LACUNA_F8_E4M3_FNUZ : LACUNA_F8_E4M3);
  ASSERT_EQ(device.info().native_e5m2, is_gfx942 ? LACUNA_F8_E5M2_FNUZ : LACUNA_F8_E5M2);
  for (const auto& [type, native] :
       {std::pair{LACUNA_F8_E4M3, device.info().native_e4m3}, {LACUNA_F8_E5M2, device.info().native_e5m2}}) {
    const Matrix dense = every_code(type, false);
    const Sparse sparse = compress(dense.view);
    lacuna_sparse_info info = lacuna_empty_sparse_info();
    check(lacuna_sparse_get_info(sparse.get(), &info));
    EXPECT_EQ(info.type, type);

    lacuna_2_4 arrays = lacuna_empty_2_4();
    check(lacuna_sparse_get_2_4(sparse.get(), &arrays));
    EXPECT_EQ(arrays.type, native);
    EXPECT_EQ(arrays.exponent, is_gfx942 ? 1 : 0);
    Values stored;
    for (int64_t row = 0; row < 256; ++row) {  // one by one, since the padding between them is never written
      const std::byte* first = static_cast<const std::byte*>(arrays.values) + (row * arrays.values_row_stride);
      stored.push_back(std::ldexp(download(lacuna_scalar(first, arrays.type))[0], arrays.exponent));
    }
    EXPECT_TRUE(same_values(stored, first_column(dense.view))) << lacuna_type_name(type);
  }
}

TEST_P(Fp8, ReencodedWeightsConvertAndUpdateInTheCallersEncoding) {
  for (const lacuna_type type : {LACUNA_F8_E4M3, LACUNA_F8_E5M2}) {
    const Matrix dense = every_code(type, false);
    const Matrix b = upload(lacuna_col_major(nullptr, type, 4, 1, 16), {1, 1, 1, 1});
    const Sparse sparse = compress(dense.view);
    const lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
    lacuna_sparse csr = nullptr;
    ASSERT_TRUE(succeeds(lacuna_sparse_convert(handle, sparse.get(), &conversion, &csr)));
    EXPECT_TRUE(same_values(product(Sparse(csr).get(), 256, b.view), first_column(dense.view)));

    // Each row keeps its first column, so the positions suit any values.
    Values ones(256 * 4);
    for (size_t i = 0; i < ones.size(); i += 4) ones[i] = 1;
    for (const lacuna_route route : {LACUNA_ROUTE_2_4, LACUNA_ROUTE_DENSE}) {
      const Sparse updated = compress(upload(type, 256, 4, ones).view);
      lacuna_optimization wishes = lacuna_default_optimization();
      wishes.route = route;
      ASSERT_TRUE(succeeds(lacuna_sparse_optimize(handle, updated.get(), &wishes)));
      EXPECT_EQ(product(updated.get(), 256, b.view), Values(256, 1));

      lacuna_2_4 arrays = lacuna_empty_2_4();
      check(lacuna_sparse_get_2_4(updated.get(), &arrays));
      std::vector<uint8_t> codes(256 * arrays.values_row_stride);
      const std::vector<uint8_t> rows = download_bytes(dense.view.data, 256 * 4);
      for (int row = 0; row < 256; ++row) codes[row * arrays.values_row_stride] = rows[4 * row];
      const Buffer values = device.allocate(std::ssize(codes));
      device.copy(values.get(), codes.data(), std::ssize(codes));
      ASSERT_TRUE(succeeds(lacuna_sparse_update(handle, updated.get(), values.get())));
      EXPECT_TRUE(same_values(product(updated.get(), 256, b.view), first_column(dense.view))) << route;
    }
  }
}

// Hopper's instruction would lose the ones beside the large term, if its sums did not move to f32 every 128 of K.
TEST_P(Fp8, SmallTermsCountLongAfterALargeOne) {
  const int64_t k = 1024;
  const lacuna_type type = device.info().native_e4m3;
  Values row(k);
  Values column(k, 1);
  for (int64_t col = 128; col < k; col += 2) row[col] = 1;
  row[0] = column[0] = 240;
  const Sparse a = compress(upload(type, 1, k, row).view);
  const Matrix b = upload(lacuna_col_major(nullptr, type, k, 1, k), column);
  EXPECT_EQ(product(a.get(), 1, b.view), Values{240 * 240 + 448});
  for (const lacuna_kernel& kernel : device.last_candidates()) {
    if (kernel.splits > 1 || settings().small) continue;
    check(lacuna_force_kernel(handle, &kernel));
    EXPECT_EQ(product(a.get(), 1, b.view), Values{240 * 240 + 448}) << kernel.name;
  }
}

LACUNA_TEST_ON_EACH_DEVICE(Fp8);

}  // namespace
}  // namespace lacuna::clients
