#pragma once

namespace lacuna::arch {

// AMD's chips have neither of these.
struct LaunchOptions {
  bool is_dependent = false;  // the kernel must then call wait_for_earlier_kernels
  unsigned cluster = 1;       // blocks that run together and reach each other's shared memory
};

}  // namespace lacuna::arch
