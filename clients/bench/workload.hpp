// One case on the device, with the copies of its operands that Lacuna's launches rotate over.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "bench/rounds.hpp"
#include "common/copies.hpp"
#include "common/operands.hpp"

namespace lacuna::clients::bench {

// A way to compute the product, Lacuna's or a peer's, that has warmed up.
struct Contender {
  Launch launch;
  double launch_us;         // roughly
  Output* d;                // of the first copy
  const Matrix* initial_d;  // if a launch reads D; null if it may hold poison
  Footprint footprint;
  size_t copies;
};

class Workload {
 public:
  // Warms up. Throws if the library refuses the case.
  Workload(Device& device, Timer& timer, const Case& product, bool verify);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  void multiply(size_t copy) const;
  // Multiplies outside any timing. It must follow each change of the handle's kernel.
  void warm_up();
  // What ran then, and how long that roughly took.
  [[nodiscard]] const lacuna_kernel& kernel() const { return kernel_; }
  [[nodiscard]] double launch_us() const { return launch_us_; }

  // Lacuna, with that kernel.
  Side measure(Repeats repeats);
  // The two steps of any measurement. The verdict is on what the last timing left in D.
  Side time(const Contender& contender, Repeats repeats);
  Verdict check(const Contender& contender);
  // Lacuna's D, computed afresh.
  Matrix result();
  // Of optimising, or else of making 2:4 or a bitmap, with its codes; empty where there is neither.
  [[nodiscard]] std::optional<double> setup_ms() const;
  // Such as "blocked-ell/32"; empty unless A is optimised.
  [[nodiscard]] std::string route() const;

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Timer& timer() const { return *timer_; }
  [[nodiscard]] const HostOperands& host() const { return host_; }
  [[nodiscard]] DeviceOperands& first() { return first_; }
  // Of the pruned A.
  const Csr& csr();

 private:
  void copy_a(size_t wanted);
  void copy_2_4_arrays();

  Device* device_;
  Timer* timer_;
  HostOperands host_;
  DeviceOperands first_;
  Footprint footprint_;
  lacuna_kernel kernel_ = lacuna_empty_kernel();
  double launch_us_ = 0;
  size_t copies_ = 1;
  Copies dense_;  // as in Arguments
  Copies b_;
  Copies c_;
  Copies d_;
  Copies gate_;
  Copies residual_;
  Copies winners_;
  std::vector<Copies> a_memory_;
  std::vector<Buffer> wrapped_arrays_;
  std::vector<Sparse> a_;  // after the first
  std::optional<Expected> expected_;
  std::optional<Csr> csr_;
};

}  // namespace lacuna::clients::bench
