// Runs the tests' own kernels.
#pragma once

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace wavesim::test {

inline int ordinal_of(std::string_view target) {
  hipDeviceProp_t properties;
  for (int ordinal = 0; hipGetDeviceProperties(&properties, ordinal) == hipSuccess; ++ordinal) {
    if (std::string_view(properties.gcnArchName).starts_with(target)) return ordinal;
  }
  throw std::runtime_error("WAVESIM_DEVICES lacks " + std::string(target));
}

// Runs `thread` as a kernel. Returns what went wrong, or nothing.
inline std::string run(std::string_view target, dim3 grid, dim3 block, const std::function<void()>& thread) {
  EXPECT_EQ(hipSetDevice(ordinal_of(target)), hipSuccess);
  return launch(grid, block, thread) == hipSuccess ? "" : hipGetErrorString(hipGetLastError());
}

inline testing::AssertionResult mentions(const std::string& message, std::string_view words) {
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << message << "' does not say '" << words << "'";
}

}  // namespace wavesim::test
