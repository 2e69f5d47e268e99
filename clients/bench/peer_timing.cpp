#include "bench/peer_timing.hpp"

#include <algorithm>
#include <cmath>

#include "bench/peer_copies.hpp"
#include "bench/silence.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double coarsest_accumulation = 0.05;  // of the result's norm; sums in bf16 stay within it

void require_suitable(const Peer& peer, const Case& product) {
  if (std::max({product.inc_a, product.inc_b, product.inc_d}) != 1) {
    throw Refusal("it is run only on operands that are contiguous along one axis");
  }
  if (peer.takes_csr() && product.batch > 1) throw Refusal("it is not run on batches");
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

// Empty if it is no faster than the time to beat, which saves checking it.
std::optional<Measurement> measure_algorithm(Workload& workload, PeerCopies& copies, const Launch& launch,
                                             std::optional<double> us_to_beat) {
  const Contender contender = copies.contender(launch);
  Measurement measured = workload.time(contender, {});
  if (us_to_beat && measured.us >= us_to_beat) return std::nullopt;
  measured.fault = workload.check(contender).fault;
  if (measured.fault.empty()) return measured;
  measured.status = Status::wrong;
  return is_only_imprecise(workload, *contender.d) ? measured
                                                   : Measurement{.status = Status::wrong, .fault = measured.fault};
}

Measurement trouble_of(const std::exception& error) {
  return {.status = dynamic_cast<const Refusal*>(&error) != nullptr ? Status::refused : Status::failed,
          .fault = error.what()};
}

// A sparse library prepares each copy by itself, whereas a user has one.
double milliseconds_to_prepare_one(Peer& peer, PeerProduct product) {
  product.copies.resize(1);
  const Stopwatch watch;
  const std::vector<Launch> launches = peer.prepare(product);
  return watch.microseconds() * 1e-3;
}

Measurement best_algorithm(Workload& workload, Peer& peer) {
  PeerCopies copies(workload, peer);
  const Silence silence;
  const Stopwatch watch;
  std::vector<Launch> launches = peer.prepare(copies.product());
  double setup_ms = watch.microseconds() * 1e-3;

  Measurement best{.status = Status::refused, .fault = "it has no algorithm for it"};
  for (const Launch& launch : launches) {
    std::optional<Measurement> measured;
    try {
      measured = measure_algorithm(workload, copies, launch, best.us);
    } catch (const std::exception& error) {
      measured = trouble_of(error);
    }
    if (measured && (measured->us || best.status == Status::refused)) best = *measured;
  }
  if (!best.us) return best;
  launches.clear();
  if (peer.takes_csr() && best.copies > 1) setup_ms = milliseconds_to_prepare_one(peer, copies.product());
  best.setup_ms = setup_ms;
  return best;
}

}  // namespace

Measurement measure_peer(Workload& workload, Peer& peer) {
  try {
    require_suitable(peer, workload.host().product);
    return best_algorithm(workload, peer);
  } catch (const std::exception& error) {
    return trouble_of(error);
  }
}

}  // namespace lacuna::clients::bench
