#include "bench/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace lacuna::clients::bench {
namespace {

std::atomic<int> noted_signal = 0;
std::atomic<int64_t> first_ms = 0;

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// The `timeout` command signals a process twice in a row, which is no impatient user.
void note(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const int64_t now_ms = (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
  if (int64_t earlier_ms = 0; first_ms.compare_exchange_strong(earlier_ms, now_ms)) {
    noted_signal = signal;
  } else if (signal != SIGPIPE && now_ms - earlier_ms > 1000) {
    end_by(signal);
  }
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = note;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

void stop_if_interrupted() {
  if (noted_signal != 0) throw Interrupted{};  // NOLINT(bugprone-std-exception-baseclass)
}

void end_if_interrupted() {
  if (noted_signal != 0) end_by(noted_signal);
}

}  // namespace lacuna::clients::bench
