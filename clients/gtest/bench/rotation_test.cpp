// The number of copies and of launches, for devices that are only described.
#include "bench/rotation.hpp"

#include <gtest/gtest.h>

namespace lacuna::clients::bench {
namespace {

constexpr double mib = 1 << 20;

lacuna_device_info gpu(double cache_mib, double memory_mib) {
  lacuna_device_info info = lacuna_empty_device_info();
  info.cache_bytes = static_cast<int64_t>(cache_mib * mib);
  info.memory_bytes = static_cast<int64_t>(memory_mib * mib);
  return info;
}

const lacuna_device_info mi300x = gpu(256, 192 * 1024);

TEST(Rotation, CoversTwiceTheLastCache) {
  for (const auto& [each_mib, copies] : {std::pair<double, size_t>{0.5, 1024}, {3, 171}, {300, 2}, {600, 1}}) {
    const Footprint each{each_mib * mib, each_mib * mib};
    EXPECT_EQ(copies_to_rotate(mi300x, each, 50), copies);
    EXPECT_FALSE(stays_cached(mi300x, each, copies));
    EXPECT_TRUE(stays_cached(mi300x, each, copies - 1));
  }
}

TEST(Rotation, IsBoundedByTheGraphTheMemoryAndTheTime) {
  EXPECT_EQ(copies_to_rotate(mi300x, {1000, 1000}, 50), most_copies);
  EXPECT_TRUE(stays_cached(mi300x, {1000, 1000}, most_copies));
  EXPECT_EQ(copies_to_rotate(gpu(256, 512), {mib, 4 * mib}, 50), 8);
  EXPECT_EQ(copies_to_rotate(gpu(256, 512), {mib, 400 * mib}, 50), 1);
  EXPECT_EQ(copies_to_rotate(mi300x, {mib, mib}, 50e3), 3);
  EXPECT_EQ(copies_to_rotate(mi300x, {mib, mib}, 3e6), 1);
  EXPECT_EQ(copies_to_rotate(gpu(0, 512), {mib, mib}, 50), 1);
}

TEST(Rotation, EachReplayVisitsEveryCopyEquallyOften) {
  for (const size_t copies : {1, 3, 20, 21, 171, 1024}) {
    for (const size_t wanted : {1, 20}) {
      const Repeats repeats = affordable({.launches = wanted}, copies, 20);
      EXPECT_EQ(repeats.launches % copies, 0);
      EXPECT_GE(repeats.launches, wanted);
      EXPECT_LT(repeats.launches, wanted + copies);
      EXPECT_EQ(repeats.replays, 7);
      EXPECT_TRUE(repeats.warm_up);
    }
  }
}

TEST(Rotation, SlowLaunchesGetAThirdOfASecondOrRunOnce) {
  for (const double launch_us : {1e3, 2e4, 3e5, 7e5, 5e6}) {
    const Repeats repeats = affordable({}, copies_to_rotate(mi300x, {mib, mib}, launch_us), launch_us);
    const size_t launches = repeats.launches * (repeats.replays + (repeats.warm_up ? 1 : 0));
    EXPECT_GE(repeats.launches * repeats.replays, 1);
    EXPECT_LE(launches * launch_us, std::max(3e5, launch_us));
  }
}

TEST(Rotation, CountsEachByteOnceAndPaddingOnlyAsMemory) {
  Case product{.m = 10, .n = 20, .k = 30, .format = Format::dense};
  const double packed = 2 * ((10 * 30) + (30 * 20) + (10 * 20));
  product.ldb = 100;
  EXPECT_EQ(footprint_of(product).touched, packed);
  EXPECT_EQ(footprint_of(product).allocated, packed + (2 * 29 * 80));
  product.beta = 1;
  EXPECT_EQ(footprint_of(product).touched, packed + (2 * 10 * 20));
  product.in_place = true;
  EXPECT_EQ(footprint_of(product).touched, packed);
}

}  // namespace
}  // namespace lacuna::clients::bench
