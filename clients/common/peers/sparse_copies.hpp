// A in the arrays that the vendors' sparse libraries take: encoded and uploaded once, then copied on the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "common/copies.hpp"
#include "common/peers/peer.hpp"

namespace lacuna::clients::peers {

// Offsets and indices have 32 bits and start at 0. There are as many copies as the product has.
class SparseCopies {
 public:
  static std::shared_ptr<const SparseCopies> csr(Device& device, const PeerProduct& product);
  // These are null unless the blocks tile A, and one holds something. The first is the layout of cuSPARSE, of rocSPARSE
  // from 5.0 on, and of Lacuna. docs/from-rocsparse.md sets the second beside it.
  static std::shared_ptr<const SparseCopies> blocked_ell(Device& device, const PeerProduct& product);
  static std::shared_ptr<const SparseCopies> slot_major_ell(Device& device, const PeerProduct& product, Order in_block);
  static std::shared_ptr<const SparseCopies> bsr(Device& device, const PeerProduct& product, Order in_block);

  // The values stored.
  [[nodiscard]] int64_t entries() const { return entries_; }
  [[nodiscard]] void* values(size_t copy) const { return arrays_[0].at(copy); }
  [[nodiscard]] void* indices(size_t copy) const { return arrays_[1].at(copy); }
  [[nodiscard]] void* offsets(size_t copy) const { return arrays_.at(2).at(copy); }  // of CSR and BSR

 private:
  void add(Device& device, Buffer first, int64_t bytes, size_t copies);
  static std::shared_ptr<SparseCopies> of_blocks(Device& device, const PeerProduct& product,
                                                 const std::vector<std::byte>& values,
                                                 const std::vector<int32_t>& indices);

  int64_t entries_ = 0;
  std::vector<Buffer> firsts_;
  std::vector<Copies> arrays_;
};

}  // namespace lacuna::clients::peers
