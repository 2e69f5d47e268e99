// lacuna.hpp: what its types own, what they refuse, and that each call reaches its counterpart in C.
#include <cstdint>
#include <lacuna/lacuna.hpp>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "counting_allocator.hpp"
#include "harness.hpp"

namespace {
struct HalfBits {
  uint16_t bits;
};
}  // namespace

template <>
[[maybe_unused]] inline constexpr lacuna_type lacuna::type_of<HalfBits> = LACUNA_F16;

namespace lacuna::clients {
namespace {

using Floats = std::vector<float>;

template <class... Owners>
constexpr bool only_move =
    ((std::is_nothrow_move_constructible_v<Owners> && !std::is_copy_constructible_v<Owners>) && ...);
static_assert(only_move<Handle, Sparse, DeviceArray<float>>);

template <class Call>
testing::AssertionResult throws(lacuna_status status, const std::string& cause, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    const std::string message = error.what();
    return testing::AssertionResult(error.status() == status && message.find(cause) != std::string::npos)
           << lacuna_status_name(error.status()) << ": " << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

class CppApi : public DeviceTest {
 protected:
  Floats times_x(const Sparse& a, const lacuna_epilogue& epilogue = lacuna_default_epilogue()) {
    spmm(device, a, x.row_major(4, 1), y.row_major(2, 1), epilogue);
    return y.to_vector();
  }

  const Floats weights{1, -8, 2, 4, /**/ 5, 1, -6, 2};
  DeviceArray<float> w{device, weights};
  DeviceArray<float> x{device, {1, 2, 3, 4}};
  DeviceArray<float> y{device, 2};
};

TEST_P(CppApi, PrunesAndMultiplies) {
  const Sparse a = Sparse::from_dense(device, w.row_major(2, 4), LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP);
  EXPECT_EQ(times_x(a), (Floats{0, -13}));
  lacuna_epilogue twice = lacuna_default_epilogue();
  twice.alpha = 2;
  EXPECT_EQ(times_x(Sparse::wrap(device, a.arrays_2_4()), twice), (Floats{0, -26}));

  const std::vector<lacuna_kernel> candidates = device.last_candidates();
  ASSERT_FALSE(candidates.empty());
  EXPECT_STREQ(candidates.front().name, device.last_kernel().name);

  gemm(device, w.col_major(2, 4), x.row_major(4, 1), y.row_major(2, 1));
  EXPECT_EQ(y.to_vector(), (Floats{-4, 11}));
}

TEST_P(CppApi, ImportsTransposesAndUpdates) {
  const DeviceArray<int32_t> rows(device, {3, 0});
  const DeviceArray<int32_t> cols(device, {0, 1});
  DeviceArray<float> values(device, {10, 100});
  lacuna_coo coo = lacuna_coo_shape(LACUNA_F32, 4, 2, 2);
  coo.row_indices = rows.data();
  coo.col_indices = cols.data();
  coo.values = values.data();
  Sparse a = Sparse::from_coo(device, coo).transposed(device);
  a.validate(device);
  EXPECT_EQ(times_x(a), (Floats{40, 100}));

  lacuna_optimization wishes = lacuna_default_optimization();
  wishes.route = LACUNA_ROUTE_DENSE;
  a.optimize(device, wishes);
  EXPECT_EQ(a.route().route, LACUNA_ROUTE_DENSE);
  values.assign({2, 3});
  a.update(device, values.data());
  EXPECT_EQ(times_x(a), (Floats{8, 3}));

  const Sparse blocks = a.converted(device, lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL));
  EXPECT_EQ(blocks.info().format, LACUNA_FORMAT_BLOCKED_ELL);
  blocks.to_dense(device, w.row_major(2, 4));
  EXPECT_EQ(w.to_vector(), (Floats{0, 0, 0, 2, /**/ 3, 0, 0, 0}));
}

TEST_P(CppApi, AFailureCarriesTheStatusAndTheLibrarysMessage) {
  EXPECT_TRUE(throws(LACUNA_NOT_2_4, "row 0",
                     [&] { return Sparse::from_dense(device, w.row_major(2, 4), LACUNA_FORMAT_2_4); }));
  EXPECT_TRUE(throws(LACUNA_INVALID_POINTER, "NULL", [&] { return times_x(Sparse()); }));
  EXPECT_THROW(Handle(1 << 20), Error);
}

TEST_P(CppApi, AnArrayRefusesWhatDoesNotFit) {
  constexpr int64_t overflowing = int64_t{1} << 32;
  EXPECT_TRUE(throws(LACUNA_INVALID_SIZE, "8 elements cannot take a view of 3 x 3", [&] { return w.row_major(3, 3); }));
  EXPECT_TRUE(throws(LACUNA_INVALID_SIZE, "view", [&] { return w.col_major(overflowing, overflowing); }));
  EXPECT_TRUE(throws(LACUNA_INVALID_SIZE, "-1 x 2", [&] { return w.row_major(-1, 2); }));
  EXPECT_TRUE(throws(LACUNA_INVALID_VALUE, "4 bytes", [&] { return w.row_major(1, 1, LACUNA_F64); }));
  EXPECT_TRUE(throws(LACUNA_INVALID_SIZE, "3 elements", [&] { w.assign({1, 2, 3}); }));
  EXPECT_TRUE(throws(LACUNA_INVALID_SIZE, "too large",
                     [&] { return DeviceArray<float>(device, std::numeric_limits<size_t>::max() / 2); }));
  EXPECT_EQ(w.to_vector(), weights);
}

TEST_P(CppApi, AnArrayMayBeEmptyOrHoldBits) {
  EXPECT_TRUE(DeviceArray<float>().to_vector().empty());
  EXPECT_TRUE(DeviceArray<float>(device, Floats()).to_vector().empty());
  EXPECT_EQ(DeviceArray<float>(device, 0).row_major(5, 0).rows, 5);
  EXPECT_EQ(DeviceArray<uint16_t>(device, 6).row_major(2, 3, LACUNA_BF16).type, LACUNA_BF16);
  EXPECT_EQ(DeviceArray<HalfBits>(device, 6).row_major(2, 3).type, LACUNA_F16);
}

TEST_P(CppApi, ObjectsOutliveTheirHandleAndFreeAllTheirMemory) {
  CountingAllocator allocator{handle};
  DeviceArray<float> array;
  Sparse a;
  {
    const Handle own(GetParam(), allocator.options());
    array = DeviceArray<float>(own, weights);
    a = Sparse::from_dense(own, array.row_major(2, 4), LACUNA_FORMAT_CSR);
  }
  EXPECT_EQ(array.to_vector(), weights);
  array = {};
  EXPECT_GT(allocator.live, 0);
  a = Sparse(a.release());
  EXPECT_EQ(times_x(a), (Floats{7, -3}));
  a = {};
  EXPECT_EQ(allocator.live, 0);
}

LACUNA_TEST_ON_EACH_DEVICE(CppApi);

}  // namespace
}  // namespace lacuna::clients
