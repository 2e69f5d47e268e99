// Other libraries that compute the same product, for comparison.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/csr.hpp"
#include "common/device.hpp"
#include "common/numbers.hpp"

namespace lacuna::clients {

// The peer does not offer this product. Any other exception from a peer is a failure.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Views on the device, each contiguous along one axis. A is dense, and pruned already. A peer that makes its own form
// of A gets the same view of it in every copy.
struct PeerOperands {
  lacuna_dense a;
  lacuna_dense b;
  lacuna_dense d;
};

struct OperandTypes {
  lacuna_type a;
  lacuna_type b;
  lacuna_type d;

  bool operator==(const OperandTypes&) const = default;
};

inline constexpr OperandTypes all_f32{LACUNA_F32, LACUNA_F32, LACUNA_F32};

// D = alpha * A * B + beta * D, on any of several copies that differ only in their addresses.
struct PeerProduct {
  std::vector<PeerOperands> copies;
  Complex alpha = 1;
  Complex beta = 0;
  Format format = Format::structured;
  int64_t block = 0;         // of blocked-ELL
  const Csr* csr = nullptr;  // A, for a peer that takes it so; its view then has no data
};

// Starts the product of one copy on the stream of the device's handle. It can be captured in a graph.
using Launch = std::function<void(size_t copy)>;

class Peer {
 public:
  Peer() = default;
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  virtual ~Peer() = default;

  // As in the CSV column NAME_us.
  [[nodiscard]] virtual std::string name() const = 0;
  // The types in which it must be handed a product of these. They hold the inputs' values exactly.
  [[nodiscard]] virtual OperandTypes types_for(const OperandTypes& asked) const { return asked; }
  // The form in which its launches read A. Format::csr stands for any that is made from PeerProduct::csr.
  [[nodiscard]] virtual Format reads() const { return Format::dense; }
  [[nodiscard]] bool takes_csr() const { return reads() == Format::csr; }
  // Does the one-time work, which may overwrite D, and gives a launch for each algorithm worth timing. They own that
  // work's results, and must outlive neither the peer nor the product.
  virtual std::vector<Launch> prepare(const PeerProduct& product) = 0;
  // The same for SDDMM at the pattern of PeerProduct::csr. A and B are the dense factors, and D is the row of values.
  virtual std::vector<Launch> prepare_sddmm(const PeerProduct& /*product*/) { throw Refusal("it has no SDDMM"); }
};

using Peers = std::vector<std::unique_ptr<Peer>>;

// Those of this build for the host or for a GPU. The general sparse ones join only where asked for, unless the GPU may
// have no other.
std::vector<std::string> peer_names(bool on_host, bool with_general_sparse);

// It makes a GPU the current one, whose handle must have its stream already. A peer whose library does not start fails
// every product with the reason.
std::unique_ptr<Peer> make_peer(Device& device, const std::string& name);
std::unique_ptr<Peer> make_broken_peer(const std::string& name, const std::string& reason);

}  // namespace lacuna::clients
