// Verification, peers and tuning, with scripted times in place of a clock.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <utility>

#include "bench/runner.hpp"
#include "bench/silence.hpp"
#include "bench/sweep.hpp"
#include "bench/tune.hpp"
#include "common/names.hpp"

namespace lacuna::clients::bench {
namespace {

using testing::HasSubstr;

class ScriptedTimer final : public Timer {
 public:
  bool launches = true;
  double next_us = 10;  // each time is 1 less than the one before

  [[nodiscard]] std::string method() const override { return "Scripted."; }
  [[nodiscard]] size_t copies(double /*bytes*/) const override { return 3; }
  double copy_gb_per_s() override { return 1; }
  double microseconds(const Launch& launch, size_t copies, Repeats /*repeats*/) override {
    for (size_t copy = 0; launches && copy < copies; ++copy) launch(copy);
    return next_us--;
  }
};

class ScriptedPeer final : public Peer {
 public:
  using Prepare = std::function<std::vector<Launch>(const PeerProduct&)>;
  explicit ScriptedPeer(Prepare prepare) : prepare_(std::move(prepare)) {}

  [[nodiscard]] std::string name() const override { return "scripted"; }
  std::vector<Launch> prepare(const PeerProduct& product) override { return prepare_(product); }

 private:
  Prepare prepare_;
};

class Measuring : public testing::Test {
 protected:
  void add_peer(const ScriptedPeer::Prepare& prepare) { peers.push_back(std::make_unique<ScriptedPeer>(prepare)); }
  Row run(const Case& product) { return Runner(device, timer, peers, options).run(product); }

  Launch dense_product(const PeerProduct& product) {
    return [this, &product](size_t copy) {
      const auto& [a, b, d] = product.copies[copy];
      require_success(lacuna_gemm(device.handle(), &a, &b, &d, nullptr));
    };
  }

  void SetUp() override { options.verify = true; }

  Device device{LACUNA_DEVICE_HOST};
  ScriptedTimer timer;
  Peers peers;
  Options options;
  Case small{.set = "s", .m = 9, .n = 7, .k = 22};
};

TEST_F(Measuring, WhatIsVerifiedIsTheWorkThatWasTimed) {
  const auto sweep = [&] {
    const Silence silence;
    return run_sweep(device, timer, {.cases = {small}, .left_out = {}, .skipped = {}}, options);
  };
  EXPECT_EQ(sweep(), all_well);
  timer.launches = false;
  EXPECT_EQ(run(small).lacuna.measured.status, Status::wrong);
  EXPECT_EQ(sweep(), wrong_or_failed);
}

TEST_F(Measuring, APeersTroubleStaysItsOwn) {
  add_peer([](const PeerProduct&) -> std::vector<Launch> { throw Refusal("too thin"); });
  add_peer([](const PeerProduct&) { return std::vector<Launch>{[](size_t) { throw std::runtime_error("broken"); }}; });
  add_peer([](const PeerProduct&) { return std::vector<Launch>{[](size_t) {}}; });
  add_peer([this](const PeerProduct& product) { return std::vector{dense_product(product)}; });
  const Row row = run(small);
  EXPECT_EQ(row.lacuna.measured.status, Status::ok);
  std::vector<Status> statuses;
  statuses.reserve(row.peers.size());
  for (const Measurement& measured : row.peers) statuses.push_back(measured.status);
  EXPECT_THAT(statuses, testing::ElementsAre(Status::refused, Status::failed, Status::wrong, Status::ok));
}

TEST_F(Measuring, APeerGetsItsFastestAlgorithm) {
  add_peer([this](const PeerProduct& product) { return std::vector(3, dense_product(product)); });
  const Row row = run(small);
  EXPECT_EQ(row.lacuna.measured.us, 10);
  EXPECT_EQ(row.peers.at(0).us, 7);
}

TEST_F(Measuring, EveryCopyIsTheSameProductElsewhere) {
  // The last copy's operands, into the first copy's D, which is the one that is checked.
  add_peer([this](const PeerProduct& product) {
    std::set<const void*> addresses;
    for (const auto& [a, b, d] : product.copies) addresses.insert({a.data, b.data, d.data});
    EXPECT_EQ(addresses.size(), 9);
    EXPECT_EQ(product.copies[0].a.col_stride, 1) << "an 8-bit A reaches a peer contiguous along K";
    return std::vector<Launch>{[this, &product](size_t) {
      const PeerOperands& last = product.copies.back();
      require_success(lacuna_gemm(device.handle(), &last.a, &last.b, &product.copies[0].d, nullptr));
    }};
  });
  small.a_type = small.b_type = LACUNA_I8;
  small.d_type = LACUNA_I32;
  small.trans_a = true;
  small.batch = 2;
  EXPECT_EQ(run(small).peers.at(0).status, Status::ok);
}

// The GPU peers translate views for their column-major libraries by the same code.
TEST_F(Measuring, TheHostsPeerIsRightInEveryLayout) {
  peers = make_peers(device, false);
  if (peers.empty()) GTEST_SKIP() << "the CBLAS is not OpenBLAS";
  for (const auto& [m, n, k] : {std::tuple{5, 6, 7}, {1, 6, 7}, {5, 1, 7}, {5, 6, 1}}) {
    for (int bits = 0; bits < 32; ++bits) {
      const int64_t ld = (bits & 8) != 0 ? 9 : 0;
      const lacuna_type type = (bits & 16) != 0 ? LACUNA_F32 : LACUNA_F16;  // f32 reaches it as it is
      const Case product{.m = m,
                         .n = n,
                         .k = k,
                         .trans_a = (bits & 1) != 0,
                         .trans_b = (bits & 2) != 0,
                         .order = (bits & 4) != 0 ? Order::col_major : Order::row_major,
                         .lda = ld,
                         .ldb = ld,
                         .ldd = ld,
                         .a_type = type,
                         .b_type = type,
                         .d_type = type,
                         .batch = 2};
      const Measurement measured = run(product).peers.at(0);
      EXPECT_EQ(measured.status, Status::ok) << describe(product) << ": " << measured.fault;
    }
  }
}

TEST_F(Measuring, ACaseTooLargeFailsBeforeAnythingIsAllocated) {
  const Row row = run({.m = int64_t{1} << 40, .n = int64_t{1} << 40, .k = 8});
  EXPECT_EQ(row.lacuna.measured.status, Status::failed);
  EXPECT_THAT(row.lacuna.measured.fault, HasSubstr("too large"));
}

lacuna_kernel kernel(const char* name, double estimated_us) {
  return {.size = sizeof(lacuna_kernel), .name = name, .splits = 1, .estimated_us = estimated_us};
}

// Each kernel's times in the order of its measurements; a negative one is a wrong result.
Tuning tuned(std::map<std::string, std::vector<double>> times) {
  const std::vector candidates{kernel("favourite", 10), kernel("rival", 20), kernel("hopeless", 41)};
  return tune(candidates, 10, 1, [&](const lacuna_kernel& candidate, Repeats /*repeats*/) {
    std::vector<double>& left = times.at(candidate.name);
    const double us = left.at(0);
    left.erase(left.begin());
    return Measurement{.status = us > 0 ? Status::ok : Status::wrong, .us = std::abs(us)};
  });
}

TEST(Tune, TheGainComesFromTheSecondTiming) {
  const Tuning tuning = tuned({{"favourite", {10, 12}}, {"rival", {5, 8}}});
  EXPECT_EQ(tuning.winner.kernel, "rival");
  EXPECT_EQ(tuning.gain, 1.5);
  EXPECT_EQ(tuning.candidates.size(), 2);
}

TEST(Tune, NoiseIsNoGain) {
  const Tuning tuning = tuned({{"favourite", {10, 10}}, {"rival", {9, 9.9}}});
  EXPECT_EQ(tuning.winner.kernel, "favourite");
  EXPECT_EQ(tuning.gain, 1);
}

TEST(Tune, AWrongKernelNeverWins) {
  EXPECT_EQ(tuned({{"favourite", {10}}, {"rival", {-1}}}).winner.kernel, "favourite");
  EXPECT_EQ(tuned({{"favourite", {-1, -1}}, {"rival", {20, 20}}}).winner.kernel, "rival");

  const Tuning wrong_later = tuned({{"favourite", {10, 10}}, {"rival", {5, -5}}});
  EXPECT_EQ(wrong_later.winner.kernel, "favourite");
  EXPECT_EQ(wrong_later.candidates.back().measured.status, Status::wrong);

  const Tuning favourite_wrong_later = tuned({{"favourite", {10, -10}}, {"rival", {5, 5}}});
  EXPECT_EQ(favourite_wrong_later.candidates.back().measured.status, Status::wrong);
}

TEST(Tune, PrefixesKeepTheCostModelsOrder) {
  const std::vector kept =
      named({kernel("hopper_a", 1), kernel("async_a", 2), kernel("tiled_a", 3)}, {"tiled", "async"});
  ASSERT_EQ(kept.size(), 2);
  EXPECT_STREQ(kept[0].name, "async_a");
}

}  // namespace
}  // namespace lacuna::clients::bench
