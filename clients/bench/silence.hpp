#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace lacuna::clients::bench {

// Discards all output while it lives: the peers print a complaint for each row that they refuse.
class Silence {
 public:
  Silence() {
    const int nowhere = open("/dev/null", O_WRONLY);
    redirect(nowhere, nowhere);
    close(nowhere);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() {
    redirect(output_, error_);
    close(output_);
    close(error_);
  }

 private:
  static void redirect(int output, int error) {
    std::fflush(stdout);
    dup2(output, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
  }

  int output_ = dup(STDOUT_FILENO);
  int error_ = dup(STDERR_FILENO);
};

}  // namespace lacuna::clients::bench
