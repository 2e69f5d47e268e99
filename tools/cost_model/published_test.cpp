#include "published.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include "select/select.hpp"

namespace lacuna::fit {
namespace {

class PublishedTimes : public testing::Test {
 protected:
  void SetUp() override {
    const std::string path = LACUNA_TEST_DATA "/peers/hipsparselt_published.csv";
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "LACUNA_TEST_DATA has no peers/hipsparselt_published.csv";
    times = read_published(path);
    ASSERT_GE(times.size(), 30U);
  }

  std::vector<PublishedTime> times;
};

TEST_F(PublishedTimes, ThatWereHeldOutAreWhatAmdsModelExpectsOfHipSparseLt) {
  std::erase_if(times, [](const PublishedTime& time) { return !time.is_held_out; });
  double squares = 0;
  for (const auto& [device, shape, us, is_held_out] : times) {
    const double error = std::log(hipsparselt_us(shape, device) / us);
    EXPECT_LT(std::abs(error), 0.3) << shape.m << 'x' << shape.n << 'x' << shape.k;
    squares += error * error;
  }
  EXPECT_LT(std::sqrt(squares / static_cast<double>(times.size())), 0.15);
}

// Nothing has shown that Lacuna's kernels beat AMD's assembly, so no estimate may do that by more than the model errs.
TEST_F(PublishedTimes, BoundWhatAmdsModelExpectsOfLacuna) {
  for (const auto& [device, shape, us, is_held_out] : times) {
    const double ratio = choose(shape, device).value_or(Choice{}).estimated_us / us;
    EXPECT_TRUE(ratio > 0.7 && ratio < 1.5) << ratio << " at " << shape.m << 'x' << shape.n << 'x' << shape.k;
  }
}

}  // namespace
}  // namespace lacuna::fit
