#pragma once

namespace lacuna::arch {

// Hopper's alone.
struct LaunchOptions {
  // The kernel's blocks may be set up while the stream's previous kernel still runs: see wait_for_earlier_kernels.
  bool may_start_early = false;
  unsigned cluster = 1;  // blocks that run together and reach each other's shared memory
};

}  // namespace lacuna::arch
