// Compact arrays that are described wrongly, or whose offsets are bad.
#include <algorithm>
#include <cmath>

#include "fixture.hpp"

namespace lacuna::clients {
namespace {

class BadCompact : public CompactTest {
 protected:
  using Change = std::function<void(lacuna_compact&)>;

  lacuna_status wrap_changed(const Case& product, const Change& change) {
    CompactArrays given = copy_to_device(device, HostOperands(device, product).compact.arrays);
    change(given.arrays);
    lacuna_sparse made = nullptr;
    const lacuna_status status = lacuna_sparse_wrap_compact(handle, &given.arrays, &made);
    EXPECT_FALSE(Sparse(made));
    return status;
  }

  // The host refuses the product. A GPU leaves NaN in bad rows alone, and in at least one.
  void expect_reported(const HostOperands& host, int64_t first_bad_row, int64_t last_bad_row) {
    DeviceOperands operands(device, host);
    if (device.is_host()) {
      EXPECT_TRUE(refused(operands.multiply(), LACUNA_INVALID_VALUE, {"offsets"}));
      EXPECT_TRUE(operands.d.untouched());
      return;
    }
    const Values weights = values_of(host.pruned_a.view);
    const int64_t k = host.product.k;
    on_every_family([&] {
      operands.reset_d(host);
      ASSERT_TRUE(succeeds(operands.multiply()));
      EXPECT_TRUE(refused(lacuna_synchronize(handle), LACUNA_INVALID_VALUE, {"an earlier product"}));
      const Values found = download(operands.d);
      EXPECT_TRUE(std::ranges::any_of(found, [](double value) { return std::isnan(value); }));
      for (int64_t row = 0; row < host.product.m; ++row) {
        if (row >= first_bad_row && row <= last_bad_row && std::isnan(found[row])) continue;
        double sum = 0;
        for (int64_t col = 0; col < k; ++col) sum += weights[(row * k) + col] * get(host.b.view, 0, col, 0).real();
        EXPECT_EQ(found[row], sum) << "row " << row << " by " << device.last_kernel().name;
      }
    });
  }

  const Case int4{.m = 4, .n = 1, .k = 64, .quantization = {LACUNA_CODES_I4, 32, true}};
  const Case bitmap{.m = 20,
                    .n = 1,
                    .k = 512,
                    .order = Order::col_major,
                    .d_type = LACUNA_F32,
                    .format = Format::bitmap,
                    .sparsity = 0.5,
                    .data = Data::small_integers};
};

TEST_P(BadCompact, DescriptionsAreRefused) {
  const auto expect = [&](const Case& product, lacuna_status status, const char* cause, const Change& change) {
    EXPECT_TRUE(refused(wrap_changed(product, change), status, {cause}));
  };
  const auto late = [](const void* data) { return static_cast<const std::byte*>(data) + 1; };
  expect(int4, LACUNA_INVALID_VALUE, "format", [](auto& a) { a.format = LACUNA_FORMAT_CSR; });
  expect(int4, LACUNA_NOT_SUPPORTED, "f64", [](auto& a) { a.type = LACUNA_F64; });
  expect(int4, LACUNA_NOT_SUPPORTED, "scale_type", [](auto& a) { a.scale_type = LACUNA_BF16; });
  expect(int4, LACUNA_INVALID_VALUE, "codes", [](auto& a) { a.codes = static_cast<lacuna_codes>(7); });
  expect(int4, LACUNA_INVALID_VALUE, "zero_points", [](auto& a) { a.codes = LACUNA_CODES_E4M3; });
  expect(int4, LACUNA_INVALID_VALUE, "reserved", [](auto& a) { a.reserved = 1; });
  expect(int4, LACUNA_INVALID_SIZE, "group_size", [](auto& a) { a.group_size = 96; });
  expect(int4, LACUNA_INVALID_SIZE, "rows", [](auto& a) { a.rows = -1; });
  expect(int4, LACUNA_INVALID_SIZE, "arrays", [](auto& a) { a.rows = a.cols = int64_t{1} << 40; });
  expect(int4, LACUNA_INVALID_POINTER, "values", [](auto& a) { a.values = nullptr; });
  expect(int4, LACUNA_INVALID_POINTER, "pattern", [](auto& a) { a.pattern = nullptr; });
  expect(int4, LACUNA_INVALID_POINTER, "scales", [](auto& a) { a.scales = nullptr; });
  expect(int4, LACUNA_INVALID_POINTER, "scales", [&](auto& a) { a.scales = late(a.scales); });
  expect(bitmap, LACUNA_NOT_SUPPORTED, "i4", [](auto& a) { a.codes = LACUNA_CODES_I4; });
  expect(bitmap, LACUNA_INVALID_VALUE, "scales", [](auto& a) { a.scales = a.values; });
  expect(bitmap, LACUNA_INVALID_VALUE, "offset_type", [](auto& a) { a.offset_type = {}; });
  expect(bitmap, LACUNA_INVALID_SIZE, "entries", [](auto& a) { a.entries = -1; });
  expect(bitmap, LACUNA_INVALID_POINTER, "offsets", [](auto& a) { a.offsets = nullptr; });
  expect(bitmap, LACUNA_INVALID_POINTER, "offsets", [&](auto& a) { a.offsets = late(a.offsets); });
}

TEST_P(BadCompact, EachKindOfMatrixHasItsOwnArrays) {
  const Sparse plain = from_values(LACUNA_FORMAT_2_4, 1, {1, 2});
  lacuna_compact compact = lacuna_empty_compact();
  lacuna_2_4 structured = lacuna_empty_2_4();
  EXPECT_TRUE(refused(lacuna_sparse_get_compact(plain.get(), &compact), LACUNA_INVALID_VALUE, {"quantised"}));
  EXPECT_TRUE(refused(lacuna_sparse_get_2_4(quantized(device, plain, {LACUNA_CODES_I8}).get(), &structured),
                      LACUNA_INVALID_VALUE, {"lacuna_sparse_get_compact"}));
  lacuna_sparse made = nullptr;
  const Matrix bytes = upload(LACUNA_I8, 1, 1, {1});
  EXPECT_TRUE(refused(lacuna_sparse_from_dense(handle, &bytes.view, LACUNA_FORMAT_BITMAP, LACUNA_PRUNE_NONE, &made),
                      LACUNA_NOT_SUPPORTED, {"i8"}));
}

TEST_P(BadCompact, BMustHaveTheWeightsTypeAndDMustNotCoverAnArray) {
  const HostOperands host(device, int4);
  const DeviceOperands operands(device, host);
  Arguments other_b = operands.arguments();
  other_b.b.type = LACUNA_I8;
  EXPECT_TRUE(refused(operands.multiply(other_b), LACUNA_NOT_SUPPORTED, {"i8"}));
  for (const std::span<std::byte> array : bytes_of(operands.a.arrays_compact())) {
    Arguments covering = operands.arguments();
    covering.d.data = array.data();
    EXPECT_TRUE(array.empty() || refused(operands.multiply(covering), LACUNA_INVALID_VALUE, {"overlap"}));
  }
  EXPECT_TRUE(operands.d.untouched());
}

// A GPU may read only those at which rows begin.
TEST_P(BadCompact, OffsetsOutsideTheValuesAreReported) {
  const int64_t last = 2 * bitmap.m;
  size_t turn = 0;
  for (const int64_t bad : {int64_t{-1}, int64_t{INT32_MAX}, int64_t{INT32_MIN}, INT64_MAX, (int64_t{1} << 32) + 100}) {
    Case product = bitmap;
    if (bad > INT32_MAX) product.index_type = LACUNA_INDEX_I64;
    if (turn % 2 == 1) product.quantization.codes = LACUNA_CODES_I8;
    const int64_t place = std::array<int64_t, 5>{0, 8, 34, last, 12}[turn++];
    SCOPED_TRACE(testing::Message() << "offset " << place << " is " << bad);
    const HostOperands host(device, product);
    store_index(product.index_type, bytes_of(host.compact.arrays)[2].data(), place, bad);
    expect_reported(host, (place - 1) / 2, place / 2);
  }
  EXPECT_TRUE(computes(bitmap));
}

TEST_P(BadCompact, BitsThatReachPastTheValuesAreReported) {
  const HostOperands host(device, bitmap);
  std::ranges::fill(bytes_of(host.compact.arrays)[1].last(32), std::byte{0xff});
  expect_reported(host, bitmap.m - 1, bitmap.m - 1);
}

TEST_P(BadCompact, ValidationNamesTheFault) {
  const auto fault_of = [&](const Case& product, size_t array, size_t place, uint8_t flipped) {
    const HostOperands host(device, product);
    bytes_of(host.compact.arrays)[array][place] ^= std::byte{flipped};
    const DeviceOperands operands(device, host);
    lacuna_fault fault = lacuna_empty_fault();
    EXPECT_TRUE(refused(lacuna_sparse_validate(handle, operands.a.get(), &fault), LACUNA_INVALID_VALUE, {"["}));
    const lacuna_conversion to_csr = lacuna_default_conversion(LACUNA_FORMAT_CSR);
    lacuna_sparse made = nullptr;
    EXPECT_TRUE(refused(lacuna_sparse_convert(handle, operands.a.get(), &to_csr, &made), LACUNA_INVALID_VALUE, {"["}));
    return std::pair(fault.kind, fault.row);
  };
  Case ragged = bitmap;
  ragged.k = 3;
  EXPECT_EQ(fault_of(bitmap, 2, (7 * 4) + 3, 0x40), std::pair(LACUNA_FAULT_OFFSET, int64_t{3}));
  EXPECT_EQ(fault_of(bitmap, 1, (5 * 64) + 40, 0x10), std::pair(LACUNA_FAULT_MASK, int64_t{5}));
  EXPECT_EQ(fault_of(ragged, 1, 9, 0x08), std::pair(LACUNA_FAULT_MASK, int64_t{9}));
  EXPECT_EQ(fault_of(int4, 1, 2 * 8, 0x0f), std::pair(LACUNA_FAULT_POSITIONS, int64_t{2}));
}

LACUNA_TEST_ON_EACH_DEVICE(BadCompact);

}  // namespace
}  // namespace lacuna::clients
