// What the tests share: the command line, a fixture for each device, and short ways to set up and judge operands.
#pragma once

#include <gtest/gtest.h>
#include <lacuna/lacuna.h>

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "common/names.hpp"
#include "common/operands.hpp"

namespace lacuna::clients {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

struct Settings {
  std::vector<int> devices;
  bool small = false;  // sizes for a simulator
  std::vector<std::string> kernel_filters;
};
Settings& settings();

template <class T>
T unless_small(const T& usual, const T& small) {
  return settings().small ? small : usual;
}

struct TypePair {
  lacuna_type a;
  lacuna_type b;

  bool operator==(const TypePair&) const = default;
};

// Every pair of input types that the library multiplies.
std::vector<TypePair> input_pairs();

// A 2:4 matrix in the test's own memory, whose padding holds bytes that are no valid positions, and NaN.
struct WrappedMatrix {
  WrappedMatrix(Device& device, const lacuna_dense& pruned, lacuna_packing packing, int64_t misalignment = 0);

  Buffer buffer;
  lacuna_2_4 arrays;
  Sparse sparse;
};

testing::AssertionResult succeeds(lacuna_status status);
// The message must hold each of the causes, in either case.
testing::AssertionResult refused(lacuna_status status, lacuna_status expected,
                                 std::initializer_list<std::string_view> causes);
testing::AssertionResult passes(const Verdict& verdict);

using Values = std::vector<double>;

class DeviceTest : public testing::TestWithParam<int> {
 protected:
  DeviceTest();

  // Sets the case up, multiplies, and verifies.
  testing::AssertionResult computes(const Case& product);

  // On the device; values go row by row, and item by item. Padding holds poison.
  Matrix upload(const lacuna_dense& layout, const Values& values);
  Matrix upload(lacuna_type type, int64_t rows, int64_t cols, const Values& values);
  Matrix upload_random(const lacuna_dense& layout, Data data, uint64_t seed, int64_t misalignment = 0);
  Sparse compress(const lacuna_dense& dense, lacuna_prune prune = LACUNA_PRUNE_NONE);

  // In upload's order.
  Values download(const lacuna_dense& view);
  // It also fails the test if a guard byte has changed.
  Values download(const Output& output);
  std::vector<uint8_t> download_bytes(const void* memory, int64_t bytes);

  Device device;
  lacuna_handle handle;
};

lacuna_dense packed(lacuna_type type, int64_t rows, int64_t cols);
// Of a view on the host, in upload's order. A complex element gives two.
Values values_of(const lacuna_dense& view);
// Unlike ==, NaN equals NaN.
testing::AssertionResult same_values(const Values& found, const Values& expected);

bool is_hosts_memory(const Device& device);
// Null if the device has no room. On the host, only the pages that are touched take any.
Buffer far_memory(Device& device, int64_t bytes);

std::string device_name(const testing::TestParamInfo<int>& info);

// Declares a suite whose TEST_Ps run on each device, as Suite.Test/host and Suite.Test/gpu0.
#define LACUNA_TEST_ON_EACH_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(settings().devices), device_name)

}  // namespace lacuna::clients
