// The other libraries' sparse products, as a second reference.
#include <algorithm>

#include "../harness.hpp"
#include "common/peers/sparse_copies.hpp"

namespace lacuna::clients {
namespace {

// Small integers make every sum exact, so two right results are equal.
std::vector<Case> exact_cases(const Peer& peer) {
  std::vector<Case> cases;
  for (const lacuna_type type :
       {LACUNA_F32, LACUNA_F16, LACUNA_BF16, LACUNA_I8, LACUNA_F64, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    const OperandTypes types = peer.types_for({type, type, default_output_type(type)});
    if (types.a != type) continue;
    for (int bits = 0; bits < 16; bits += unless_small(1, 5)) {
      cases.push_back({.m = unless_small(96, 32),
                       .n = (bits & 1) != 0 ? 1 : 40,
                       .k = unless_small(128, 64),
                       .trans_b = (bits & 2) != 0,
                       .conjugate_b = (bits & 2) != 0 && type == LACUNA_COMPLEX_F64,
                       .order = (bits & 4) != 0 ? Order::col_major : Order::row_major,
                       .a_type = type,
                       .b_type = type,
                       .d_type = types.d,
                       .format = (bits & 8) != 0 ? Format::blocked_ell : Format::csr,
                       .sparsity = 0.75,
                       .block = 16,
                       .data = Data::small_integers});
    }
  }
  return cases;
}

PeerProduct product_of(const DeviceOperands& operands, const Csr& csr, size_t copies = 1) {
  return {.copies = std::vector<PeerOperands>(copies, {operands.pruned_a.view, operands.b.view, operands.d.view()}),
          .format = operands.product.format,
          .block = operands.product.block,
          .csr = &csr};
}

class SparsePeers : public DeviceTest {
 protected:
  void compare_with(const std::string& name) {
    if (std::ranges::count(peer_names(device.is_host(), true), name) == 0) {
      GTEST_SKIP() << "this build has no " << name << " for " << device.description();
    }
    const std::unique_ptr<Peer> peer = make_peer(device, name);
    int compared = 0;
    for (const Case& product : exact_cases(*peer)) compared += compare(*peer, product);
    EXPECT_GT(compared, 0);
    if (name == "eigen") return;
    for (const Order order : {Order::row_major, Order::col_major}) compare_sddmm(*peer, order);
  }

 private:
  void compare_sddmm(Peer& peer, Order order) {
    Case product{.task = Task::sddmm, .m = 32, .n = 24, .k = 48, .order = order, .format = Format::csr};
    product.a_type = product.b_type = product.d_type = LACUNA_F32;
    product.data = Data::small_integers;
    const HostOperands host(device, product);
    const DeviceOperands operands(device, host);
    check(operands.multiply());
    const lacuna_dense& values = operands.d.view();
    const Values ours = download(values);
    const Csr csr = csr_of(host.pruned_a.view);
    PeerProduct theirs = product_of(operands, csr);
    theirs.copies = {{operands.left.view, lacuna_transposed(operands.b.view), values}};
    for (const Launch& launch : peer.prepare_sddmm(theirs)) {
      device.fill(static_cast<std::byte*>(values.data), std::byte{0}, span_bytes(values));
      launch(0);
      EXPECT_TRUE(download(values) == ours) << describe(product);
    }
  }

  // Returns the number of algorithms that ran.
  int compare(Peer& peer, const Case& product) {
    SCOPED_TRACE(describe(product));
    const HostOperands host(device, product);
    DeviceOperands operands(device, host);
    check(operands.multiply());
    const Values ours = download(operands.d);
    const Csr csr = csr_of(host.pruned_a.view);
    const PeerProduct theirs = product_of(operands, csr);
    int compared = 0;
    try {
      for (const Launch& launch : peer.prepare(theirs)) {
        operands.d.poison();
        launch(0);
        EXPECT_TRUE(download(operands.d) == ours) << "in algorithm " << compared;
        ++compared;
      }
    } catch (const Refusal& refusal) {
      const bool is_plainest = product.a_type == LACUNA_F32 && !product.trans_b;
      EXPECT_FALSE(is_plainest) << "it refuses: " << refusal.what();
    }
    return compared;
  }
};

TEST_P(SparsePeers, EachAlgorithmOfRocsparseAgrees) { compare_with("rocsparse"); }
TEST_P(SparsePeers, EachAlgorithmOfCusparseAgrees) { compare_with("cusparse"); }
TEST_P(SparsePeers, EachAlgorithmOfEigenAgrees) { compare_with("eigen"); }

LACUNA_TEST_ON_EACH_DEVICE(SparsePeers);

// Lacuna reads each of the peers' layouts too, so no GPU is needed to check them.
class PeersArrays : public testing::Test {
 protected:
  void expect_a(lacuna_status made, const lacuna_sparse& sparse) {
    ASSERT_TRUE(succeeds(made));
    operands.a = Sparse(sparse);
    operands.d.poison();
    check(operands.multiply());
    EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
  }

  static lacuna_blocked_ell ell_of(const peers::SparseCopies& blocks, size_t copy) {
    lacuna_blocked_ell ell = lacuna_blocked_ell_shape(LACUNA_F16, 24, 40, 4, blocks.entries() / 24 / 4);
    ell.indices = blocks.indices(copy);
    ell.values = blocks.values(copy);
    return ell;
  }

  Device device{LACUNA_DEVICE_HOST};
  HostOperands host{device, {.m = 24, .n = 5, .k = 40, .format = Format::csr, .sparsity = 0.95, .block = 4}};
  DeviceOperands operands{device, host};
  Csr csr = csr_of(host.pruned_a.view);
  PeerProduct product = product_of(operands, csr, 7);
  lacuna_sparse sparse = nullptr;
};

TEST_F(PeersArrays, EveryCopyOfCsrAndBlockedEllHoldsA) {
  const auto rows = peers::SparseCopies::csr(device, product);
  const auto blocks = peers::SparseCopies::blocked_ell(device, product);
  for (size_t copy = 0; copy < product.copies.size(); ++copy) {
    lacuna_csr arrays = lacuna_csr_shape(LACUNA_F16, 24, 40, rows->entries());
    arrays.offsets = rows->offsets(copy);
    arrays.indices = rows->indices(copy);
    arrays.values = rows->values(copy);
    expect_a(lacuna_sparse_wrap_csr(device.handle(), &arrays, &sparse), sparse);
    const lacuna_blocked_ell ell = ell_of(*blocks, copy);
    expect_a(lacuna_sparse_wrap_blocked_ell(device.handle(), &ell, &sparse), sparse);
  }
}

TEST_F(PeersArrays, BsrAndSlotMajorEllHoldAInEitherOrder) {
  for (const Order order : {Order::row_major, Order::col_major}) {
    const auto block_order = order == Order::row_major ? LACUNA_BLOCK_ROW_MAJOR : LACUNA_BLOCK_COL_MAJOR;
    const auto slots = peers::SparseCopies::slot_major_ell(device, product, order);
    const lacuna_blocked_ell ell = ell_of(*slots, 6);
    expect_a(lacuna_sparse_from_slot_major_ell(device.handle(), &ell, block_order, &sparse), sparse);

    const auto blocks = peers::SparseCopies::bsr(device, product, order);
    lacuna_bsr bsr = lacuna_bsr_shape(LACUNA_F16, 24, 40, 4, blocks->entries() / 4 / 4);
    bsr.block_order = block_order;
    bsr.offsets = blocks->offsets(6);
    bsr.indices = blocks->indices(6);
    bsr.values = blocks->values(6);
    expect_a(lacuna_sparse_from_bsr(device.handle(), &bsr, LACUNA_FORMAT_CSR, &sparse), sparse);
  }
}

TEST_F(PeersArrays, BlocksThatDoNotTileAGiveNone) {
  product.block = 5;
  EXPECT_FALSE(peers::SparseCopies::blocked_ell(device, product));
  EXPECT_FALSE(peers::SparseCopies::slot_major_ell(device, product, Order::row_major));
  EXPECT_FALSE(peers::SparseCopies::bsr(device, product, Order::row_major));
}

}  // namespace
}  // namespace lacuna::clients
