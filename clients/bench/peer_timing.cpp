#include "bench/peer_timing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "bench/peer_copies.hpp"
#include "bench/silence.hpp"
#include "common/peers/per_expert.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double coarsest_accumulation = 0.05;  // of the result's norm; sums in bf16 stay within it

void require_suitable(const Peer& peer, const Case& product) {
  if (std::max({product.inc_a, product.inc_b, product.inc_d}) != 1) {
    throw Refusal("it is run only on operands that are contiguous along one axis");
  }
  if (peer.takes_csr() && (product.batch > 1 || product.is_grouped())) throw Refusal("it is not run on batches");
  if (product.task == Task::sddmm && (!peer.takes_csr() || product.format != Format::csr)) {
    throw Refusal("only the sparse libraries are run on SDDMM, and only on CSR");
  }
  if (peer.reads() == Format::structured && product.format != Format::structured) throw Refusal("A is not 2:4");
  if (!peer.takes_csr() && !has_dense_a(product)) throw Refusal("A is too large or too sparse to be held dense");
}

// A peer may round more coarsely than our bound allows, and its users accept that. This tells it from a wrong result.
bool is_only_imprecise(Workload& workload, const Output& output) {
  const Matrix theirs = output.download();
  if (!output.check_guards(theirs).ok()) return false;
  const Matrix ours = workload.result();
  double differences = 0;
  double squares = 0;
#pragma omp parallel for reduction(+ : differences, squares)
  for (int64_t line = 0; line < ours.view.batch_count * ours.view.rows; ++line) {
    const int64_t item = line / ours.view.rows;
    const int64_t row = line % ours.view.rows;
    for (int64_t col = 0; col < ours.view.cols; ++col) {
      const Complex value = get(ours.view, item, row, col);
      differences += std::norm(get(theirs.view, item, row, col) - value);
      squares += std::norm(value);
    }
  }
  const double tolerance = coarsest_accumulation + rounding_error(real_type(ours.view.type)).relative;
  return differences <= tolerance * tolerance * squares;
}

Side timed_and_checked(Workload& workload, const Contender& contender) {
  Side side = workload.time(contender, one_round);
  const std::string fault = workload.check(contender).fault;
  if (fault.empty()) return side;
  if (!is_only_imprecise(workload, *contender.d)) side = {};
  side.measured.status = Status::wrong;
  side.measured.fault = fault;
  return side;
}

Measurement trouble_of(const std::exception& error) {
  return {.status = dynamic_cast<const Refusal*>(&error) != nullptr ? Status::refused : Status::failed,
          .fault = error.what()};
}

std::vector<Launch> prepare(Peer& peer, const PeerProduct& product, const HostOperands& host) {
  if (host.product.is_grouped()) return prepare_per_expert(peer, product, host.ends);
  return host.product.task == Task::sddmm ? peer.prepare_sddmm(product) : peer.prepare(product);
}

// A sparse library prepares each copy by itself, whereas a user has one.
double milliseconds_to_prepare_one(Peer& peer, PeerProduct product, const HostOperands& host) {
  product.copies.resize(1);
  const Stopwatch watch;
  const std::vector<Launch> launches = prepare(peer, product, host);
  return watch.microseconds() * 1e-3;
}

// Checking takes longer than timing, so the algorithms are checked from the fastest on, until one passes.
Side best_algorithm(Workload& workload, PeerCopies& copies, const std::vector<Launch>& launches) {
  Measurement trouble{.status = Status::refused, .fault = "it has no algorithm for it"};
  const auto note = [&](const Measurement& measured) {
    if (trouble.status == Status::refused) trouble = measured;
  };
  std::multimap<std::optional<double>, Contender> by_time;
  for (const Launch& launch : launches) {
    try {
      const Contender contender = copies.contender(launch);
      by_time.emplace(launches.size() > 1 ? workload.time(contender, one_round).measured.us : 0, contender);
    } catch (const std::exception& error) {
      note(trouble_of(error));
    }
  }
  for (const auto& [us, contender] : by_time) {
    const Side side = timed_and_checked(workload, contender);
    if (side.recording) return side;
    note(side.measured);
  }
  return {trouble};
}

// The recording needs all of this.
struct Prepared {
  Prepared(Workload& workload, const Peer& peer) : copies(workload, peer) {}

  PeerCopies copies;
  Recording recording;
};

Side prepare_and_measure(Workload& workload, Peer& peer) {
  const auto prepared = std::make_shared<Prepared>(workload, peer);
  const PeerProduct& product = prepared->copies.product();
  const Silence silence;
  const Stopwatch watch;
  const std::vector<Launch> launches = prepare(peer, product, workload.host());
  const double setup_ms = watch.microseconds() * 1e-3;

  Side best = best_algorithm(workload, prepared->copies, launches);
  if (!best.recording) return best;
  best.measured.setup_ms = peer.takes_csr() && product.copies.size() > 1
                               ? milliseconds_to_prepare_one(peer, product, workload.host())
                               : setup_ms;
  prepared->recording = std::exchange(best.recording, [prepared] { return prepared->recording(); });
  return best;
}

}  // namespace

Side measure_peer(Workload& workload, Peer& peer) {
  try {
    require_suitable(peer, workload.host().product);
    return prepare_and_measure(workload, peer);
  } catch (const std::exception& error) {
    return {trouble_of(error)};
  }
}

}  // namespace lacuna::clients::bench
