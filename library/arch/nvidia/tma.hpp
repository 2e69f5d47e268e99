// Hopper's tensor copy engine (TMA), and the barriers in shared memory that it signals.
#pragma once

#include <cuda.h>

#include "arch/device.hpp"

namespace lacuna::arch {

using TensorMap = CUtensorMap;

// A batch of matrices as lines of elements. Strides count bytes, and are multiples of 16.
struct Tensor {
  const void* data;
  int element_bytes;
  int64_t line_length;
  int64_t lines;
  int64_t items;
  int64_t line_stride;
  int64_t item_stride;
};

// For boxes of so many lines and bytes, which lie in shared memory as in a SharedTile of tile_line_bytes, or else
// packed if that is 0. What is outside the tensor is not written, and reads as zero, though more slowly than data.
TensorMap tensor_map(const Tensor& tensor, int box_lines, int box_line_bytes, int tile_line_bytes);

struct BoxOrigin {
  int element;
  int line;
  int item;
};

LACUNA_DEVICE void prefetch(const TensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory"); }

// Completes a phase once it has all its arrivals and all the bytes that it was told to expect.
struct Barrier {
  uint32_t address;

  LACUNA_DEVICE void initialise(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals) : "memory");
  }

  LACUNA_DEVICE void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes) : "memory");
  }

  // The address may be in another block of the cluster. A predicate costs the main loop less than a branch.
  LACUNA_DEVICE void arrive_if(bool condition) const {
    asm volatile(
        "{\n.reg .pred p;\nsetp.ne.b32 p, %1, 0;\n@p mbarrier.arrive.shared::cluster.b64 _, [%0];\n}" ::"r"(address),
        "r"(int{condition})
        : "memory");
  }

  // Until the phase of this parity is complete. A new barrier counts as having completed parity 1.
  LACUNA_DEVICE void wait(uint32_t parity) const {
    asm volatile(
        "{\n.reg .pred done;\nAGAIN:\nmbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra AGAIN;\n}" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

// From an address in this block's shared memory to the same in that block of the cluster.
LACUNA_DEVICE uint32_t distance_to_block(uint32_t address, uint32_t block) {
  uint32_t there;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(there) : "r"(address), "r"(block));
  return there - address;
}

LACUNA_DEVICE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

// The halves of a barrier among the threads of a cluster that have not ended.
LACUNA_DEVICE void arrive_in_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
LACUNA_DEVICE void wait_for_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Into the shared memory of a block of the cluster, where it counts towards a barrier's bytes.
LACUNA_DEVICE void send_chunk(uint32_t to, const Chunk& chunk, Barrier done) {
  const uint32_t (&w)[4] = chunk.word;
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(to),
      "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "r"(done.address)
      : "memory");
}

// True in one lane of a converged wave. After this the compiler knows that a single lane runs on.
LACUNA_DEVICE bool elect_one() {
  uint32_t elected;
  asm volatile("{\n.reg .pred p;\nelect.sync _|p, 0xffffffff;\nselp.b32 %0, 1, 0, p;\n}" : "=r"(elected));
  return elected != 0;
}

LACUNA_DEVICE void load_box(uint32_t to, const TensorMap& map, BoxOrigin origin, Barrier done) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];" ::
          "r"(to),
      "l"(&map), "r"(origin.element), "r"(origin.line), "r"(origin.item), "r"(done.address)
      : "memory");
}

// Into both blocks of a cluster of two.
LACUNA_DEVICE void multicast_box(uint32_t to, const TensorMap& map, BoxOrigin origin, Barrier done) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
      "l"(&map), "r"(origin.element), "r"(origin.line), "r"(origin.item), "r"(done.address), "h"(uint16_t{3})
      : "memory");
}

// Every thread that wrote the box calls this before the barrier that precedes store_box.
LACUNA_DEVICE void publish_to_copy_engine() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

LACUNA_DEVICE void store_box(const TensorMap& map, BoxOrigin origin, uint32_t from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\ncp.async.bulk.commit_group;" ::
          "l"(&map),
      "r"(origin.element), "r"(origin.line), "r"(origin.item), "r"(from)
      : "memory");
}

// Until this thread's stores have read their boxes.
LACUNA_DEVICE void wait_for_box_stores() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }

}  // namespace lacuna::arch
