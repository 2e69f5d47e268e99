// No output of lacuna-bench destroys an earlier file or an input, and none fails in silence.
#include <gmock/gmock.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <map>

#include "bench_program.hpp"

namespace lacuna::clients {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* earlier = "an earlier result\n";

struct Kind {
  std::string flag;
  std::string name;
  std::string start;  // of its text
};

const std::array<Kind, 5> kinds{{{"--csv", "t.csv", "set,M,"},
                                 {"--candidates", "c.csv", "set,M,"},
                                 {"--tune", "u.txt", "lacuna-tuning"},
                                 {"--report", "r.html", "<!DOCTYPE html>"},
                                 {"--chart", "s.svg", "<svg"}}};

std::string all_outputs() {
  std::string flags = " --device host --peers";
  for (const Kind& kind : kinds) flags += ' ' + kind.flag + ' ' + kind.name;
  return flags;
}

class OutputFiles : public BenchProgram {
 protected:
  void SetUp() override {
    BenchProgram::SetUp();
    write("sizes.yaml", "Tests: [{name: s, function: spmm, M: 1..12, N: 8, K: 8}]");
    // So many that a pipe which is not read holds the sweep up before its end.
    write("long.yaml", "Tests: [{name: s, function: spmm, M: 1..100, N: 1..100, K: 8}]");
  }

  void write_earlier_files() const {
    for (const Kind& kind : kinds) write(kind.name, earlier);
  }
  void expect_earlier_files() const {
    for (const Kind& kind : kinds) EXPECT_EQ(read(kind.name), earlier) << kind.flag;
  }

  // Their texts, by the names of the files that they stand beside.
  [[nodiscard]] std::map<std::string, std::string> drafts() const {
    std::map<std::string, std::string> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const std::string name = entry.path().filename();
      const size_t mark = name.find(".partial-");
      if (mark != std::string::npos) found[name.substr(0, mark) + entry.path().extension().string()] = read(name);
    }
    return found;
  }

  // Sends the signal after four rows, and for SIGPIPE closes the pipe. Returns the signal that ended the sweep.
  int interrupted_sweep(int signal) {
    // A runner may start its tests with these ignored, and the sweep would inherit that.
    for (const int inherited : {SIGINT, SIGPIPE}) std::signal(inherited, SIG_DFL);
    const std::string command =
        "cd '" + folder.string() + "' && echo $$ && exec " LACUNA_BENCH " long.yaml 2>err" + all_outputs();
    std::FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
    std::array<char, 1024> line{};
    const auto next_line = [&] { return std::fgets(line.data(), line.size(), pipe) != nullptr; };
    if (pipe == nullptr || !next_line()) return 0;
    const pid_t sweep = std::stoi(line.data());
    for (int rows = 0; rows < 4 && next_line();) {
      rows += std::string_view(line.data()).find("x8 NN") != std::string_view::npos ? 1 : 0;
    }
    if (signal != SIGPIPE) kill(sweep, signal);
    for (out.clear(); signal != SIGPIPE && next_line();) out += line.data();
    const int status = pclose(pipe);
    err = read("err");
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }
};

TEST_F(OutputFiles, AnInterruptionKeepsBothTheEarlierFilesAndWhatWasMeasured) {
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) {
    TearDown();
    SetUp();
    write_earlier_files();
    ASSERT_EQ(interrupted_sweep(signal), signal) << err;
    expect_earlier_files();
    std::map<std::string, std::string> measured = drafts();
    for (const Kind& kind : kinds) {
      EXPECT_THAT(measured[kind.name], StartsWith(kind.start));
      EXPECT_THAT(err, HasSubstr("the earlier " + kind.name + " is kept, and what was measured now is in "));
    }
    EXPECT_THAT(measured["t.csv"], HasSubstr("\ns,1,4,8,"));
    EXPECT_THAT(measured["r.html"], AllOf(HasSubstr("1x4x8 NN"), HasSubstr("ended early"), EndsWith("</html>\n")));
  }
}

TEST_F(OutputFiles, AnInterruptionLeavesItsRowsUnderTheNamesThatWereFree) {
  ASSERT_EQ(interrupted_sweep(SIGINT), SIGINT) << err;
  EXPECT_THAT(out, HasSubstr("The sweep ended early"));
  for (const Kind& kind : kinds) EXPECT_THAT(read(kind.name), StartsWith(kind.start));
  EXPECT_TRUE(drafts().empty());
}

TEST_F(OutputFiles, AKilledSweepKeepsTheEarlierFilesAndItsRows) {
  write("r.html", earlier);
  write("u.txt", earlier);
  ASSERT_EQ(interrupted_sweep(SIGKILL), SIGKILL);
  EXPECT_THAT(read("t.csv"), AllOf(HasSubstr("\ns,1,1,8,"), HasSubstr("\ns,1,4,8,"), EndsWith("\n")));
  EXPECT_EQ(read("r.html"), earlier);
  EXPECT_EQ(read("u.txt"), earlier);
  EXPECT_THAT(drafts()["u.txt"], StartsWith("lacuna-tuning"));
}

TEST_F(OutputFiles, AFullDiskKeepsTheEarlierFile) {
  write_earlier_files();
  fs::create_hard_link(folder / "r.html", folder / "linked.html");
  for (const std::string output : {"--csv t.csv", "--candidates c.csv", "--report r.html", "--chart s.svg"}) {
    EXPECT_EQ(bench("sizes.yaml --device host --peers " + output, "ulimit -f 2 &&", "/dev/null"), 1) << output;
    EXPECT_THAT(err, HasSubstr("cannot write " + output.substr(output.find(' ') + 1)));
  }
  EXPECT_EQ(bench("sizes.yaml --device host --tune u.txt", "ulimit -f 0 &&", "/dev/null"), 1);
  expect_earlier_files();
  EXPECT_THAT(drafts()["t.csv"], EndsWith("\n"));

  EXPECT_EQ(bench("sizes.yaml --device host --csv /dev/full"), 1);
  EXPECT_THAT(err, HasSubstr("cannot write /dev/full"));
}

TEST_F(OutputFiles, ASweepThatFailsKeepsTheEarlierFiles) {
  write_earlier_files();
  write("huge.yaml", "sets: {huge: [{M: 4000000000, N: 4000000000, K: 8}], s: [{M: 8, N: 8, K: 8}]}");
  EXPECT_EQ(bench("huge.yaml --set huge" + all_outputs()), 1);
  expect_earlier_files();
  EXPECT_EQ(bench("huge.yaml" + all_outputs()), 1);
  EXPECT_EQ(read("u.txt"), earlier);
  EXPECT_THAT(read("t.csv"), AllOf(HasSubstr(",failed,"), HasSubstr(",ok,")));
}

TEST_F(OutputFiles, AReplacedFileKeepsItsModeAndItsLinks) {
  constexpr fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  for (const bool hard : {false, true}) {
    for (const Kind& kind : kinds) {
      write("real-" + kind.name, std::string(100000, 'x'));
      fs::permissions(folder / ("real-" + kind.name), mode);
      fs::remove(folder / kind.name);
      hard ? fs::create_hard_link(folder / ("real-" + kind.name), folder / kind.name)
           : fs::create_symlink("real-" + kind.name, folder / kind.name);
    }
    ASSERT_EQ(bench("sizes.yaml" + all_outputs()), 0) << err;
    for (const Kind& kind : kinds) {
      EXPECT_THAT(read("real-" + kind.name), AllOf(StartsWith(kind.start), EndsWith("\n")));
      EXPECT_TRUE(fs::equivalent(folder / kind.name, folder / ("real-" + kind.name))) << kind.flag;
      EXPECT_EQ(fs::status(folder / kind.name).permissions(), mode) << kind.flag;
    }
    EXPECT_TRUE(drafts().empty());
  }
}

TEST_F(OutputFiles, ALinkToAMissingFileIsFollowed) {
  fs::create_symlink("later.csv", folder / "t.csv");
  EXPECT_EQ(bench("sizes.yaml --device host --csv t.csv --report later.csv"), 2);
  ASSERT_EQ(bench("sizes.yaml --device host --csv t.csv"), 0) << err;
  EXPECT_THAT(read("later.csv"), StartsWith("set,M,"));
}

TEST_F(OutputFiles, StandardOutputAndPipesTakeAnyOutputOnce) {
  for (const Kind& kind : kinds) {
    for (const std::string pipe : {"", " | cat"}) {
      ASSERT_EQ(bench("sizes.yaml --device host --peers " + kind.flag + " /dev/stdout" + pipe), 0) << err;
      EXPECT_THAT(out, AllOf(StartsWith("Lacuna "), HasSubstr(kind.start), HasSubstr("12 rows: 12 verified")));
      if (kind.flag != "--report") {
        EXPECT_EQ(out.find(kind.start), out.rfind(kind.start)) << kind.flag;
      }
    }
  }
}

TEST_F(OutputFiles, AnOutputThatNamesAnInputIsRefused) {
  write("top.yaml", "include: sizes.yaml\n");
  fs::create_hard_link(folder / "sizes.yaml", folder / "hard.yaml");
  fs::create_symlink("sizes.yaml", folder / "soft.yaml");
  fs::create_directory(folder / "nets");
  write("nets/a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n");
  write("nets/bad.mtx", "no matrix\n");
  ASSERT_EQ(bench("sizes.yaml --device host --tune tuning.txt"), 0) << err;
  for (const auto& [input, output] : {std::pair<std::string, std::string>{"sizes.yaml", "hard.yaml"},
                                      {"sizes.yaml", "soft.yaml"},
                                      {"top.yaml", "sizes.yaml"},
                                      {"--matrix nets/a.mtx", "nets/a.mtx"},
                                      {"--matrix nets", "nets/a.mtx"},
                                      {"--matrix nets", "nets/bad.mtx"},
                                      {"sizes.yaml", "./tuning.txt"}}) {
    const std::string before = read(output);
    for (const Kind& kind : kinds) {
      std::string arguments = input;
      arguments.append(" --device host --peers ").append(kind.flag).append(" ").append(output);
      EXPECT_EQ(bench(arguments, "LACUNA_TUNING_FILE=tuning.txt"), 2) << arguments;
      EXPECT_THAT(err, HasSubstr(kind.flag + " names '" + output + "', and so does "));
    }
    EXPECT_EQ(read(output), before);
  }
}

TEST_F(OutputFiles, AFailedWriteToStandardOutputIsAFailure) {
  write("t.csv", earlier);
  for (const std::string arguments : {"sizes.yaml --list", "long.yaml --list", "sizes.yaml --device host --csv t.csv",
                                      "--device-info --device host", "--help", "--version"}) {
    EXPECT_EQ(bench(arguments, "", "/dev/full"), 1) << arguments;
    EXPECT_THAT(err, HasSubstr("cannot write to standard output: No space left")) << arguments;
  }
  EXPECT_EQ(read("t.csv"), earlier);
}

}  // namespace
}  // namespace lacuna::clients
