// lacuna-bench as a user runs it: its streams, its files and its exit statuses.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/device.hpp"

namespace lacuna::clients {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* two_families = R"(version: 1
sets:
  net_fwd: [{M: 32, N: 8, K: 64, transB: T, ldb: 72}]
  net_bwd: [{M: 17, N: 9, K: 33}]
  large: [{M: 1000, N: 1000, K: 1000}]
)";

class CommandLine : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder);
    write("sizes.yaml", two_families);
  }
  void TearDown() override { fs::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const { std::ofstream(folder / name) << text; }
  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(folder / name).rdbuf();
    return text.str();
  }

  int bench(const std::string& arguments) {
    const std::string command = "cd '" + folder.string() + "' && " LACUNA_BENCH " " + arguments + " >out 2>err";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    out = read("out");
    err = read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  fs::path folder = fs::path(testing::TempDir()) / ("lacuna-bench-test-" + std::to_string(getpid()));
  std::string out;
  std::string err;
};

TEST_F(CommandLine, ListsTheSetsThatStartWithAName) {
  ASSERT_EQ(bench("--set net sizes.yaml --list"), 0) << err;
  EXPECT_EQ(out,
            "set,M,N,K,transA,transB,type,format,batch,order,out_type,lda,ldb,ldd\n"
            "net_fwd,32,8,64,N,T,f16,2:4,1,row,f16,64,72,8\n"
            "net_bwd,17,9,33,N,N,f16,2:4,1,row,f16,33,9,9\n");
  EXPECT_EQ(err, "");
}

TEST_F(CommandLine, FlagsOverrideTheRows) {
  ASSERT_EQ(bench("sizes.yaml --list --set net_f --set large --type i8 --format dense --transposeA T --transposeB N"),
            0);
  EXPECT_THAT(out, AllOf(HasSubstr("net_fwd,32,8,64,T,N,i8,dense,1,row,i32,32,8,8\n"), HasSubstr("large,"),
                         Not(HasSubstr("net_bwd"))));
}

TEST_F(CommandLine, AVerifiedSweepWritesItsTableAndFiles) {
  ASSERT_EQ(bench("sizes.yaml --device host --max-gflop 1 --verify --peers --csv t.csv --report r.html --chart c.svg"),
            0)
      << out << err;
  EXPECT_THAT(out, AllOf(HasSubstr(" on host: "), HasSubstr("TFLOP/s"), HasSubstr("net_*"),
                         HasSubstr("left out 1 row, of up to 2 GFLOP"), HasSubstr("large: 1000x1000x1000 NN"),
                         HasSubstr("2 rows: 2 verified, 0 wrong, 0 could not run.")));
  EXPECT_THAT(err, AllOf(HasSubstr("[2/2] net_bwd\n"), Not(HasSubstr("\r"))));
  const std::string csv = read("t.csv");
  EXPECT_EQ(std::ranges::count(csv, '\n'), 3);
  EXPECT_THAT(csv, HasSubstr("net_bwd,17,9,33,N,N,f16,2:4,1,row,f16,33,9,9,ok,"));
  EXPECT_THAT(read("r.html"), AllOf(StartsWith("<!DOCTYPE html>"), HasSubstr("measured copy bandwidth")));
  EXPECT_THAT(read("c.svg"), StartsWith("<svg"));
}

TEST_F(CommandLine, TheExampleRunsOnTheDefaultDevice) {
  EXPECT_EQ(bench("'" LACUNA_MATRICES "/example.yaml' --verify --peers"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("9 rows: 9 verified"));
}

TEST_F(CommandLine, EveryKindOfProductIsVerified) {
  for (const std::string flags :
       {"--type bf16", "--type i8 --out-type i8", "--type f8_e4m3", "--format dense --type f32"}) {
    EXPECT_EQ(bench("sizes.yaml --device host --set net --verify --peers " + flags), 0) << flags << out << err;
    EXPECT_THAT(out, AllOf(HasSubstr("2 verified"), Not(HasSubstr("error bound")))) << flags;
  }
}

TEST_F(CommandLine, AFusedProductIsTimedBesideThePlainOne) {
  ASSERT_EQ(bench("sizes.yaml --device host --set net --verify --bias --activation gelu --csv t.csv"), 0) << out << err;
  EXPECT_THAT(out, AllOf(HasSubstr("over plain"), HasSubstr("2 verified")));
  EXPECT_THAT(read("t.csv"), HasSubstr(",lacuna_us,plain_us,"));
}

TEST_F(CommandLine, TuningTimesTheCandidatesAndWritesAFileThatLoads) {
  ASSERT_EQ(bench("sizes.yaml --device host --set net --verify --tune t.txt --candidates c.csv"), 0) << out << err;
  EXPECT_THAT(out, HasSubstr("over the selector"));
  const Device host(LACUNA_DEVICE_HOST);
  EXPECT_EQ(lacuna_load_tuning(host.handle(), (folder / "t.txt").c_str()), LACUNA_SUCCESS) << lacuna_last_error();
  EXPECT_THAT(read("c.csv"), AllOf(HasSubstr(",kernel,splits,estimated_us,measured_us,status\nnet_fwd,32,8,64,"),
                                   HasSubstr(",ok\nnet_bwd,17,9,33,")));
}

TEST_F(CommandLine, KernelsCanBeChosenByName) {
  const Device host(LACUNA_DEVICE_HOST);
  int chosen = 0;
  for (const lacuna_kernel& kernel : list_kernels(host.handle())) {
    const std::string name = kernel.name;
    const int status = bench("sizes.yaml --device host --set net_fwd --verify --csv t.csv --kernels " + name);
    chosen += status == 0 ? 1 : 0;
    EXPECT_THAT(read("t.csv"), HasSubstr(status == 0 ? ",ok," + name : "none of the kernels asked for can run it"));
  }
  EXPECT_GT(chosen, 0);
}

TEST_F(CommandLine, ACaseTooLargeIsReportedAndTheSweepGoesOn) {
  write("huge.yaml", "sets: {s: [{M: 4000000000, N: 4000000000, K: 8}, {M: 8, N: 8, K: 8}]}");
  EXPECT_EQ(bench("huge.yaml --device host --csv t.csv"), 1);
  EXPECT_THAT(out, AllOf(HasSubstr("failed: too large"), HasSubstr("1 ran unverified, 0 wrong, 1 could not run")));
  EXPECT_THAT(read("t.csv"), AllOf(HasSubstr(",failed,"), HasSubstr(",ok,")));
}

TEST_F(CommandLine, AFullDiskIsAFailure) {
  EXPECT_EQ(bench("sizes.yaml --device host --set net --csv /dev/full"), 1);
  EXPECT_THAT(err, HasSubstr("cannot write /dev/full"));
}

TEST_F(CommandLine, BadUsageOrABadFileWritesNothing) {
  write("bad.yaml", "sets:\n  s:\n    - {M: 8, N: 8, K: 8}\n    - {M: 8, N: 8, Q: 8}\n");
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"bad.yaml", "bad.yaml:4: unknown key 'Q'"},
           {"missing.yaml", "missing.yaml: No such file"},
           {".", "is a folder"},
           {"", "name a size file"},
           {"sizes.yaml --colour", "--colour"},
           {"sizes.yaml --set bert", "no set's name starts with 'bert'; sizes.yaml has net_fwd, net_bwd, large"},
           {"sizes.yaml --type f17", "--type is 'f17'"},
           {"sizes.yaml --device gpu", "--device is 'gpu'"},
           {"sizes.yaml --device 99", "--device is 99"},
           {"sizes.yaml --max-gflop 0", "--max-gflop must be more than 0"},
           {"sizes.yaml --max-gflop 1e-9", "leaves out every row"},
           {"sizes.yaml --kernels nonesuch", "no kernel's name starts with 'nonesuch'"},
           {"sizes.yaml --candidates c.csv", "--tune"},
           {"sizes.yaml --report nowhere/r.html", "its folder does not exist"},
           {"sizes.yaml --report t.csv", "and so does --csv"},
           {"sizes.yaml --report ./sizes.yaml", "and so does the size file"}}) {
    EXPECT_EQ(bench(arguments + " --csv t.csv"), 2) << arguments;
    EXPECT_THAT(err, HasSubstr(message));
    EXPECT_EQ(out, "") << arguments;
    EXPECT_FALSE(fs::exists(folder / "t.csv")) << arguments;
  }
  EXPECT_EQ(read("sizes.yaml"), two_families);
  EXPECT_EQ(bench("--overheads --device host"), 2);
  EXPECT_THAT(err, HasSubstr("--overheads needs a GPU"));
}

TEST_F(CommandLine, HelpIsNoError) {
  EXPECT_EQ(bench("--help"), 0);
  EXPECT_THAT(out, HasSubstr("--verify"));
}

}  // namespace
}  // namespace lacuna::clients
