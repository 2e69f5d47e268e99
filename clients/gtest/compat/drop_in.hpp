// What the tests of the drop-in share: its device, and a reference in plain loops.
#pragma once

#include <hipsparselt/hipsparselt.h>

#include <random>

#include "harness.hpp"

#define ASSERT_OK(call) ASSERT_EQ(call, HIPSPARSE_STATUS_SUCCESS) << last_error()

namespace lacuna::clients {

// The API has no argument for the device.
class DropInTest : public DeviceTest {
 protected:
  void SetUp() override {
    const int gpus = gpu_count();
    if (gpus == 0) return;
    if (device.is_host()) GTEST_SKIP() << "where there is a GPU, the drop-in uses it";
    ASSERT_EQ(hipGetDevice(&earlier_gpu_), hipSuccess);
    make_current(device.info().device);
  }

  void TearDown() override { make_current(earlier_gpu_); }

  void make_current(int ordinal) const {
    if (device.is_host()) return;
    EXPECT_EQ(hipSetDevice(ordinal), hipSuccess);
  }

  // From -3 to 3, so that every type holds them and every sum is exact.
  Values small_integers(int64_t count) {
    Values values(count);
    for (double& value : values) value = static_cast<int>(random_() % 7) - 3;
    return values;
  }

  // 2:4 along each row.
  Values pruned_integers(int64_t rows, int64_t cols) {
    Values values = small_integers(rows * cols);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t group = 0; group < cols; group += 4) {
        const int64_t first = random_() % 4;
        const int64_t second = (first + 1 + random_() % 3) % 4;
        for (const int64_t col : {group + first, group + second}) {
          if (col < cols) values[row * cols + col] = 0;
        }
      }
    }
    return values;
  }

  Buffer garbage(size_t bytes) {
    if (bytes == 0) return nullptr;
    Buffer buffer = device.allocate(bytes);
    device.fill(buffer.get(), std::byte{0xA5}, bytes);
    return buffer;
  }

 private:
  int earlier_gpu_ = 0;
  std::minstd_rand random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
};

// Of matrices that lie row by row.
inline double dot(const double* a_row, const double* b_col, int64_t k, int64_t n) {
  double sum = 0;
  for (int64_t i = 0; i < k; ++i) sum += a_row[i] * b_col[i * n];
  return sum;
}

inline hipDataType hip_type(lacuna_type type) {
  switch (type) {
    case LACUNA_F16:
      return HIP_R_16F;
    case LACUNA_BF16:
      return HIP_R_16BF;
    case LACUNA_I8:
      return HIP_R_8I;
    case LACUNA_I32:
      return HIP_R_32I;
    case LACUNA_F8_E4M3:
      return HIP_R_8F_E4M3;
    case LACUNA_F8_E5M2:
      return HIP_R_8F_E5M2;
    case LACUNA_F8_E5M2_FNUZ:
      return HIP_R_8F_E5M2_FNUZ;
    default:
      return HIP_R_32F;
  }
}

}  // namespace lacuna::clients
