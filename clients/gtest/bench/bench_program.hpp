// Runs lacuna-bench as a user does, in a folder of its own.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace lacuna::clients {

class BenchProgram : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const { std::ofstream(folder / name) << text; }
  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(folder / name).rdbuf();
    return text.str();
  }

  int bench(const std::string& arguments, const std::string& environment = "", const std::string& output = "out") {
    const std::string command =
        "cd '" + folder.string() + "' && " + environment + " " LACUNA_BENCH " " + arguments + " 2>err >" + output;
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    out = read("out");
    err = read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / ("lacuna-bench-test-" + std::to_string(getpid()));
  std::string out;
  std::string err;
};

}  // namespace lacuna::clients
