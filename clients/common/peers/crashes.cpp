#include "common/peers/crashes.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "common/operands.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients {
namespace {

void try_peer(int ordinal, const std::string& name) {
  Device device(ordinal);
  if (device.is_host()) return;
  const std::unique_ptr<Peer> peer = make_peer(device, name);
  const OperandTypes types = peer->types_for({LACUNA_F16, LACUNA_F16, LACUNA_F16});
  // Lacuna's own kernels stay out of it, so that only the peer can be to blame.
  const HostOperands host(device, {.m = 64, .n = 64, .k = 64, .a_type = types.a, .b_type = types.b, .d_type = types.d});
  const Matrix a = copy_to_device(device, host.pruned_a);
  const Matrix b = copy_to_device(device, host.b);
  const Output d(device, layout_of_d(host.product));
  const Csr csr = csr_of(host.pruned_a.view);
  const PeerProduct product{.copies = {{a.view, b.view, d.view()}}, .csr = &csr};
  const std::vector<Launch> launches = peer->prepare(product);
  for (const Launch& launch : launches) launch(0);
  device.synchronize();
}

[[noreturn]] void work_as_child(const std::function<void()>& work) {
  const rlimit no_core_dump{};
  setrlimit(RLIMIT_CORE, &no_core_dump);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // a library's last words are no result
  try {
    work();
  } catch (const std::exception&) {
    _exit(0);  // the parent survives an exception, and will report it
  }
  _exit(0);
}

}  // namespace

std::optional<std::string> death_of(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) work_as_child(work);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || status == 0) return std::nullopt;
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "exit status " + std::to_string(WEXITSTATUS(status));
}

Crashes find_crashing_peers(int ordinal) {
  Crashes crashes;
  if (ordinal == LACUNA_DEVICE_HOST) return crashes;
  for (const std::string& name : peer_names(false, true)) {
    if (const auto death = death_of([&] { try_peer(ordinal, name); })) {
      crashes[name] = "a first small product ended its process (" + *death + "), so it is not run";
    }
  }
  return crashes;
}

}  // namespace lacuna::clients
