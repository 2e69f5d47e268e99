// A case's operands as one peer takes them, with the copies that its launches rotate over.
#pragma once

#include <optional>

#include "bench/workload.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::bench {

class PeerCopies {
 public:
  // The first copy shares with the workload whatever needs no conversion.
  PeerCopies(Workload& workload, const Peer& peer);
  PeerCopies(const PeerCopies&) = delete;
  PeerCopies& operator=(const PeerCopies&) = delete;

  [[nodiscard]] const PeerProduct& product() const { return product_; }
  // Warms the launch up.
  Contender contender(const Launch& launch);

 private:
  PeerOperands first_copy(const OperandTypes& types, bool needs_dense_a);
  PeerOperands first_copy_of_sddmm();

  Workload* workload_;
  Footprint footprint_{};
  // These are absent where the workload's own serve.
  Matrix a_;
  Matrix b_;
  Matrix c_;  // what D starts from
  std::optional<Output> d_;
  Copies a_copies_;
  Copies b_copies_;
  Copies d_copies_;
  PeerProduct product_;
};

}  // namespace lacuna::clients::bench
