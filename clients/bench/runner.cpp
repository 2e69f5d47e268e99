#include "bench/runner.hpp"

#include <algorithm>
#include <deque>

#include "bench/cases.hpp"
#include "bench/own_dense.hpp"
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
    product.is_product() ? run_product(row) : run_conversion(row);
  } catch (const std::exception& error) {
    row.lacuna.measured = {.status = Status::failed, .fault = error.what()};
  }
  return row;
}

void Runner::run_conversion(Row& row) {
  const Conversion conversion(*device_, row.product);
  const Launch launch = [&](size_t /*copy*/) { conversion.run(); };
  Side side{.measured = {.copies = 1, .cached = stays_cached(device_->info(), footprint_of(row.product), 1)},
            .launch_us = timer_->warm_up(launch)};
  side.recording = timer_->record(launch, 1, affordable(one_round, 1, side.launch_us));
  side.measured.us = side.recording();
  side.measured.fault = options_->verify ? conversion.verify().fault : "";
  side.measured.status = side.measured.fault.empty() ? Status::ok : Status::wrong;
  take_turns({&side});
  row.lacuna = {.kernel = task_name(row.product.task), .measured = side.measured};
}

void Runner::run_product(Row& row) {
  Workload workload(*device_, *timer_, row.product, options_->verify);
  const std::vector<lacuna_kernel> candidates = candidates_of(workload);
  Side lacuna = measure_lacuna(workload, candidates);
  const lacuna_kernel& kernel = workload.kernel();
  row.lacuna = {.kernel = kernel.name, .splits = kernel.splits, .estimated_us = kernel.estimated_us};
  row.route = workload.route();

  std::optional<Workload> unfused;
  if (has_epilogue(row.product)) unfused.emplace(*device_, *timer_, without_epilogue(row.product), options_->verify);
  Workload& for_peers = unfused ? *unfused : workload;
  Side plain = unfused ? measure_lacuna(*unfused, candidates_of(*unfused)) : Side{};
  OwnDense own_dense(*device_);
  Side dense = is_sparse_product(row.product) ? measure_peer(for_peers, own_dense) : Side{};
  std::deque<Side> peers;
  std::vector<Side*> sides{&lacuna, &plain, &dense};
  for (const auto& peer : *peers_) sides.push_back(&peers.emplace_back(measure_peer(for_peers, *peer)));
  take_turns(sides);

  row.lacuna.measured = lacuna.measured;
  if (unfused) row.plain = plain.measured;
  if (is_sparse_product(row.product)) row.dense = dense.measured;
  for (const Side& peer : peers) row.peers.push_back(peer.measured);
  if (options_->times_candidates()) row.tuning = tune_and_record(workload, candidates, lacuna.measured.us.value_or(1));
  row.lacuna.measured.setup_ms = workload.setup_ms();
}

// Tuning starts from the cost model's choice, whatever earlier rows have recorded.
std::vector<lacuna_kernel> Runner::candidates_of(Workload& workload) {
  if (!options_->times_candidates() && options_->kernel_prefixes.empty()) return {};
  workload.multiply(0);
  std::vector<lacuna_kernel> candidates = named(device_->last_candidates(), options_->kernel_prefixes);
  if (candidates.empty()) throw Error(LACUNA_NOT_SUPPORTED, "none of the kernels asked for can run it");
  return candidates;
}

Side Runner::measure_lacuna(Workload& workload, const std::vector<lacuna_kernel>& candidates) {
  if (candidates.empty()) return workload.measure(one_round);
  const ForcedKernel forced(device_->handle(), candidates.data());
  workload.warm_up();
  Side side = workload.measure(one_round);
  // On the host, a recording calls the library again.
  side.recording = [handle = device_->handle(), kernel = candidates.front(), recording = side.recording] {
    const ForcedKernel again(handle, &kernel);
    return recording();
  };
  return side;
}

Tuning Runner::tune_and_record(Workload& workload, const std::vector<lacuna_kernel>& candidates, double favourite_us) {
  lacuna_handle handle = device_->handle();
  const auto measure = [&](const lacuna_kernel& kernel, Repeats repeats) {
    try {
      const ForcedKernel forced(handle, &kernel);
      workload.warm_up();
      return workload.measure(repeats).measured;
    } catch (const std::exception& error) {
      return Measurement{.status = Status::failed, .fault = error.what()};
    }
  };
  Tuning tuning = tune(candidates, favourite_us, !options_->candidates_path.empty(), measure);
  const auto winner = std::ranges::find_if(candidates, [&](const lacuna_kernel& kernel) {
    return kernel.name == tuning.winner.kernel && kernel.splits == tuning.winner.splits;
  });
  if (!options_->tune() || winner == candidates.begin()) return tuning;
  const ForcedKernel forced(handle, &*winner);
  workload.multiply(0);
  check(lacuna_record_tuning(handle));
  return tuning;
}

}  // namespace lacuna::clients::bench
