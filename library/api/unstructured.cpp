// Checks of the caller's descriptions of CSR, blocked-ELL and the imported layouts.
#include <initializer_list>

#include "api/checks.hpp"

namespace lacuna {
namespace {

struct Array {
  const char* name;
  const void* data;
  int64_t count;  // of one item; 0 if the array is not read
  const char* stride_name;
  int64_t batch_stride;
};

int64_t product_of(std::initializer_list<int64_t> counts) {
  int64_t product = 1;
  for (const int64_t count : counts) {
    int64_t next = 0;
    if (!accumulate(next, product, count)) {
      fail(LACUNA_INVALID_SIZE, "arrays is too large: its sizes overflow the address space");
    }
    product = next;
  }
  return product;
}

// Returns the batch stride to use.
int64_t check_span(const Array& array, int64_t batch, int element_bytes) {
  check_count(array.batch_stride, "arrays", array.stride_name);
  if (array.count == 0 || batch == 0) return 0;
  product_of({product_of({batch - 1, array.batch_stride}) / 2 + array.count / 2 + 1, 2, element_bytes});
  return batch > 1 ? array.batch_stride : 0;
}

template <class Arrays>
Indices check_indices(const Arrays& arrays, const Array& array, lacuna_index_type type) {
  Indices indices{.data = static_cast<std::byte*>(const_cast<void*>(array.data)),
                  .wide = type == LACUNA_INDEX_I64,
                  .base = arrays.base};
  indices.batch_stride = check_span(array, arrays.batch_count, indices.bytes());
  if (array.data == nullptr && array.count > 0 && arrays.batch_count > 0) {
    fail(LACUNA_INVALID_POINTER, array.name, " is NULL, but something is stored");
  }
  check_aligned(array.data, indices.bytes(), array.name);
  return indices;
}

template <class Arrays>
Indices check_indices(const Arrays& arrays, const char* name, const void* data, int64_t count) {
  return check_indices(arrays, {name, data, count, "indices_batch_stride", arrays.indices_batch_stride},
                       arrays.index_type);
}

template <class Arrays>
View check_values(const Arrays& arrays, int64_t count) {
  const Array array{"arrays.values", arrays.values, count, "values_batch_stride", arrays.values_batch_stride};
  check_aligned(array.data, alignment_of(arrays.type), array.name);
  return {.data = static_cast<std::byte*>(const_cast<void*>(array.data)),
          .type = arrays.type,
          .col_stride = 1,
          .batch_stride = check_span(array, arrays.batch_count, size_of(arrays.type))};
}

// A matrix without arrays yet.
template <class Arrays>
Matrix check_shape(const Arrays& arrays) {
  const Dimensions extents{.rows = arrays.rows, .cols = arrays.cols, .batch = arrays.batch_count};
  check_input_type(arrays.type, "arrays");
  check_extents(extents, "arrays");
  product_of({extents.batch, std::max(extents.rows, extents.cols)});  // the offsets of a stacked result
  check_index_type(arrays.index_type, "arrays.index_type");
  check_base(arrays.base, "arrays.base");
  if constexpr (requires { arrays.reserved; }) check_reserved(arrays.reserved, "arrays.reserved");
  if constexpr (requires { arrays.entries; }) check_count(arrays.entries, "arrays", "entries");
  return {.extents = extents, .type = arrays.type, .arrays = {}};
}

template <class Arrays>
Csr check_compressed(const Arrays& arrays, int64_t lines, int64_t entries, int64_t values_per_entry) {
  check_index_type(arrays.offset_type, "arrays.offset_type");
  const Array offsets{"arrays.offsets", arrays.offsets, entries > 0 ? lines + 1 : 0, "offsets_batch_stride",
                      arrays.offsets_batch_stride};
  return {.offsets = check_indices(arrays, offsets, arrays.offset_type),
          .indices = check_indices(arrays, "arrays.indices", arrays.indices, entries),
          .values = check_values(arrays, product_of({entries, values_per_entry})),
          .entries = entries};
}

bool is_col_major(lacuna_block_order order, const char* name) {
  if (order != LACUNA_BLOCK_ROW_MAJOR && order != LACUNA_BLOCK_COL_MAJOR)
    refuse_enum(name, order, "lacuna_block_order");
  return order == LACUNA_BLOCK_COL_MAJOR;
}

}  // namespace

void check_index_type(lacuna_index_type type, const char* name) {
  if (type != LACUNA_INDEX_I32 && type != LACUNA_INDEX_I64) refuse_enum(name, type, "lacuna_index_type");
}

void check_base(int32_t base, const char* name) {
  if (base != 0 && base != 1) fail(LACUNA_INVALID_VALUE, name, " is ", base, ", but must be 0 or 1");
}

void check_block_size(int64_t size, const char* name) {
  if (size < 1 || size > largest_block) {
    fail(LACUNA_INVALID_SIZE, name, " is ", size, ", but must be from 1 to ", largest_block);
  }
}

Matrix check_matrix(const lacuna_csr& arrays) {
  Matrix matrix = check_shape(arrays);
  matrix.arrays = check_compressed(arrays, arrays.rows, arrays.entries, 1);
  return matrix;
}

Matrix check_matrix(const lacuna_csc& arrays) {
  Matrix matrix = check_shape(arrays);
  matrix.arrays = Csc{check_compressed(arrays, arrays.cols, arrays.entries, 1)};
  return matrix;
}

Matrix check_matrix(const lacuna_bsr& arrays) {
  Matrix matrix = check_shape(arrays);
  check_count(arrays.blocks, "arrays", "blocks");
  check_block_size(arrays.block_height, "arrays.block_height");
  check_block_size(arrays.block_width, "arrays.block_width");
  const BlockShape shape{arrays.block_height, arrays.block_width,
                         is_col_major(arrays.block_order, "arrays.block_order")};
  matrix.arrays = Bsr{
      check_compressed(arrays, ceil_div(arrays.rows, shape.height), arrays.blocks, shape.height * shape.width), shape};
  return matrix;
}

Matrix check_matrix(const lacuna_coo& arrays) {
  Matrix matrix = check_shape(arrays);
  matrix.arrays = Coo{.rows = check_indices(arrays, "arrays.row_indices", arrays.row_indices, arrays.entries),
                      .cols = check_indices(arrays, "arrays.col_indices", arrays.col_indices, arrays.entries),
                      .values = check_values(arrays, arrays.entries),
                      .entries = arrays.entries};
  return matrix;
}

Matrix check_matrix(const lacuna_blocked_ell& arrays) {
  Matrix matrix = check_shape(arrays);
  check_block_size(arrays.block_size, "arrays.block_size");
  check_count(arrays.width, "arrays", "width");
  const int64_t slots = product_of({ceil_div(arrays.rows, arrays.block_size), arrays.width});
  BlockedEll ell{.indices = check_indices(arrays, "arrays.indices", arrays.indices, slots),
                 .values = check_values(arrays, product_of({arrays.width, arrays.block_size, arrays.rows})),
                 .block_size = arrays.block_size,
                 .width = arrays.width};
  ell.values.row_stride = arrays.width * arrays.block_size;
  matrix.arrays = ell;
  return matrix;
}

Matrix check_slot_major(const lacuna_blocked_ell& arrays, lacuna_block_order order) {
  Matrix matrix = check_matrix(arrays);
  const BlockedEll ell = std::get<BlockedEll>(matrix.arrays);
  matrix.arrays = SlotMajorEll{.indices = ell.indices,
                               .values = ell.values,
                               .shape = {ell.block_size, ell.block_size, is_col_major(order, "block_order")},
                               .width = ell.width};
  return matrix;
}

}  // namespace lacuna
