// The judge of all other tests is tested here: its conversions, its data, and that each of its checks can fail.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "common/strip_prune.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

double decoded(lacuna_type type, uint16_t code) { return load(type, &code).real(); }

uint16_t encoded(lacuna_type type, double value) {
  uint16_t code = 0;
  store(type, &code, value);
  return code;
}

TEST(Numbers, DecodeAsTheStandardsSay) {
  EXPECT_EQ(decoded(LACUNA_F16, 0x3c01), 1 + 0x1p-10);
  EXPECT_EQ(decoded(LACUNA_F16, 0x8001), -0x1p-24);
  EXPECT_EQ(decoded(LACUNA_F16, 0x7bff), 65504);
  EXPECT_EQ(decoded(LACUNA_F16, 0xfc00), -infinity);
  EXPECT_EQ(decoded(LACUNA_BF16, 0x4049), 3.140625);
  EXPECT_EQ(decoded(LACUNA_F8_E4M3, 0x7e), 448);
  EXPECT_EQ(decoded(LACUNA_F8_E4M3, 0x01), 0x1p-9);
  EXPECT_EQ(decoded(LACUNA_F8_E5M2, 0x7b), 57344);
  EXPECT_EQ(decoded(LACUNA_F8_E5M2, 0x7c), infinity);
  EXPECT_EQ(decoded(LACUNA_F8_E4M3_FNUZ, 0x7f), 240);
  EXPECT_EQ(decoded(LACUNA_F8_E4M3_FNUZ, 0xc0), -1);
  EXPECT_EQ(decoded(LACUNA_F8_E5M2_FNUZ, 0x7f), 57344);
  EXPECT_EQ(decoded(LACUNA_F8_E5M2_FNUZ, 0x01), 0x1p-17);
  for (const lacuna_type type : all_types) {
    const std::vector<std::byte> poison(16, poison_byte(type));
    EXPECT_EQ(std::isnan(load(type, poison.data()).real()), !is_integer_type(type)) << lacuna_type_name(type);
  }
}

TEST(Numbers, EveryCodeSurvivesARoundTrip) {
  for (const lacuna_type type : all_types) {
    for (int code = 0; element_bytes(type) <= 2 && code < 1 << (8 * element_bytes(type)); ++code) {
      const double value = decoded(type, code);
      if (std::isfinite(value)) {
        ASSERT_EQ(encoded(type, value), code) << lacuna_type_name(type);
      }
    }
  }
}

TEST(Numbers, RoundToEvenAndSaturate) {
  EXPECT_EQ(round_to(LACUNA_F16, 2049), 2048);
  EXPECT_EQ(round_to(LACUNA_F16, 2051), 2052);
  EXPECT_EQ(round_to(LACUNA_F16, 0x1p-25), 0);
  EXPECT_EQ(round_to(LACUNA_F16, 65519), 65504);
  EXPECT_EQ(round_to(LACUNA_F16, 65520), infinity);
  EXPECT_EQ(round_to(LACUNA_BF16, 257), 256);
  EXPECT_EQ(round_to(LACUNA_F8_E4M3, -1000), -448);
  EXPECT_EQ(round_to(LACUNA_F8_E5M2, infinity), 57344);
  EXPECT_EQ(round_to(LACUNA_I8, 2.5), 2);
  EXPECT_EQ(round_to(LACUNA_I8, -200), -128);
  EXPECT_EQ(encoded(LACUNA_F8_E4M3_FNUZ, -0.0), 0);
}

TEST(Operands, AreSeededUniformAndHalfPruned) {
  Device device(LACUNA_DEVICE_HOST);
  const Case product{.m = 64, .n = 64, .k = 64};
  Case reseeded = product;
  reseeded.seed = 2;
  const HostOperands operands(device, product);
  const Values b = values_of(operands.b.view);
  EXPECT_EQ(b, values_of(HostOperands(device, product).b.view));
  EXPECT_NE(b, values_of(HostOperands(device, reseeded).b.view));
  EXPECT_NE(b, values_of(operands.a.view));
  EXPECT_GE(std::ranges::min(b), -1);
  EXPECT_LT(std::ranges::max(b), 1);
  EXPECT_NEAR(std::ranges::count_if(b, [](double value) { return value > 0.5; }), 1024, 128);
  EXPECT_EQ(std::ranges::count(values_of(operands.pruned_a.view), 0.0), 64 * 32);
}

TEST(Operands, StripPruningFollowsTheContract) {
  const Values rows{1, -4, 3, 2, /**/ 5, 5, -5, 5, /**/ infinity, 9, nan, nan, /**/ 1, 2, 2};
  const Values kept{0, -4, 3, 0, /**/ 5, 5, 0, 0, /**/ 0, 0, nan, nan, /**/ 0, 2, 2};
  for (const int64_t row_stride : {0, 15}) {  // either way through memory
    Values values = rows;
    strip_prune(lacuna_strided(values.data(), LACUNA_F64, 1, 15, row_stride, 1));
    EXPECT_TRUE(same_values(values, kept));
  }
}

// A right result on the host, made by three plain loops, for the tests to spoil.
class Verifier : public testing::TestWithParam<Method> {
 protected:
  struct Subject {
    Subject(Device& device, const Case& product, Method method)
        : host(device, product), expected(expected_result(device, host, method)), d(device, layout_of_d(product)) {
      const Values a = values_of(host.pruned_a.view);
      const Values b = values_of(lacuna_transposed(host.b.view));
      for (int64_t row = 0; row < product.m; ++row) {
        for (int64_t col = 0; col < product.n; ++col) {
          const double* left = a.data() + row * product.k;
          const double* right = b.data() + col * product.k;
          double sum = 0;
          for (int64_t i = 0; i < product.k; ++i) sum += left[i] * right[i];
          const double bias = product.bias == Bias::none ? 0 : get(host.extras.bias.view, 0, row, col).real();
          set(d.view(), 0, row, col, product.alpha * sum + bias);
        }
      }
    }

    // The verdict on the result with this much added to one element.
    Verdict with_error(int64_t row, int64_t col, double error) const {
      const Complex right = get(d.view(), 0, row, col);
      set(d.view(), 0, row, col, right + error);
      Verdict verdict = expected.check(d);
      set(d.view(), 0, row, col, right);
      return verdict;
    }

    HostOperands host;
    Expected expected;
    Output d;
  };

  // Each element, or with samples those that are always among them.
  static bool is_compared(const Case& product, int64_t row, int64_t col) {
    return GetParam() != Method::samples || row == product.m - 1 || col == product.n - 1;
  }

  void expect_each_error_caught(const Case& product, double error) {
    const Subject subject(device, product, GetParam());
    ASSERT_TRUE(passes(subject.expected.check(subject.d))) << describe(product);
    for (int64_t row = 0; row < product.m; ++row) {
      for (int64_t col = 0; col < product.n; ++col) {
        if (!is_compared(product, row, col)) continue;
        const std::string place = "D(" + std::to_string(row) + ", " + std::to_string(col) + ")";
        ASSERT_TRUE(subject.with_error(row, col, error).fault.starts_with(place)) << place << ", " << describe(product);
      }
    }
  }

  Device device{LACUNA_DEVICE_HOST, Memory::exact};
};

TEST_P(Verifier, CatchesAnErrorOfOneInSmallIntegers) {
  expect_each_error_caught({.m = 9, .n = 40, .k = 300, .data = Data::small_integers}, 1);
  expect_each_error_caught({.m = 9, .n = 40, .k = 300, .a_type = LACUNA_I8, .b_type = LACUNA_I8, .d_type = LACUNA_I32},
                           1);
}

// A term of A times B is a third on average.
TEST_P(Verifier, CatchesOneDroppedTermOfALongSum) {
  expect_each_error_caught({.m = 7, .n = 40, .k = 1024, .order = Order::col_major, .bias = Bias::per_col}, 0.15);
  expect_each_error_caught({.m = 7, .n = 35, .k = 4096, .trans_b = true, .d_type = LACUNA_F32, .alpha = -1}, 0.05);
}

TEST_P(Verifier, CatchesEachUnwrittenElement) {
  expect_each_error_caught({.m = 5, .n = 33, .k = 8}, nan);
  const Subject subject(device, {.m = 9, .n = 40, .k = 8, .order = Order::col_major}, GetParam());
  for (int64_t i = 0; i < 9 * 40; ++i) ASSERT_FALSE(subject.with_error(i % 9, i / 9, nan).ok()) << i;
}

TEST_P(Verifier, CatchesExchangedRows) {
  const Subject subject(device, {.m = 9, .n = 40, .k = 64}, GetParam());
  const lacuna_dense& d = subject.d.view();
  std::swap_ranges(address(d, 0, 3, 0), address(d, 0, 4, 0), address(d, 0, 4, 0));
  EXPECT_FALSE(subject.expected.check(subject.d).ok());
}

TEST_P(Verifier, CatchesAStrayStoreBeforeBetweenAndAfterTheRows) {
  const Subject subject(device, {.m = 3, .n = 5, .k = 8, .ldd = 6}, GetParam());
  auto* first = static_cast<std::byte*>(subject.d.view().data);
  for (const int offset : {-1000, -1, 10, 11, 23, 34, 1000}) {
    const std::byte poison = std::exchange(first[offset], std::byte{0});
    EXPECT_EQ(subject.expected.check(subject.d).fault,
              "a stray store at byte " + std::to_string(offset) + " of the output");
    first[offset] = poison;
  }
  EXPECT_TRUE(passes(subject.expected.check(subject.d)));
  EXPECT_FALSE(subject.d.untouched());
}

std::string method_name(const testing::TestParamInfo<Method>& info) {
  if (info.param == Method::full) return "full";
  return info.param == Method::projections ? "projections" : "samples";
}

INSTANTIATE_TEST_SUITE_P(, Verifier, testing::Values(Method::full, Method::projections, Method::samples), method_name);

TEST(Generators, HaveTheShapesThatTheirNamesPromise) {
  const auto longest_row = [](const Pattern& pattern) {
    int64_t most = 0;
    for (int64_t row = 0; row < pattern.rows; ++row)
      most = std::max(most, pattern.offsets[row + 1] - pattern.offsets[row]);
    return most;
  };
  EXPECT_EQ(generated_pattern("stencil:1000").entries(), 28 * 28 * 28);  // 3 * 10 - 2 along each axis
  const Pattern random = generated_pattern("random:10000:8");
  EXPECT_NEAR(random.entries(), 80'000, 100);
  EXPECT_EQ(longest_row(random), 8);
  const Pattern graph = generated_pattern("graph:10000:8");
  EXPECT_NEAR(graph.entries(), 80'000, 4000);
  EXPECT_GT(longest_row(graph), 160);
  EXPECT_EQ(generated_pattern("blocky:320:32").entries(), 320 * 32);
}

TEST(Operands, HaveTheSparsityThatIsAskedFor) {
  Device device(LACUNA_DEVICE_HOST);
  const auto entries = [&](Format format) {
    const Case product{.m = 64, .n = 1, .k = 160, .a_type = LACUNA_F32, .format = format, .sparsity = 0.8, .block = 16};
    return csr_of(HostOperands(device, product).pruned_a.view).pattern.entries();
  };
  EXPECT_NEAR(entries(Format::csr), 64 * 32, 160);
  EXPECT_EQ(entries(Format::blocked_ell), 64 * 32);
}

TEST(Operands, ASixOfEightPatternKeepsSixOfEachEight) {
  Device device(LACUNA_DEVICE_HOST);
  Case product{.m = 16, .n = 1, .k = 64, .a_type = LACUNA_F32};
  PeriodicPattern{6, 8}.apply_to(product);
  const Values a = values_of(HostOperands(device, product).pruned_a.view);
  for (auto eight = a.begin(); eight != a.end(); eight += 8) ASSERT_EQ(std::count(eight, eight + 8, 0.0), 2);
}

TEST(Operands, HaveEveryCode) {
  Device device(LACUNA_DEVICE_HOST);
  const HostOperands host(
      device, {.m = 64, .n = 1, .k = 4096, .format = Format::bitmap, .quantization = {LACUNA_CODES_I8, 32, true}});
  const auto distinct = [](std::span<std::byte> bytes) { return std::set(bytes.begin(), bytes.end()).size(); };
  const auto [codes, pattern, offsets, scales, zero_points] = bytes_of(host.compact.arrays);
  EXPECT_EQ(distinct(codes), 256);
  EXPECT_EQ(distinct(zero_points), 256);
}

TEST(Operands, GroupsAreUnevenAndOneIsEmpty) {
  std::vector<int64_t> sizes = group_ends({.n = 70, .experts = {8, 6}});
  ASSERT_EQ(sizes.size(), 8);
  EXPECT_EQ(sizes.back(), 64);
  std::adjacent_difference(sizes.begin(), sizes.end(), sizes.begin());
  EXPECT_EQ(std::ranges::min(sizes), 0);
  EXPECT_GT(std::ranges::max(sizes), 12);
}

// The fault that is found once this has been done to a right result.
std::string fault_after(const Case& product, const std::function<void(const DeviceOperands&)>& spoil) {
  Device device(LACUNA_DEVICE_HOST);
  const HostOperands host(device, product);
  const DeviceOperands operands(device, host);
  const Expected expected = expected_result(device, host);
  check(operands.multiply());
  EXPECT_TRUE(passes(operands.judged_by(expected))) << describe(product);
  spoil(operands);
  return operands.judged_by(expected).fault;
}

TEST(CompactReference, FindsOneWrongCode) {
  const Case product{.m = 4, .n = 8, .k = 512, .d_type = LACUNA_F32, .quantization = {LACUNA_CODES_I8, 128}};
  EXPECT_TRUE(fault_after(product, [](const DeviceOperands& operands) {
                bytes_of(operands.a.arrays_compact())[0].back() ^= std::byte{1};
                check(operands.multiply());
              }).starts_with("D(3, "));
}

TEST(GroupedReference, FindsAColumnOfTheWrongExpertAndALaterOneThatIsWritten) {
  const Case product{.m = 4, .n = 20, .k = 16, .experts = {2, 1}};
  const auto with_end_moved = [&](int64_t group) {
    return fault_after(product, [&](const DeviceOperands& operands) {
      store_index(LACUNA_INDEX_I32, operands.ends.get(), group, group_ends(product)[group] + 1);
      check(operands.multiply());
    });
  };
  EXPECT_TRUE(with_end_moved(0).starts_with("in group 1,")) << with_end_moved(0);
  EXPECT_EQ(with_end_moved(1), "D(0, 19) is in no group, but has been written");
}

TEST(TrainingReference, FindsOneWrongSampleMaximumOrWinner) {
  const auto nudge = [](const DeviceOperands& operands) {
    set(operands.d.view(), 0, 0, 3, get(operands.d.view(), 0, 0, 3) + 1e-4);
  };
  Case product{.m = 6, .n = 9, .k = 40, .d_type = LACUNA_F32, .format = Format::csr, .sparsity = 0.5};
  product.task = Task::sddmm;
  EXPECT_TRUE(fault_after(product, nudge).starts_with("D(0, 3)"));
  product.task = Task::multiply;
  for (const lacuna_reduce reduce : {LACUNA_REDUCE_MEAN, LACUNA_REDUCE_MAX}) {
    product.reduce = reduce;
    EXPECT_TRUE(fault_after(product, nudge).starts_with("D(0, 3)"));
  }
  product.winners = true;
  EXPECT_TRUE(fault_after(product, [](const DeviceOperands& operands) {
                set(operands.winners.value().view(), 0, 5, 8, 0);
              }).starts_with("the winner of D(5, 8)"));
}

TEST(SparseReference, FindsOneWrongElement) {
  Device device(LACUNA_DEVICE_HOST);
  const Case product{.m = 2000,
                     .n = 3,
                     .k = 2000,
                     .a_type = LACUNA_F32,
                     .b_type = LACUNA_F32,
                     .d_type = LACUNA_F32,
                     .format = Format::csr,
                     .matrix = NamedMatrix{"random:2000:4", 8000}};
  ASSERT_FALSE(has_dense_a(product));
  const HostOperands host(device, product);
  const DeviceOperands operands(device, host);
  ASSERT_TRUE(succeeds(operands.multiply()));
  const Expected expected = expected_result(device, host);
  EXPECT_TRUE(passes(expected.check(operands.d)));
  set(operands.d.view(), 0, 1234, 1, get(operands.d.view(), 0, 1234, 1) + 1e-5);
  EXPECT_NE(expected.check(operands.d).fault.find("D(1234, 1)"), std::string::npos);
}

}  // namespace
}  // namespace lacuna::clients
