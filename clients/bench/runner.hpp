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
  Trial run_conversion(const Case& product);
  void run_lacuna(Workload& workload, Trial& trial, std::optional<Tuning>* tuning);
  void run_peers(Workload& workload, Row& row);
  void tune_and_record(Workload& workload, const std::vector<lacuna_kernel>& candidates, double favourite_us,
                       std::optional<Tuning>& tuning);

  Device* device_;
  Timer* timer_;
  const Peers* peers_;
  const Options* options_;
};

}  // namespace lacuna::clients::bench
