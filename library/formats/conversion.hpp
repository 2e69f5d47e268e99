// The work on whole matrices of any format that a device carries out. The runtime composes its calls from these steps.
#pragma once

#include <lacuna/lacuna.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "common/error.hpp"
#include "formats/census.hpp"
#include "formats/matrix.hpp"

namespace lacuna {

// Device memory that lasts as long as the arena does.
class Arena {
 public:
  // Returns null for no bytes.
  [[nodiscard]] virtual std::byte* allocate(int64_t count, int64_t element_bytes) = 0;

  template <class T>
  [[nodiscard]] T* array_of(int64_t count) {
    return reinterpret_cast<T*>(allocate(count, sizeof(T)));
  }

 protected:
  ~Arena() = default;
};

// Which entries a conversion keeps, once repeats are added up. lacuna_conversion explains the fields.
struct Selection {
  bool keep_zeros = false;
  int64_t block_size = 1;
  double sparsity = 0;
  bool sparsity_by_row = false;
  lacuna_prune prune = LACUNA_PRUNE_NONE;
  bool values_only = false;  // the target has this pattern already, and no entry of it repeats
};

// The form of the indices in new arrays. A type of 0 asks for the narrowest that fits.
struct IndexForm {
  lacuna_index_type offset_type{};
  lacuna_index_type index_type{};
  int32_t base = 0;
};

struct Fault {
  lacuna_fault_kind kind = LACUNA_FAULT_NONE;
  const char* array = "";
  int64_t item = 0;
  int64_t line = -1;  // the row, or whatever the offsets count; -1 in COO
  int64_t place = 0;
  int64_t value = 0;
  int64_t lowest = 0;  // the range in which the value must lie
  int64_t highest = 0;
};

// Every matrix but validate's is valid and not compact, except that fill also writes a bitmap's values. Steps that take
// scratch memory have ended when they return, but for a fill of values only, which is stream-ordered as copy_values is.
class Converter {
 public:
  [[nodiscard]] virtual std::optional<Fault> validate(const Matrix& matrix, Arena& scratch) = 0;
  [[nodiscard]] virtual Census inspect(const Matrix& matrix, Arena& scratch) = 0;

  // These three read any layout but COO and CSC. Blocked-ELL gets the selection's block size. They throw
  // SumOutOfRange before they write to a dense matrix.
  [[nodiscard]] virtual Csr to_csr(const Matrix& from, const Selection& selection, const IndexForm& form, Arena& result,
                                   Arena& scratch) = 0;
  [[nodiscard]] virtual BlockedEll to_blocked_ell(const Matrix& from, const Selection& selection, const IndexForm& form,
                                                  Arena& result, Arena& scratch) = 0;
  // Writes into dense or 2:4 arrays, or into those that the same pattern was given before.
  virtual void fill(const Matrix& from, const Selection& selection, const Matrix& to, Arena& scratch) = 0;

  // Moves every entry of COO or CSC into its row, in a stable order. The permutation may be null.
  [[nodiscard]] virtual Csr sort_by_row(const Matrix& from, int64_t* permutation, Arena& result, Arena& scratch) = 0;

  // Both views have the same strides, and contiguous rows. With a permutation, to[i] becomes from[permutation[i]].
  virtual void copy_values(const View& from, const int64_t* permutation, const View& to, const Dimensions& extents) = 0;

 protected:
  ~Converter() = default;
};

// Repeated entries add up to more than their type holds.
class SumOutOfRange : public Error {
 public:
  explicit SumOutOfRange(const std::string& message) : Error(LACUNA_INVALID_VALUE, message) {}
};

inline std::string row_name(const Dimensions& extents, int64_t item, int64_t row) {
  return (extents.batch > 1 ? "batch item " + std::to_string(item) + ", " : "") + "row " + std::to_string(row);
}

[[noreturn]] inline void refuse_sum(const Matrix& matrix, int64_t item, int64_t row, int64_t col) {
  throw SumOutOfRange("the repeated entries in " + row_name(matrix.extents, item, row) + ", column " +
                      std::to_string(col) + " add up to a number outside the range of " +
                      lacuna_type_name(matrix.type));
}

[[noreturn]] inline void refuse_group(const char* name, const Dimensions& extents, int64_t item, int64_t row,
                                      int64_t group) {
  fail(LACUNA_NOT_2_4, name, " is not 2:4: ", row_name(extents, item, row), ", group ", group, " (columns ", 4 * group,
       " to ", std::min(4 * group + 3, extents.cols - 1), ") has more than two non-zeros");
}

}  // namespace lacuna
