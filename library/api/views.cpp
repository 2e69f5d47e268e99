// Checks of dense views, and of the fields that other arguments share with them.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>

#include "api/checks.hpp"
#include "common/enums.hpp"

namespace lacuna {
namespace {

// Leaves room to round any count up, or any offset, without overflow.
constexpr int64_t largest_count = int64_t{1} << 62;

struct Axis {
  int64_t stride;
  int64_t extent;
};

void check_type(lacuna_type type, const char* name) {
  if (name_in(type_names, type) == nullptr) refuse_enum(std::string(name) + ".type", type, "lacuna_type");
}

void check_span(const lacuna_dense& dense, const char* name) {
  int64_t last = 0;
  int64_t bytes = 0;
  if (!accumulate(last, dense.rows - 1, dense.row_stride) || !accumulate(last, dense.cols - 1, dense.col_stride) ||
      !accumulate(last, std::max<int64_t>(dense.batch_count - 1, 0), dense.batch_stride) ||
      !accumulate(bytes, last, size_of(dense.type))) {
    fail(LACUNA_INVALID_SIZE, name, " is too large: its sizes and strides overflow the address space");
  }
}

// BLAS's name for the leading dimension of A, B, C or D.
std::string leading_dimension(std::string_view name) {
  if (name.size() == 1) return std::string("ld") + static_cast<char>(std::tolower(name[0]));
  return "the leading dimension of " + std::string(name);
}

void check_rows_apart(const Operand& operand) {
  const int64_t rows = operand.extents.rows;
  const int64_t cols = operand.extents.cols;
  const int64_t row_stride = operand.view.row_stride;
  const int64_t col_stride = operand.view.col_stride;
  if (row_stride == 0 || col_stride == 0) return;
  if (row_stride > (cols - 1) * col_stride || col_stride > (rows - 1) * row_stride) return;
  // Two elements first meet at the strides' least common multiple.
  const int64_t common = std::gcd(row_stride, col_stride);
  if (col_stride / common >= rows || row_stride / common >= cols) return;

  const char* name = operand.name;
  if (col_stride == 1) {
    fail(LACUNA_INVALID_SIZE, leading_dimension(name), " is ", row_stride, ", but ", name, " has ", cols, " columns");
  }
  if (row_stride == 1) {
    fail(LACUNA_INVALID_SIZE, leading_dimension(name), " is ", col_stride, ", but ", name, " has ", rows, " rows");
  }
  fail(LACUNA_INVALID_SIZE, name, ".row_stride is ", row_stride, " and its col_stride is ", col_stride,
       ", so elements of its ", rows, " x ", cols, " overlap");
}

void check_not_broadcast(Axis axis, const char* name, const char* field) {
  if (axis.extent > 1 && axis.stride == 0) {
    fail(LACUNA_INVALID_SIZE, name, ".", field, " is 0, but the elements of an output must not overlap");
  }
}

void check_output(const Operand& operand) {
  const auto& [name, extents, view] = operand;
  if (view.conjugate) fail(LACUNA_INVALID_VALUE, name, ".conjugate is set, but only an input can be conjugated");
  std::array<Axis, 3> axes = {
      {{view.row_stride, extents.rows}, {view.col_stride, extents.cols}, {view.batch_stride, extents.batch}}};
  check_not_broadcast(axes[0], name, "row_stride");
  check_not_broadcast(axes[1], name, "col_stride");
  check_not_broadcast(axes[2], name, "batch_stride");
  if (extents.batch <= 1) return;

  // Items may follow one another or interleave, as long as each axis steps over all of the shorter ones.
  const int64_t item_last = view.index(0, extents.rows - 1, extents.cols - 1);
  if (view.batch_stride > item_last) return;
  std::ranges::sort(axes, {}, &Axis::stride);
  int64_t last = 0;
  for (const Axis& axis : axes) {
    if (axis.extent > 1 && axis.stride <= last) {
      fail(LACUNA_INVALID_SIZE, name, ".batch_stride is ", view.batch_stride, ", but an item spans ", item_last + 1,
           " elements, and those of an output must not overlap");
    }
    last += (axis.extent - 1) * axis.stride;
  }
}

}  // namespace

void check_count(int64_t count, const char* name, const char* field) {
  if (count < 0) fail(LACUNA_INVALID_SIZE, name, ".", field, " is ", count, ", but must not be negative");
  if (count > largest_count) fail(LACUNA_INVALID_SIZE, name, ".", field, " is ", count, ", which is too large");
}

void check_reserved(int32_t reserved, const char* name) {
  if (reserved != 0) fail(LACUNA_INVALID_VALUE, name, " is ", reserved, ", but must be 0");
}

void check_aligned(const void* data, int alignment, const char* name) {
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0) {
    fail(LACUNA_INVALID_POINTER, name, " is not aligned to ", alignment, " bytes");
  }
}

bool accumulate(int64_t& sum, int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > largest_count - sum) return false;
  sum += product;
  return true;
}

void check_input_type(lacuna_type type, const char* name) {
  check_type(type, name);
  if (type == LACUNA_I32) fail(LACUNA_NOT_SUPPORTED, name, ".type is i32, which is only for results");
}

void check_extents(const Dimensions& extents, const char* name) {
  check_count(extents.rows, name, "rows");
  check_count(extents.cols, name, "cols");
  check_count(extents.batch, name, "batch_count");
  int64_t item = 0;
  int64_t all = 0;
  if (!accumulate(item, extents.rows, extents.cols) || !accumulate(all, item, extents.batch)) {
    fail(LACUNA_INVALID_SIZE, name, " is too large: ", extents.batch, " x ", extents.rows, " x ", extents.cols,
         " elements overflow the address space");
  }
}

Operand check_view(const lacuna_dense& dense, const char* name, Access access) {
  const Dimensions extents{.rows = dense.rows, .cols = dense.cols, .batch = dense.batch_count};
  check_type(dense.type, name);
  check_extents(extents, name);
  check_count(dense.row_stride, name, "row_stride");
  check_count(dense.col_stride, name, "col_stride");
  check_count(dense.batch_stride, name, "batch_stride");
  const Operand operand{.name = name,
                        .extents = extents,
                        .view = {.data = static_cast<std::byte*>(dense.data),
                                 .type = dense.type,
                                 .conjugate = dense.conjugate != 0 && is_complex(dense.type),
                                 .row_stride = dense.rows > 1 ? dense.row_stride : 0,
                                 .col_stride = dense.cols > 1 ? dense.col_stride : 0,
                                 .batch_stride = dense.batch_count > 1 ? dense.batch_stride : 0}};
  // The strides within an item must be sound even if there are no items.
  if (extents.rows == 0 || extents.cols == 0) return operand;
  check_span(dense, name);
  check_rows_apart(operand);
  if (access == Access::write) check_output(operand);
  return operand;
}

Operand read_view(const lacuna_dense* dense, const char* name, Access access) {
  return check_view(read_struct(dense, name), name, access);
}

void check_pointer(const Operand& operand) {
  const auto& [name, extents, view] = operand;
  if (extents.empty()) return;
  if (view.data == nullptr) fail(LACUNA_INVALID_POINTER, "the data of ", name, " is NULL");
  const uintptr_t alignment = alignment_of(view.type);
  if ((reinterpret_cast<uintptr_t>(view.data) & (alignment - 1)) != 0) {
    fail(LACUNA_INVALID_POINTER, "the data of ", name, " is not aligned to the ", alignment, " bytes that ",
         lacuna_type_name(view.type), " needs");
  }
}

Operand read_weights(const lacuna_dense* dense) {
  const Operand weights = read_view(dense, "dense", Access::read);
  check_input_type(weights.view.type, "dense");
  check_pointer(weights);
  return weights;
}

void check_same_matrix(const Operand& operand, const Matrix& matrix, const char* other) {
  const auto& [name, own, view] = operand;
  const auto& [extents, type, arrays] = matrix;
  if (view.type != type) {
    fail(LACUNA_INVALID_VALUE, name, ".type is ", lacuna_type_name(view.type), ", but the type of ", other, " is ",
         lacuna_type_name(type));
  }
  if (own.rows != extents.rows || own.cols != extents.cols) {
    fail(LACUNA_INVALID_SIZE, name, " has ", own.rows, " rows and ", own.cols, " columns, but ", other, " has ",
         extents.rows, " and ", extents.cols);
  }
  if (own.batch != extents.batch) {
    fail(LACUNA_INVALID_SIZE, name, ".batch_count is ", own.batch, ", but that of ", other, " is ", extents.batch);
  }
}

void check_prune(lacuna_prune prune) {
  if (name_in(prune_names, prune) == nullptr) refuse_enum("prune", prune, "lacuna_prune");
}

}  // namespace lacuna
