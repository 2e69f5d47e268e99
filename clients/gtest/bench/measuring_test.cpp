// Verification, peers and tuning, with scripted times in place of a clock.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "bench/runner.hpp"
#include "bench/silence.hpp"
#include "bench/summary.hpp"
#include "bench/sweep.hpp"
#include "bench/tune.hpp"
#include "common/names.hpp"

namespace lacuna::clients::bench {
namespace {

using testing::HasSubstr;

class ScriptedTimer final : public Timer {
 public:
  ScriptedTimer() : Timer(Launches::apart) {}

  bool runs_launches = true;
  size_t copies_wanted = 3;
  mutable std::vector<double> footprints;
  double launch_us = 0;      // a scripted peer's launch may set it; Lacuna's takes 10
  std::vector<int> replays;  // the recordings in the order in which they ran, numbered as they were made
  std::function<double(size_t)> slowdown = [](size_t /*replay*/) { return 1; };

  [[nodiscard]] std::string method() const override { return "Scripted."; }
  [[nodiscard]] size_t copies(const Footprint& each, double /*launch_us*/) const override {
    footprints.push_back(each.touched);
    return copies_wanted;
  }
  double copy_gb_per_s() override { return 1; }
  double warm_up(const Launch& launch) override {
    launch(0);
    return 1;
  }
  Recording record(const Launch& launch, size_t copies, Repeats repeats) override {
    return [=, this, number = recordings_++] {
      launch_us = 10;
      for (size_t i = 0; runs_launches && i < repeats.launches; ++i) launch(i % copies);
      replays.push_back(number);
      return launch_us * slowdown(replays.size());
    };
  }

 private:
  int recordings_ = 0;
};

class ScriptedPeer final : public Peer {
 public:
  using Prepare = std::function<std::vector<Launch>(const PeerProduct&)>;
  ScriptedPeer(Prepare prepare, std::optional<OperandTypes> types) : prepare_(std::move(prepare)), types_(types) {}

  [[nodiscard]] std::string name() const override { return "scripted"; }
  [[nodiscard]] OperandTypes types_for(const OperandTypes& asked) const override { return types_.value_or(asked); }
  std::vector<Launch> prepare(const PeerProduct& product) override { return prepare_(product); }

 private:
  Prepare prepare_;
  std::optional<OperandTypes> types_;
};

class Measuring : public testing::Test {
 protected:
  void add_peer(const ScriptedPeer::Prepare& prepare, std::optional<OperandTypes> types = {}) {
    peers.push_back(std::make_unique<ScriptedPeer>(prepare, types));
  }
  Row run(const Case& product) { return Runner(device, timer, peers, options).run(product); }

  Launch dense_product(const PeerProduct& product, double error = 0) {
    return [this, &product, error](size_t copy) {
      const auto& [a, b, d] = product.copies[copy];
      lacuna_epilogue epilogue = lacuna_default_epilogue();
      epilogue.alpha = product.alpha.real() * (1 + error);
      epilogue.beta = product.beta.real();
      epilogue.c = &d;
      check(lacuna_gemm(device.handle(), &a, &b, &d, &epilogue));
    };
  }

  Launch taking(double us, const Launch& launch) {
    return [=, this](size_t copy) {
      launch(copy);
      timer.launch_us = us;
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
  timer.runs_launches = false;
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
  add_peer([this](const PeerProduct& product) {
    return std::vector{taking(9, dense_product(product)), taking(7, dense_product(product)),
                       taking(8, dense_product(product))};
  });
  const Row row = run(small);
  EXPECT_EQ(row.lacuna.measured.us, 10);
  EXPECT_EQ(row.peers.at(0).us, 7);
}

TEST_F(Measuring, TheSidesTakeTurnsSoThatNoneGetsTheRestedCard) {
  add_peer([this](const PeerProduct& product) { return std::vector{dense_product(product)}; });
  timer.slowdown = [](size_t replay) { return replay <= 4 ? 0.5 : 1; };
  const Row row = run(small);
  // Lacuna, its dense product and the peer: once to be checked, and then in rounds that each of them gets to open.
  EXPECT_THAT(timer.replays, testing::ElementsAre(0, 1, 2, 0, 1, 2, 1, 2, 0, 2, 0, 1, 0, 1, 2, 1, 2, 0));
  EXPECT_EQ(speedup_over_best_peer(row), 1);
  EXPECT_EQ(speedup_over_dense(row), 1);
}

TEST_F(Measuring, ATimeIsTheMedianOfItsRoundsAndItsSpreadTheirMiddleHalf) {
  small.format = Format::dense;
  timer.slowdown = [](size_t replay) { return std::array{0.0, 9.0, 1.1, 50.0, 0.9, 1.0, 0.1}.at(replay); };
  const Row row = run(small);
  EXPECT_EQ(row.lacuna.measured.us, 10);
  EXPECT_NEAR(row.lacuna.measured.spread.value_or(0), 0.2, 1e-12);
  EXPECT_FALSE(row.dense);
}

TEST_F(Measuring, ADensePeerGetsAnAlignedWeightWhereOursIsACopyToo) {
  int64_t ld = 0;
  add_peer([&](const PeerProduct& product) {
    ld = std::max(product.copies[0].a.row_stride, product.copies[0].a.col_stride);
    return std::vector{dense_product(product)};
  });
  small.batch = 2;
  for (const bool is_broadcast : {false, true}) {
    if (is_broadcast) small.stride_a = 0;
    for (const auto& [format, transposed, wanted] :
         {std::tuple{Format::structured, false, 24}, {Format::csr, true, 16}, {Format::dense, false, 22}}) {
      small.format = format;
      small.trans_a = transposed;
      EXPECT_EQ(run(small).peers.at(0).status, Status::ok);
      EXPECT_EQ(ld, wanted);
    }
  }
}

TEST_F(Measuring, AnAlgorithmThatFailsOrIsWrongNeitherWinsNorSinksTheOthers) {
  add_peer([this](const PeerProduct& product) {
    const Launch broken = [](size_t) { throw std::runtime_error("broken"); };
    return std::vector<Launch>{broken, taking(9, dense_product(product)), taking(1, [](size_t) {}),
                               taking(2, dense_product(product, 1)), broken};
  });
  const Measurement measured = run(small).peers.at(0);
  EXPECT_EQ(measured.status, Status::ok);
  EXPECT_EQ(measured.us, 9);
}

TEST_F(Measuring, OnlyAPeerThatIsNearlyRightKeepsItsTime) {
  add_peer([this](const PeerProduct& product) { return std::vector{dense_product(product, 0.02)}; });
  add_peer([this](const PeerProduct& product) { return std::vector{dense_product(product, 0.5)}; });
  const Row row = run(small);
  for (const Measurement& measured : row.peers) EXPECT_EQ(measured.status, Status::wrong);
  EXPECT_TRUE(row.peers.at(0).us);
  EXPECT_FALSE(row.peers.at(1).us);
}

TEST_F(Measuring, APeerGetsTheSameProductInItsOwnTypes) {
  const auto multiply = [this](const PeerProduct& product) { return std::vector{dense_product(product)}; };
  add_peer(multiply, OperandTypes{LACUNA_F8_E4M3_FNUZ, LACUNA_F8_E4M3_FNUZ, LACUNA_F16});
  add_peer(multiply, OperandTypes{LACUNA_F16, LACUNA_F16, LACUNA_F32});
  add_peer(multiply, all_f32);
  small.a_type = small.b_type = LACUNA_F8_E4M3;
  small.k = 200;
  small.beta = 1;
  small.in_place = true;
  for (const Order order : {Order::row_major, Order::col_major}) {
    small.order = order;
    const Row row = run(small);
    ASSERT_EQ(row.peers.size(), 3) << row.lacuna.measured.fault;
    for (const Measurement& measured : row.peers) EXPECT_EQ(measured.status, Status::ok) << measured.fault;
  }
  // Each gets as many copies as its own bytes call for.
  EXPECT_EQ(timer.footprints.back(), 4 * ((9 * 200) + (200 * 7) + (9 * 7)));
}

TEST_F(Measuring, TheTimedLaunchesVisitFarMoreThanTwentyCopies) {
  timer.copies_wanted = 75;
  std::set<const void*> written;
  add_peer([&](const PeerProduct& product) {
    return std::vector<Launch>{[&, multiply = dense_product(product)](size_t copy) {
      multiply(copy);
      const lacuna_dense& d = product.copies[copy].d;
      written.insert(d.data);
      EXPECT_EQ(get(d, 0, 8, 6), get(product.copies[0].d, 0, 8, 6)) << "copy " << copy << " holds other operands";
    }};
  });
  for (const Format format : {Format::structured, Format::csr, Format::dense}) {
    small.format = format;
    written.clear();
    const Row row = run(small);
    EXPECT_EQ(row.lacuna.measured.status, Status::ok) << row.lacuna.measured.fault;
    EXPECT_EQ(row.lacuna.measured.copies, 75);
    EXPECT_EQ(written.size(), 75);
  }
}

TEST_F(Measuring, APeerRunsAProductForEachExpertThatHasColumns) {
  timer.copies_wanted = 3;
  std::vector<int64_t> widths;
  add_peer([&](const PeerProduct& product) {
    EXPECT_EQ(product.copies.size(), 3);
    widths.push_back(product.copies[0].d.cols);
    return std::vector{dense_product(product)};
  });
  small.experts.count = 4;
  small.quantization.codes = LACUNA_CODES_I4;
  small.gate = small.residual = Elementwise::separate;
  const Row row = run(small);
  EXPECT_EQ(row.lacuna.measured.status, Status::ok) << row.lacuna.measured.fault;
  EXPECT_EQ(row.lacuna.measured.copies, 3);
  EXPECT_EQ(row.peers.at(0).status, Status::ok) << row.peers.at(0).fault;
  std::vector<int64_t> groups = group_ends(small);
  std::adjacent_difference(groups.begin(), groups.end(), groups.begin());
  std::erase(groups, 0);
  EXPECT_EQ(widths, groups);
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
      check(lacuna_gemm(device.handle(), &last.a, &last.b, &product.copies[0].d, nullptr));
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
  if (peer_names(true, false).empty()) GTEST_SKIP() << "the CBLAS is not OpenBLAS";
  peers.push_back(make_peer(device, "openblas"));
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
Tuning tuned(std::map<std::string, std::vector<double>> times, bool hopeless_too = false) {
  const std::vector candidates{kernel("favourite", 10), kernel("rival", 20), kernel("hopeless", 41)};
  return tune(candidates, 10, hopeless_too, [&](const lacuna_kernel& candidate, Repeats /*repeats*/) {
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

TEST(Tune, AHopelessCandidateIsTimedOnRequestEvenAfterAWrongOne) {
  const Tuning tuning = tuned({{"favourite", {10}}, {"rival", {-1}}, {"hopeless", {50}}}, true);
  ASSERT_EQ(tuning.candidates.size(), 3);
  EXPECT_EQ(tuning.candidates[2].measured.us, 50);
}

TEST(Tune, OnlyTheCloseCandidatesOfALongProductAreTimedInFull) {
  const auto timed_in_full = [](double us) {
    std::vector<std::string> names;
    tune({kernel("favourite", us), kernel("close", 1.2 * us), kernel("far", 2 * us)}, us, false,
         [&](const lacuna_kernel& candidate, Repeats repeats) {
           if (!repeats.is_rough) names.emplace_back(candidate.name);
           return Measurement{.status = Status::ok, .us = candidate.estimated_us};
         });
    return names;
  };
  EXPECT_EQ(timed_in_full(100), (std::vector<std::string>{"favourite", "close"}));
  EXPECT_EQ(timed_in_full(10), std::vector<std::string>{});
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
