#include "bench/runner.hpp"

#include <algorithm>

#include "bench/cases.hpp"
#include "bench/peer_timing.hpp"
#include "bench/tune.hpp"
#include "common/conversion.hpp"
#include "common/names.hpp"

namespace lacuna::clients::bench {
namespace {

class ForcedKernel {
 public:
  ForcedKernel(lacuna_handle handle, const lacuna_kernel* kernel) : handle_(handle) {
    check(lacuna_force_kernel(handle, kernel));
  }
  ForcedKernel(const ForcedKernel&) = delete;
  ForcedKernel& operator=(const ForcedKernel&) = delete;
  ~ForcedKernel() { lacuna_force_kernel(handle_, nullptr); }

 private:
  lacuna_handle handle_;
};

}  // namespace

Row Runner::run(const Case& product) {
  Row row{.product = product};
  try {
    require_room(*device_, product);
    if (product.task != Task::multiply) {
      row.lacuna = run_conversion(product);
      return row;
    }
    {
      Workload workload(*device_, *timer_, product, options_->verify);
      run_lacuna(workload, row.lacuna, options_->times_candidates() ? &row.tuning : nullptr);
      row.lacuna.measured.setup_ms = workload.setup_ms();
      if (!has_epilogue(product)) {
        run_peers(workload, row);
        return row;
      }
    }
    Workload workload(*device_, *timer_, without_epilogue(product), options_->verify);
    Trial plain;
    run_lacuna(workload, plain, nullptr);
    row.plain = plain.measured;
    run_peers(workload, row);
  } catch (const std::exception& error) {
    row.lacuna.measured = {.status = Status::failed, .fault = error.what()};
  }
  return row;
}

Trial Runner::run_conversion(const Case& product) {
  const Conversion conversion(*device_, product);
  const Launch launch = [&](size_t /*copy*/) { conversion.run(); };
  const double us = timer_->microseconds(launch, 1, affordable({}, 1, timer_->warm_up(launch)));
  const std::string fault = options_->verify ? conversion.verify().fault : "";
  return {.kernel = task_name(product.task),
          .measured = {.status = fault.empty() ? Status::ok : Status::wrong,
                       .us = us,
                       .fault = fault,
                       .copies = 1,
                       .cached = stays_cached(device_->info(), footprint_of(product), 1)}};
}

void Runner::run_lacuna(Workload& workload, Trial& trial, std::optional<Tuning>* tuning) {
  lacuna_handle handle = device_->handle();
  // Tuning starts from the cost model's choice, whatever earlier rows have recorded.
  std::vector<lacuna_kernel> candidates;
  if (options_->times_candidates() || !options_->kernel_prefixes.empty()) {
    workload.multiply(0);
    candidates = named(device_->last_candidates(), options_->kernel_prefixes);
    if (candidates.empty()) throw Error(LACUNA_NOT_SUPPORTED, "none of the kernels asked for can run it");
  }
  {
    const ForcedKernel forced(handle, candidates.empty() ? nullptr : candidates.data());
    if (!candidates.empty()) workload.warm_up();
    const lacuna_kernel& kernel = workload.kernel();
    trial = {.kernel = kernel.name, .splits = kernel.splits, .estimated_us = kernel.estimated_us};
    trial.measured = workload.measure();
  }
  if (tuning != nullptr && trial.measured.us) tune_and_record(workload, candidates, *trial.measured.us, *tuning);
}

void Runner::tune_and_record(Workload& workload, const std::vector<lacuna_kernel>& candidates, double favourite_us,
                             std::optional<Tuning>& tuning) {
  lacuna_handle handle = device_->handle();
  tuning = tune(candidates, favourite_us, !options_->candidates_path.empty(),
                [&](const lacuna_kernel& kernel, Repeats repeats) {
                  try {
                    const ForcedKernel forced(handle, &kernel);
                    workload.warm_up();
                    return workload.measure(repeats);
                  } catch (const std::exception& error) {
                    return Measurement{.status = Status::failed, .fault = error.what()};
                  }
                });
  const auto winner = std::ranges::find_if(candidates, [&](const lacuna_kernel& kernel) {
    return kernel.name == tuning->winner.kernel && kernel.splits == tuning->winner.splits;
  });
  if (!options_->tune() || winner == candidates.begin()) return;
  const ForcedKernel forced(handle, &*winner);
  workload.multiply(0);
  check(lacuna_record_tuning(handle));
}

void Runner::run_peers(Workload& workload, Row& row) {
  for (const auto& peer : *peers_) row.peers.push_back(measure_peer(workload, *peer));
}

}  // namespace lacuna::clients::bench
