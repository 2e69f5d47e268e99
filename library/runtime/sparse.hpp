#pragma once

#include <lacuna/lacuna.h>

#include <atomic>
#include <memory>

#include "api/views.hpp"
#include "formats/matrix.hpp"
#include "runtime/device.hpp"
#include "runtime/memory.hpp"

// Only optimising and updating change it once it is made, so that many threads may read it.
struct lacuna_sparse_s {
  explicit lacuna_sparse_s(const lacuna::Device& home) : device(home.info().device), storage(home.memory()) {}

  [[nodiscard]] lacuna_format format() const;
  // Into the FP8 encoding that the device multiplies.
  [[nodiscard]] bool is_recoded() const { return format() == LACUNA_FORMAT_2_4 && arrays_2_4.type != matrix.type; }
  // What products read.
  [[nodiscard]] const lacuna::Matrix& routed() const { return repacked ? repacked->matrix : matrix; }
  [[nodiscard]] int64_t repacked_bytes() const { return repacked ? repacked->storage.bytes() : 0; }
  // The power of two that the routed values stand for. A copy of recoded arrays is in the caller's encoding.
  [[nodiscard]] int exponent() const { return repacked && is_recoded() ? 0 : arrays_2_4.exponent; }
  // The copy multiplies zeros that are not stored, or has added up repeats. Both show if B has an infinity or a NaN.
  [[nodiscard]] bool copy_needs_finite_b() const {
    return repacked && (!route.stored_entries_only || route.has_repeats);
  }

  int device;
  lacuna::Matrix matrix;  // its type is as the caller gave it; 2:4 arrays may hold another encoding
  lacuna_2_4 arrays_2_4 = lacuna_empty_2_4();
  lacuna::Storage storage;
  std::atomic<bool> is_exposed = false;  // the caller has its arrays, wrapped or handed out, and so may write them
  int64_t permuted_span = 0;  // after a transpose or an import, the length of the values that its permutation indexes
  std::unique_ptr<lacuna_sparse_s> repacked;  // a copy for another route, which may be dense
  struct {
    bool stored_entries_only = true;
    bool has_repeats = false;
    double estimated_us = 0;
  } route;
};

namespace lacuna {

using Owned = std::unique_ptr<lacuna_sparse_s>;

lacuna_sparse_s& sparse_on(const Device& device, lacuna_sparse sparse, const char* name);
void require_format(const lacuna_sparse_s& sparse, lacuna_format format);

// Its arrays hold garbage.
Owned allocate_2_4(const Device& device, lacuna_type type, const Dimensions& extents);
Owned compress_2_4(Device& device, const Operand& dense, lacuna_prune prune);

}  // namespace lacuna
