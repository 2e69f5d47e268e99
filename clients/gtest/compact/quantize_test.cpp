// lacuna_sparse_quantize, held to the nearest code and to a scale that wastes no range.
#include <algorithm>
#include <cmath>

#include "fixture.hpp"

namespace lacuna::clients {
namespace {

constexpr std::array<Quantization, 5> kinds{{{LACUNA_CODES_I4, 32},
                                             {LACUNA_CODES_I4, 32, true},
                                             {LACUNA_CODES_I8, 32},
                                             {LACUNA_CODES_I8, 32, true},
                                             {LACUNA_CODES_E4M3, 32}}};

// The least scale at which the codes reach all of these values, and zero.
double least_scale(std::span<const double> values, const Quantization& quantization) {
  const double lowest = std::min(0.0, std::ranges::min(values));
  const double highest = std::max(0.0, std::ranges::max(values));
  if (quantization.codes == LACUNA_CODES_E4M3) return std::max(highest, -lowest) / 448;
  const int largest = quantization.codes == LACUNA_CODES_I4 ? 7 : 127;
  return quantization.zero_points ? (highest - lowest) / (2 * largest + 1) : std::max(highest, -lowest) / largest;
}

// Half the distance between the codes around a value.
double half_step(double value, double scale, lacuna_codes codes) {
  if (codes != LACUNA_CODES_E4M3 || scale == 0) return scale / 2;
  return std::ldexp(scale, std::max(std::ilogb(value / scale), -6) - 4);
}

class Quantize : public CompactTest {
 protected:
  // Near the end of the type's range the nearest code may overflow, and then a whole step is allowed.
  void expect_nearest_codes(const Sparse& plain, const Quantization& quantization, double half_steps = 1) {
    const Sparse made = quantized(device, plain, quantization);
    const CompactArrays host = copy_to_host(device, made.arrays_compact());
    const lacuna_compact& arrays = host.arrays;
    ASSERT_EQ(made.info().codes, quantization.codes);
    ASSERT_EQ(arrays.format, plain.info().format);
    ASSERT_EQ(arrays.scale_type, plain.info().type);
    ASSERT_EQ(arrays.group_size, quantization.group_size);
    ASSERT_EQ(arrays.zero_points != nullptr, quantization.zero_points);
    ASSERT_TRUE(succeeds(lacuna_sparse_validate(handle, made.get(), nullptr)));

    const Values before = expanded(plain);
    const Values after = decoded(made);
    const auto [relative, absolute] = rounding_error(arrays.type);
    const int64_t width = arrays.group_size == 0 ? arrays.cols : arrays.group_size;
    for (int64_t group = 0; group < arrays.batch_count * arrays.rows * scale_groups(arrays); ++group) {
      const int64_t col = group % scale_groups(arrays) * width;
      const int64_t first = (group / scale_groups(arrays) * arrays.cols) + col;
      const std::span values(&before[first], std::min(width, arrays.cols - col));
      const double scale = scaling_of(arrays, group).scale;
      ASSERT_LE(scale, (least_scale(values, quantization) * (1 + 2 * relative)) + 2 * absolute) << "group " << group;
      for (int64_t i = first; i < first + std::ssize(values); ++i) {
        const double step = half_steps * half_step(before[i], scale, quantization.codes);
        const double rounding = (relative + 0x1p-22) * (std::abs(before[i]) + step) + absolute;
        ASSERT_NEAR(after[i], before[i], before[i] == 0 ? 0 : step + rounding) << "value " << i << ", scale " << scale;
      }
    }
  }

  // Each row has one group, whose first columns these are.
  void expect_nearest_codes(lacuna_type type, const std::vector<Values>& rows, double half_steps = 1) {
    Values values;
    for (Values row : rows) {
      row.resize(32);
      values.insert(values.end(), row.begin(), row.end());
    }
    for (const Quantization& kind : kinds) {
      SCOPED_TRACE(describe({.a_type = type, .quantization = kind}));
      const lacuna_format format =
          kind.codes == LACUNA_CODES_I4 || !kind.zero_points ? LACUNA_FORMAT_2_4 : LACUNA_FORMAT_BITMAP;
      expect_nearest_codes(from_values(format, std::ssize(rows), values, type), kind, half_steps);
    }
  }
};

TEST_P(Quantize, GivesTheNearestCodes) {
  for (int turn = 0; turn < unless_small(20, 2); ++turn) {
    const Case shape{.m = 3, .n = 1, .k = std::array{259, 128, 5, 602}[turn % 4], .batch = 2};
    for (const Case& product : in_every_compact_form(shape, turn)) {
      if (!product.is_quantized()) continue;
      SCOPED_TRACE(describe(product));
      Case plain = product;
      plain.quantization = {};
      const HostOperands host(device, plain);
      expect_nearest_codes(DeviceOperands(device, host).a, product.quantization);
    }
  }
}

TEST_P(Quantize, KeepsValuesThatLieOnItsGrid) {
  const Values symmetric{3.5, 0, -0.5, 0, 0, -3.5, 0, 1};
  EXPECT_EQ(decoded(quantized(device, from_values(LACUNA_FORMAT_2_4, 1, symmetric), {LACUNA_CODES_I4})), symmetric);
  const Values shifted{24, 0, -6, 0, 0, 2, 0, 22};
  EXPECT_EQ(decoded(quantized(device, from_values(LACUNA_FORMAT_2_4, 1, shifted), {LACUNA_CODES_I4, 0, true})),
            shifted);
  const Values floats{-112, 0x1p-11, 0, 0.8125, 7};
  EXPECT_EQ(decoded(quantized(device, from_values(LACUNA_FORMAT_BITMAP, 1, floats), {LACUNA_CODES_E4M3})), floats);
}

TEST_P(Quantize, GroupsOfZerosAndOfOneSign) {
  for (const lacuna_type type : compact_types) {
    expect_nearest_codes(type, {{}, {5, 6, 0, 0, 5.5, 7}, {-5, -6, 0, 0, -5.5, -7}, {0, 0, 0, 1}, {1000, -0.001}});
  }
}

TEST_P(Quantize, TinyValuesAreNotLost) {
  for (const auto& [type, least] : {std::pair{LACUNA_F16, 0x1p-24}, {LACUNA_BF16, 0x1p-126}, {LACUNA_F32, 0x1p-126}}) {
    expect_nearest_codes(type, {{least}, {-least, 3 * least}, {10 * least, -least, 0, 0, 200 * least}});
    const Sparse made = quantized(device, from_values(LACUNA_FORMAT_2_4, 1, {least, 0}, type), {LACUNA_CODES_I8});
    EXPECT_NEAR(decoded(made)[0], least, least / 100) << lacuna_type_name(type);
  }
}

TEST_P(Quantize, HugeValuesStayFinite) {
  for (const lacuna_type type : compact_types) {
    const double most = largest_finite(type);
    expect_nearest_codes(type, {{most, 1}, {-most, most / 2}, {most, -most, 0, 0, most / 4}}, 2);
  }
}

TEST_P(Quantize, RefusesAValueThatIsNotFinite) {
  const lacuna_quantization choices = lacuna_default_quantization(LACUNA_CODES_I8);
  for (const lacuna_format format : {LACUNA_FORMAT_2_4, LACUNA_FORMAT_BITMAP}) {
    for (const double bad : {nan, infinity, -infinity}) {
      const Sparse plain = from_values(format, 3, {1, 2, 3, 4, 5, bad});
      lacuna_sparse made = nullptr;
      EXPECT_TRUE(
          refused(lacuna_sparse_quantize(handle, plain.get(), &choices, &made), LACUNA_INVALID_VALUE, {"row 2"}));
      EXPECT_EQ(made, nullptr);
    }
  }
}

TEST_P(Quantize, TakesAMatrixThatHasCodesAlready) {
  const HostOperands host(device, {.m = 3, .n = 1, .k = 100, .quantization = {LACUNA_CODES_I8, 64, true, true}});
  expect_nearest_codes(DeviceOperands(device, host).a, {LACUNA_CODES_I4, 32});
}

TEST_P(Quantize, ItsResultMultiplies) {
  for (const Case& product : in_every_compact_form({.m = 9, .n = 3, .k = 320, .order = Order::col_major})) {
    if (!product.is_quantized()) continue;
    const HostOperands host(device, product);
    DeviceOperands operands(device, host);
    const Sparse plain = Sparse::from_dense(device, operands.pruned_a.view, conversion_of(product));
    operands.a = quantized(device, plain, product.quantization);
    decode(copy_to_host(device, operands.a.arrays_compact()).arrays, host.pruned_a.view);
    ASSERT_TRUE(succeeds(operands.multiply()));
    EXPECT_TRUE(passes(expected_result(device, host).check(operands.d))) << describe(product);
  }
}

TEST_P(Quantize, RefusesBadChoices) {
  const Sparse structured = from_values(LACUNA_FORMAT_2_4, 1, {1, 2});
  const auto quantize = [&](const Sparse& sparse, lacuna_codes codes, int64_t group_size = 0, int32_t zero_points = 0) {
    const lacuna_quantization choices{sizeof choices, codes, zero_points, group_size};
    lacuna_sparse made = nullptr;
    const lacuna_status status = lacuna_sparse_quantize(handle, sparse.get(), &choices, &made);
    EXPECT_EQ(made, nullptr);
    return status;
  };
  EXPECT_TRUE(refused(quantize(structured, LACUNA_CODES_NONE), LACUNA_INVALID_VALUE, {"codes"}));
  EXPECT_TRUE(refused(quantize(structured, static_cast<lacuna_codes>(9)), LACUNA_INVALID_VALUE, {"codes", "9"}));
  EXPECT_TRUE(refused(quantize(structured, LACUNA_CODES_E4M3, 0, 1), LACUNA_INVALID_VALUE, {"zero_points"}));
  for (const int64_t size : {-32, 16, 48}) {
    EXPECT_TRUE(refused(quantize(structured, LACUNA_CODES_I4, size), LACUNA_INVALID_SIZE, {"group_size"}));
  }
  EXPECT_TRUE(
      refused(quantize(from_values(LACUNA_FORMAT_BITMAP, 1, {1}), LACUNA_CODES_I4), LACUNA_NOT_SUPPORTED, {"i4"}));
  EXPECT_TRUE(
      refused(quantize(from_values(LACUNA_FORMAT_CSR, 1, {1}), LACUNA_CODES_I8), LACUNA_NOT_SUPPORTED, {"CSR"}));
  EXPECT_TRUE(refused(quantize(from_values(LACUNA_FORMAT_2_4, 1, {1}, LACUNA_F64), LACUNA_CODES_I8),
                      LACUNA_NOT_SUPPORTED, {"f64"}));
  EXPECT_TRUE(refused(quantize({}, LACUNA_CODES_I8), LACUNA_INVALID_POINTER, {"sparse"}));
  const lacuna_quantization usual = lacuna_default_quantization(LACUNA_CODES_I4);
  EXPECT_EQ(usual.group_size, 128);
  EXPECT_TRUE(refused(lacuna_sparse_quantize(handle, structured.get(), &usual, nullptr), LACUNA_INVALID_POINTER,
                      {"quantized"}));
}

LACUNA_TEST_ON_EACH_DEVICE(Quantize);

}  // namespace
}  // namespace lacuna::clients
