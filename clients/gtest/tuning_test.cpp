// Asking which kernel runs, forcing one, and tuning files.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

std::string label(const lacuna_kernel& kernel) { return kernel.name + (" / " + std::to_string(kernel.splits)); }

class Tuning : public DeviceTest {
 protected:
  // The kernel that runs the product through this handle.
  std::string kernel_through(const Handle& other) {
    operands.d.poison();
    operands.handle = other.get();
    check(operands.multiply());
    other.synchronize();
    EXPECT_TRUE(passes(expected.check(operands.d)));
    return label(other.last_kernel());
  }

  // Saves a tuning for the cost model's second choice, where there is one, and returns that kernel.
  std::string save_tuning() {
    kernel_through(device);
    const std::vector<lacuna_kernel> candidates = device.last_candidates();
    check(lacuna_force_kernel(handle, &candidates[std::min<size_t>(1, candidates.size() - 1)]));
    std::string tuned = kernel_through(device);
    check(lacuna_record_tuning(handle));
    check(lacuna_force_kernel(handle, nullptr));
    check(lacuna_save_tuning(handle, path.c_str()));
    return tuned;
  }

  // Loads a saved file in which the first of some text has been replaced.
  lacuna_status load_with(const std::string& text, const std::string& replacement) {
    save_tuning();
    std::ostringstream saved;
    saved << std::ifstream(path).rdbuf();
    std::ofstream(path) << saved.str().replace(saved.str().find(text), text.size(), replacement);
    return lacuna_load_tuning(handle, path.c_str());
  }

  void TearDown() override {
    std::filesystem::remove(path);
    unsetenv("LACUNA_TUNING_FILE");
  }

  const HostOperands host{device, {.m = 32, .n = 24, .k = 512}};
  const Expected expected = expected_result(device, host);
  DeviceOperands operands{device, host};
  const std::string path = testing::TempDir() + "lacuna-test-" + std::to_string(getpid()) + ".tuning";
};

TEST_P(Tuning, TheFavouriteCandidateRuns) {
  EXPECT_STREQ(device.last_kernel().name, "none");
  const std::string chosen = kernel_through(device);
  const std::vector<lacuna_kernel> candidates = device.last_candidates();
  ASSERT_FALSE(candidates.empty());
  EXPECT_EQ(label(candidates[0]), chosen);
  EXPECT_TRUE(std::ranges::is_sorted(candidates, {}, &lacuna_kernel::estimated_us));

  std::vector<lacuna_kernel> two(2, lacuna_empty_kernel());
  size_t count = 0;
  ASSERT_TRUE(succeeds(lacuna_last_candidates(handle, two.data(), 1, &count)));
  EXPECT_EQ(count, candidates.size());
  EXPECT_EQ(label(two[0]), chosen);
  EXPECT_EQ(two[1].name, nullptr);
}

TEST_P(Tuning, AForcedKernelIsRefusedWhatItCannotRun) {
  const std::string favourite = kernel_through(device);
  lacuna_kernel kernel = device.last_kernel();
  kernel.splits = 1 << 20;
  operands.d.poison();
  ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, &kernel)));
  EXPECT_TRUE(refused(operands.multiply(), LACUNA_NOT_SUPPORTED, {kernel.name}));
  EXPECT_TRUE(operands.d.untouched());

  kernel.name = "no_such_kernel";
  EXPECT_TRUE(refused(lacuna_force_kernel(handle, &kernel), LACUNA_INVALID_VALUE, {"no_such_kernel"}));
  ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, nullptr)));
  EXPECT_EQ(kernel_through(device), favourite);
}

TEST_P(Tuning, AFileOverridesTheCostModelUntilItIsCleared) {
  const std::string favourite = kernel_through(device);
  if (device.last_candidates().size() < 2) GTEST_SKIP() << "this device has no second kernel to prefer";
  const std::string tuned = save_tuning();
  ASSERT_NE(tuned, favourite);
  EXPECT_EQ(kernel_through(device), tuned);

  const Device other(GetParam());
  EXPECT_EQ(kernel_through(other), favourite);
  ASSERT_TRUE(succeeds(lacuna_load_tuning(other.handle(), path.c_str())));
  EXPECT_EQ(kernel_through(other), tuned);
  ASSERT_TRUE(succeeds(lacuna_load_tuning(other.handle(), nullptr)));
  EXPECT_EQ(kernel_through(other), favourite);
}

TEST_P(Tuning, AnEntryServesOnlyProductsLikeItsOwn) {
  if (device.is_host()) GTEST_SKIP() << "the host's kernels have no splits, and its tuning ignores sparsity";
  const auto splits_of = [&](int64_t n, double sparsity) {
    const HostOperands csr(device, {.m = 16, .n = n, .k = 512, .format = Format::csr, .sparsity = sparsity});
    check(DeviceOperands(device, csr).multiply());
    return device.last_kernel().splits;
  };
  constexpr int64_t odd = 3;  // the cost model weighs only powers of two
  splits_of(32, 0.5);
  lacuna_kernel kernel = device.last_kernel();
  kernel.splits = odd;
  check(lacuna_force_kernel(handle, &kernel));
  splits_of(32, 0.5);
  check(lacuna_record_tuning(handle));
  check(lacuna_force_kernel(handle, nullptr));
  check(lacuna_save_tuning(handle, path.c_str()));
  check(lacuna_load_tuning(handle, path.c_str()));

  EXPECT_EQ(splits_of(32, 0.5), odd);
  EXPECT_EQ(splits_of(40, 0.55), odd);
  EXPECT_NE(splits_of(48, 0.5), odd);
  EXPECT_NE(splits_of(32, 0.9), odd);
}

TEST_P(Tuning, TheEnvironmentNamesAFileForEveryNewHandle) {
  const std::string tuned = save_tuning();
  setenv("LACUNA_TUNING_FILE", path.c_str(), 1);
  EXPECT_EQ(kernel_through(Device(GetParam())), tuned);

  std::filesystem::remove(path);
  lacuna_handle other = nullptr;
  EXPECT_TRUE(refused(lacuna_create(&other, GetParam()), LACUNA_BAD_FILE, {"LACUNA_TUNING_FILE", path}));
}

TEST_P(Tuning, AFileForAnotherDeviceIsRefusedButStopsNoNewHandle) {
  const std::string favourite = kernel_through(device);
  const char* architecture = device.info().architecture;
  EXPECT_TRUE(refused(load_with(architecture, "gfx000"), LACUNA_BAD_FILE, {"gfx000", architecture}));
  setenv("LACUNA_TUNING_FILE", path.c_str(), 1);
  EXPECT_EQ(kernel_through(Device(GetParam())), favourite);
}

TEST_P(Tuning, AFileOfAnotherFormatIsRefused) {
  EXPECT_TRUE(refused(load_with("lacuna-tuning 1", "lacuna-tuning 77"), LACUNA_BAD_FILE, {"version 77"}));
}

TEST_P(Tuning, AFileOfAnotherReleaseLoads) {
  const std::string tuned = save_tuning();
  ASSERT_TRUE(succeeds(load_with(lacuna_version(), "0.1.0")));
  const Device other(GetParam());
  ASSERT_TRUE(succeeds(lacuna_load_tuning(other.handle(), path.c_str())));
  EXPECT_EQ(kernel_through(other), tuned);
}

TEST_P(Tuning, TheFirstReleasesFileLoadsWithoutTheKernelsThatAreGone) {
  if (!device.is_host()) GTEST_SKIP() << "the file names the host's kernels";
  std::ofstream(path) << "lacuna-tuning 1\nlibrary 0.1.0\ndevice " << device.info().architecture << ' '
                      << device.info().name << R"(
# format A B D layout alignment epilogue activation block stored batch M N K kernel splits
2:4 f16 f16 f16 along_n aligned light simple 0 0 1 32 24 512 host_portable 1
2:4 f16 f16 f16 along_k aligned light simple 0 0 1 32 24 512 host_portable 1
csr f32 f32 f32 along_n aligned light simple 0 0 1 9 5 9 host_retired 1
dense f32 f32 f32 along_k aligned light simple 0 0 1 64 64 64 host_cblas 1
)";
  ASSERT_TRUE(succeeds(lacuna_load_tuning(handle, path.c_str())));
  EXPECT_EQ(kernel_through(device), "host_portable / 1");
}

TEST_P(Tuning, SavingKeepsTheModeAndTheLinks) {
  namespace fs = std::filesystem;
  const fs::path link = path + ".link";
  fs::create_symlink(fs::path(path).filename(), link);
  EXPECT_TRUE(succeeds(lacuna_save_tuning(handle, link.c_str())));  // while it dangles
  const uintmax_t empty_bytes = fs::file_size(path);
  constexpr fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(path, mode);
  kernel_through(device);
  check(lacuna_record_tuning(handle));
  EXPECT_TRUE(succeeds(lacuna_save_tuning(handle, link.c_str())));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(path).permissions(), mode);
  EXPECT_GT(fs::file_size(path), empty_bytes);
  fs::remove(link);

  ASSERT_EQ(mkfifo(link.c_str(), 0600), 0);
  EXPECT_TRUE(refused(lacuna_save_tuning(handle, link.c_str()), LACUNA_BAD_FILE, {"not a regular file"}));
  EXPECT_TRUE(fs::is_fifo(link));
  fs::remove(link);
}

TEST_P(Tuning, AFailedSaveLeavesTheEarlierFile) {
  const std::string tuned = save_tuning();
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit full_disk{16, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &full_disk), 0);
  const lacuna_status status = lacuna_save_tuning(handle, path.c_str());
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(refused(status, LACUNA_BAD_FILE, {path}));
  ASSERT_TRUE(succeeds(lacuna_load_tuning(handle, path.c_str())));
  EXPECT_EQ(kernel_through(device), tuned);
}

TEST_P(Tuning, AMalformedFileIsRefusedByLineAndChangesNothing) {
  const std::string tuned = save_tuning();
  std::ofstream(path, std::ios::app) << "2:4 f16 f16\n";
  EXPECT_TRUE(refused(lacuna_load_tuning(handle, path.c_str()), LACUNA_BAD_FILE, {path, "line 6"}));
  EXPECT_EQ(kernel_through(device), tuned);

  EXPECT_TRUE(refused(load_with(" 512 ", " many "), LACUNA_BAD_FILE, {"line 5", "many"}));
  EXPECT_TRUE(refused(load_with(" 512 ", " 512 un"), LACUNA_BAD_FILE, {"line 5", "no kernel"}));
  EXPECT_TRUE(refused(load_with("lacuna-tuning", "sets:"), LACUNA_BAD_FILE, {"line 1"}));
  EXPECT_TRUE(refused(lacuna_load_tuning(handle, (path + ".missing").c_str()), LACUNA_BAD_FILE, {".missing"}));
  EXPECT_TRUE(refused(lacuna_save_tuning(handle, (path + "/below").c_str()), LACUNA_BAD_FILE, {"below"}));
}

TEST_P(Tuning, AFileIsReadHoweverItWasSaved) {
  const std::string tuned = save_tuning();
  const auto saved = [&] {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  };
  const std::string plain = saved();
  const std::string kernel = tuned.substr(0, tuned.find(' '));
  std::string text = "\xef\xbb\xbf";
  std::istringstream lines(plain);
  for (std::string line; std::getline(lines, line);) {
    // The names of the device and of the kernel are no keywords.
    const size_t keywords = std::min(line.starts_with("device") ? line.find(' ') : line.find(kernel), line.size());
    for (size_t i = 0; i < keywords; ++i) line[i] = static_cast<char>(std::toupper(line[i]));
    text += "\r\n\r\n \t" + line;
  }
  std::ofstream(path) << text;
  check(lacuna_load_tuning(handle, nullptr));
  ASSERT_TRUE(succeeds(lacuna_load_tuning(handle, path.c_str()))) << text;
  check(lacuna_save_tuning(handle, path.c_str()));
  EXPECT_EQ(saved(), plain);
}

TEST_P(Tuning, NothingIsRecordedBeforeAProduct) {
  EXPECT_TRUE(refused(lacuna_record_tuning(handle), LACUNA_INVALID_VALUE, {"nothing to record"}));
}

LACUNA_TEST_ON_EACH_DEVICE(Tuning);

}  // namespace
}  // namespace lacuna::clients
