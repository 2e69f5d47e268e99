// A tool's progress on standard error. A reader that has gone away is no reason to stop, so failures are ignored.
#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <string_view>

#include "common/text.hpp"

namespace lacuna::clients {

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { hide(); }

  // On a terminal only. The text replaces the one before, and is cut to fit 80 columns: a line that wraps cannot be
  // erased.
  void show(std::string_view text) const {
    if (on_terminal_) put(fmt::format("\r{:.78}\x1b[K", printable(text)));
  }
  void hide() const { show(""); }
  // Anywhere else. The line stays, so a tool logs few of them.
  void log(std::string_view text) const {
    if (!on_terminal_) put(printable(text) + '\n');
  }

 private:
  static void put(const std::string& text) { std::fputs(text.c_str(), stderr); }

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
};

}  // namespace lacuna::clients
