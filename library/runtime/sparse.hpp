// A sparse object, its storage, and the steps that make or change one.
#pragma once

#include <lacuna/lacuna.h>

#include <atomic>
#include <memory>

#include "runtime/device.hpp"
#include "runtime/parcels.hpp"

// Only optimising and updating change it once it is made, so that many threads may read it.
struct lacuna_sparse_s {
  lacuna_sparse_s(const lacuna::Device& home, const lacuna::Matrix& described)
      : device(home.info().device), matrix(described), storage(home.memory()) {}

  [[nodiscard]] const lacuna::Format& format() const { return lacuna::format_of(route_of(matrix)); }
  // Whether the values were changed into the FP8 encoding that the device multiplies.
  [[nodiscard]] bool is_recoded() const {
    return std::holds_alternative<lacuna::Structured>(matrix.arrays) && arrays_2_4.type != matrix.type;
  }
  [[nodiscard]] bool is_compact() const { return std::holds_alternative<lacuna::Compact>(matrix.arrays); }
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
  lacuna::OwnedParcels parcels;               // of the routed matrix
  struct {
    bool stored_entries_only = true;
    bool has_repeats = false;
    double estimated_us = 0;
  } route;
};

namespace lacuna {

using Owned = std::unique_ptr<lacuna_sparse_s>;

// Waits for the first bad offset, index or position. The other two refuse it with a message that says where it is.
std::optional<Fault> first_fault(Device& device, const Matrix& matrix);
[[noreturn]] void refuse_fault(const Matrix& matrix, const Fault& fault);
void require_valid(Device& device, const Matrix& matrix);

// Each makes an object from a valid matrix. COO and CSC go to sort_by_row, and every other layout to convert.
Owned compress(Device& device, const Operand& dense, lacuna_prune prune);
Owned convert(Device& device, const Matrix& from, lacuna_format format, const Selection& selection,
              const IndexForm& form = {});
Owned sort_by_row(Device& device, const Matrix& from, int64_t* permutation);
Owned to_bitmap(Device& device, const Matrix& from, const Selection& selection, lacuna_index_type offset_type);
// The weights of a bitmap as CSR, or those of quantised 2:4 as plain 2:4, which borrows its positions.
Owned unpack(Device& device, const Matrix& from);

// Chooses the route of a valid matrix, and makes the copy that the route reads.
void optimize(Device& device, lacuna_sparse_s& sparse, lacuna_optimization wishes);
// Gives that copy the matrix's new values.
void refresh_copy(Device& device, lacuna_sparse_s& sparse);

}  // namespace lacuna
