// A peer's library that ends the process, or does not start.
#include "common/peers/crashes.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>

#include "bench/sweep.hpp"

namespace lacuna::clients::bench {
namespace {

TEST(Crashes, AnAbortOrAnExitIsFoundAndAnExceptionIsNone) {
  EXPECT_EQ(death_of([] { std::abort(); }), "Aborted");
  EXPECT_EQ(death_of([] { _exit(3); }), "exit status 3");
  EXPECT_EQ(death_of([] { throw Refusal("too thin"); }), std::nullopt);
  EXPECT_EQ(death_of([] {}), std::nullopt);
}

TEST(Crashes, ThatPeerFailsEveryRowAndTheSweepGoesOn) {
  if (peer_names(true, false).empty()) GTEST_SKIP() << "the CBLAS is not OpenBLAS";
  Device device(LACUNA_DEVICE_HOST);
  Options options;
  options.peers = options.verify = true;
  const Case small{.set = "s", .m = 9, .n = 7, .k = 22};
  testing::internal::CaptureStdout();
  const ExitStatus status =
      run_sweep(device, *make_host_timer(device, Launches::chained),
                {.cases = {small, small}, .left_out = {}, .skipped = {}}, options, {{"openblas", "it aborts"}});
  EXPECT_THAT(testing::internal::GetCapturedStdout(),
              testing::HasSubstr("openblas failed on 2 rows, first s 9x7x22 NN: it aborts."));
  EXPECT_EQ(status, all_well);
}

}  // namespace
}  // namespace lacuna::clients::bench
