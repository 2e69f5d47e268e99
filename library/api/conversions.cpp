// The calls that make one sparse matrix from another, from a dense one, or from an imported layout.
#include <algorithm>
#include <array>

#include "api/checks.hpp"
#include "api/handle.hpp"
#include "runtime/compact.hpp"

namespace lacuna {
namespace {

constexpr int64_t default_block_size = 16;

void check_format(lacuna_format format, const char* name) {
  if (format == LACUNA_FORMAT_DENSE) {
    fail(LACUNA_INVALID_VALUE, name, " is LACUNA_FORMAT_DENSE, but must be sparse: lacuna_sparse_to_dense expands");
  }
  if (!is_format(format)) refuse_enum(name, format, "lacuna_format");
}

lacuna_conversion read_conversion(const lacuna_conversion* given) {
  const lacuna_conversion conversion = read_struct(given, "conversion");
  check_format(conversion.format, "conversion.format");
  check_prune(conversion.prune);
  if (conversion.block_size != 0) check_block_size(conversion.block_size, "conversion.block_size");
  const bool is_share = conversion.sparsity >= 0 && conversion.sparsity <= 1;
  if (!is_share) {
    fail(LACUNA_INVALID_VALUE, "conversion.sparsity is ", conversion.sparsity, ", but must be from 0 to 1");
  }
  if (conversion.offset_type != 0) check_index_type(conversion.offset_type, "conversion.offset_type");
  if (conversion.index_type != 0) check_index_type(conversion.index_type, "conversion.index_type");
  check_base(conversion.base, "conversion.base");
  check_reserved(conversion.reserved, "conversion.reserved");
  return conversion;
}

int64_t block_size_for(const Matrix& from, const lacuna_conversion& conversion) {
  if (conversion.block_size != 0) return conversion.block_size;
  return conversion.format == LACUNA_FORMAT_BLOCKED_ELL ? block_size_or(from, default_block_size) : 1;
}

// A conversion that keeps all that a quantised matrix stores keeps its codes too.
bool keeps_codes(const Matrix& from, const lacuna_conversion& conversion) {
  const auto* a = std::get_if<Compact>(&from.arrays);
  return a != nullptr && a->codes != LACUNA_CODES_NONE && conversion.format == format_of(route_of(*a)).id &&
         conversion.keep_zeros != 0 && conversion.prune == LACUNA_PRUNE_NONE && conversion.sparsity == 0 &&
         conversion.offset_type == lacuna_index_type{};
}

Owned apply(Device& device, const Matrix& from, const lacuna_conversion& conversion) {
  if (keeps_codes(from, conversion)) return clone(device, from);
  return convert(device, from, conversion.format,
                 {.keep_zeros = conversion.keep_zeros != 0,
                  .block_size = block_size_for(from, conversion),
                  .sparsity = conversion.sparsity,
                  .sparsity_by_row = conversion.sparsity_by_row != 0,
                  .prune = conversion.prune},
                 {.offset_type = conversion.offset_type, .index_type = conversion.index_type, .base = conversion.base});
}

Owned from_dense(lacuna_handle_s& handle, const Operand& dense, const lacuna_conversion& conversion) {
  if (conversion.format != LACUNA_FORMAT_2_4 || conversion.sparsity != 0) {
    check_apart(handle.device->lent_workspace, region_of(dense));
    return apply(*handle.device, matrix_of(dense), conversion);
  }
  if (handle.log) handle.log->conversion("compress", dense, conversion.prune);
  return compress(*handle.device, dense, conversion.prune);
}

const Matrix& valid_input(Device& device, const lacuna_sparse_s& sparse) {
  require_valid(device, sparse.matrix);
  if (!sparse.is_recoded()) check_unscaled(sparse.arrays_2_4);
  return sparse.matrix;
}

// Counts the entries of valid COO or CSC over all items, for which it waits for the offsets.
int64_t count_entries(Device& device, const Matrix& matrix) {
  if (const auto* coo = std::get_if<Coo>(&matrix.arrays)) return coo->entries * matrix.extents.batch;
  const Csr& columns = std::get<Csc>(matrix.arrays).transposed;
  const auto offset = [&, offsets = columns.offsets](int64_t item, int64_t col) {
    const std::byte* const place = offsets.data + (item * offsets.batch_stride + col) * offsets.bytes();
    int64_t wide = 0;
    int32_t narrow = 0;
    device.copy(offsets.wide ? static_cast<void*>(&wide) : &narrow, place, offsets.bytes());
    return wide + narrow;
  };
  int64_t entries = 0;
  for (int64_t item = 0; item < matrix.extents.batch && columns.entries > 0; ++item) {
    entries += offset(item, matrix.extents.cols) - offset(item, 0);
  }
  return entries;
}

void check_permutation(Device& device, const Matrix& from, const int64_t* permutation) {
  check_aligned(permutation, sizeof *permutation, "permutation");
  const Regions arrays = regions_of(from);
  const Region& indices = arrays[1];
  const std::array others{arrays[0], indices, arrays[2], device.lent_workspace};
  // The arrays may be longer than what the offsets cover, so the entries are counted only where it matters.
  int64_t most = 0;
  if (!accumulate(most, indices.extents.cols, from.extents.batch) || most > PTRDIFF_MAX / 8) most = PTRDIFF_MAX / 8;
  const Region at_most = region_of("permutation", permutation, most);
  if (std::ranges::none_of(others, [&](const Region& other) { return overlap(at_most, other); })) return;
  const Region written = region_of("permutation", permutation, count_entries(device, from));
  for (const Region& other : others) check_apart(written, other);
}

// A matrix's CSR is its transpose's CSC.
Owned transpose_csr(Device& device, const Matrix& from, bool conjugate, int64_t* permutation) {
  Csc columns{std::get<Csr>(from.arrays)};
  columns.transposed.values.conjugate = conjugate && is_complex(from.type);
  const auto [rows, cols, batch] = from.extents;
  const Matrix transposed{.extents = {cols, rows, batch}, .type = from.type, .arrays = columns};
  check_permutation(device, transposed, permutation);
  return sort_by_row(device, transposed, permutation);
}

Owned transpose(Device& device, const lacuna_sparse_s& sparse, bool conjugate, int64_t* permutation) {
  const Matrix& from = valid_input(device, sparse);
  if (sparse.format().id == LACUNA_FORMAT_CSR) return transpose_csr(device, from, conjugate, permutation);
  if (permutation != nullptr) {
    fail(LACUNA_NOT_SUPPORTED, "permutation is set, but sparse is ", sparse.format().name, ", and only CSR has one");
  }
  // Zeros hold blocks and bits in place, but would crowd the groups of 2:4.
  const Selection selection{.keep_zeros = sparse.format().id != LACUNA_FORMAT_2_4,
                            .block_size = block_size_or(from, 1)};
  const Owned rows =
      transpose_csr(device, convert(device, from, LACUNA_FORMAT_CSR, selection)->matrix, conjugate, nullptr);
  return convert(device, rows->matrix, sparse.format().id, selection);
}

template <class Arrays>
void import_entries(lacuna_handle handle, const Arrays* arrays, int64_t* permutation, lacuna_sparse* sparse) {
  Device& device = *handle->device;
  const Matrix matrix = check_matrix(read_struct(arrays, "arrays"));
  lacuna_sparse& created = required(sparse, "sparse");
  require_valid(device, matrix);
  check_permutation(device, matrix, permutation);
  created = sort_by_row(device, matrix, permutation).release();
}

void import_blocks(Device& device, const Matrix& matrix, lacuna_format format, int64_t block_size,
                   lacuna_sparse* sparse) {
  lacuna_sparse& created = required(sparse, "sparse");
  require_valid(device, matrix);
  created = convert(device, matrix, format, {.keep_zeros = true, .block_size = block_size}).release();
}

}  // namespace
}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_sparse_from_dense(lacuna_handle handle, const lacuna_dense* dense, lacuna_format format,
                                       lacuna_prune prune, lacuna_sparse* sparse) {
  return in_turn(handle, [&] {
    const Operand weights = read_weights(dense);
    check_format(format, "format");
    check_prune(prune);
    lacuna_sparse& created = required(sparse, "sparse");
    lacuna_conversion conversion = lacuna_default_conversion(format);
    conversion.prune = prune;
    created = from_dense(*handle, weights, conversion).release();
  });
}

lacuna_status lacuna_sparse_convert_dense(lacuna_handle handle, const lacuna_dense* dense,
                                          const lacuna_conversion* conversion, lacuna_sparse* converted) {
  return in_turn(handle, [&] {
    const Operand weights = read_weights(dense);
    lacuna_sparse& created = required(converted, "converted");
    created = from_dense(*handle, weights, read_conversion(conversion)).release();
  });
}

lacuna_status lacuna_sparse_convert(lacuna_handle handle, lacuna_sparse sparse, const lacuna_conversion* conversion,
                                    lacuna_sparse* converted) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& input = sparse_on(device, sparse, "sparse");
    const lacuna_conversion checked = read_conversion(conversion);
    lacuna_sparse& created = required(converted, "converted");
    created = apply(device, valid_input(device, input), checked).release();
  });
}

lacuna_status lacuna_sparse_transpose(lacuna_handle handle, lacuna_sparse sparse, int32_t conjugate,
                                      int64_t* permutation, lacuna_sparse* transposed) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& input = sparse_on(device, sparse, "sparse");
    lacuna_sparse& created = required(transposed, "transposed");
    created = transpose(device, input, conjugate != 0, permutation).release();
  });
}

lacuna_status lacuna_sparse_from_coo(lacuna_handle handle, const lacuna_coo* arrays, int64_t* permutation,
                                     lacuna_sparse* sparse) {
  return in_turn(handle, [&] { import_entries(handle, arrays, permutation, sparse); });
}

lacuna_status lacuna_sparse_from_csc(lacuna_handle handle, const lacuna_csc* arrays, int64_t* permutation,
                                     lacuna_sparse* sparse) {
  return in_turn(handle, [&] { import_entries(handle, arrays, permutation, sparse); });
}

lacuna_status lacuna_sparse_from_bsr(lacuna_handle handle, const lacuna_bsr* arrays, lacuna_format format,
                                     lacuna_sparse* sparse) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const Matrix matrix = check_matrix(read_struct(arrays, "arrays"));
    const BlockShape shape = std::get<Bsr>(matrix.arrays).shape;
    if (format != LACUNA_FORMAT_CSR && format != LACUNA_FORMAT_BLOCKED_ELL) {
      fail(LACUNA_INVALID_VALUE, "format is ", +format, ", but must be LACUNA_FORMAT_CSR or LACUNA_FORMAT_BLOCKED_ELL");
    }
    if (format == LACUNA_FORMAT_BLOCKED_ELL && shape.height != shape.width) {
      fail(LACUNA_NOT_SUPPORTED, "the blocks of arrays are ", shape.height, " x ", shape.width,
           ", but those of blocked-ELL are square");
    }
    import_blocks(device, matrix, format, shape.height, sparse);
  });
}

lacuna_status lacuna_sparse_from_slot_major_ell(lacuna_handle handle, const lacuna_blocked_ell* arrays,
                                                lacuna_block_order block_order, lacuna_sparse* sparse) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const Matrix matrix = check_slot_major(read_struct(arrays, "arrays"), block_order);
    import_blocks(device, matrix, LACUNA_FORMAT_BLOCKED_ELL, arrays->block_size, sparse);
  });
}
