// Measures one row after another on one device.
#pragma once

#include "bench/options.hpp"
#include "bench/results.hpp"
#include "bench/timer.hpp"
#include "bench/workload.hpp"

namespace lacuna::clients::bench {

class Runner {
 public:
  // All must outlive it.
  Runner(Device& device, Timer& timer, const Peers& peers, const Options& options)
      : device_(&device), timer_(&timer), peers_(&peers), options_(&options) {}

  // A failure is a status of the row. With --tune, a winner is recorded in the handle. Throws Interrupted.
  Row run(const Case& product);

 private:
  void run_conversion(Row& row);
  void run_product(Row& row);
  // Empty unless the options restrict or time them. The cost model's favourite comes first.
  std::vector<lacuna_kernel> candidates_of(Workload& workload);
  Side measure_lacuna(Workload& workload, const std::vector<lacuna_kernel>& candidates);
  Tuning tune_and_record(Workload& workload, const std::vector<lacuna_kernel>& candidates, double favourite_us);

  Device* device_;
  Timer* timer_;
  const Peers* peers_;
  const Options* options_;
};

}  // namespace lacuna::clients::bench
