// The calls that optimise a matrix, and those that give it and its copy new values.
#include "api/checks.hpp"
#include "api/handle.hpp"

namespace lacuna {
namespace {

lacuna_optimization read_optimization(const lacuna_optimization* given) {
  const lacuna_optimization wishes =
      given == nullptr ? lacuna_default_optimization() : read_struct(given, "optimization");
  check_count(wishes.expected_n, "optimization", "expected_n");
  if (wishes.memory_limit_bytes < 0) {
    fail(LACUNA_INVALID_SIZE, "optimization.memory_limit_bytes is ", wishes.memory_limit_bytes,
         ", but must not be negative");
  }
  if (wishes.route != LACUNA_ROUTE_AUTOMATIC && !has_format(wishes.route))
    refuse_enum("optimization.route", wishes.route, "lacuna_route");
  return wishes;
}

// Returns the extents of a sparse matrix's values, seen as a dense matrix.
Dimensions extents_of_values(const Matrix& matrix) {
  if (const auto* compact = std::get_if<Compact>(&matrix.arrays)) return extents_of_values(*compact, matrix.extents);
  const auto [rows, cols, items] = matrix.extents;
  const int64_t batch = values_of(arrays_of(matrix)).batch_stride == 0 ? std::min<int64_t>(items, 1) : items;
  if (const auto* csr = std::get_if<Csr>(&matrix.arrays)) return {1, csr->entries, batch};
  if (const auto* ell = std::get_if<BlockedEll>(&matrix.arrays)) return {rows, ell->width * ell->block_size, batch};
  return {rows, values_per_row(cols), batch};
}

// The host can check a permutation without waiting.
void check_places(const int64_t* permutation, const View& layout, const Dimensions& extents, int64_t span) {
  for (int64_t item = 0; item < extents.batch; ++item) {
    const int64_t first = layout.index(item, 0, 0);
    for (int64_t place = first; place < first + extents.cols; ++place) {
      if (permutation[place] >= 0 && permutation[place] < span) continue;
      fail(LACUNA_INVALID_VALUE, "permutation[", place, "] is ", permutation[place], ", but must be from 0 to ",
           span - 1);
    }
  }
}

void check_sources(const Device& device, const lacuna_sparse_s& sparse, const View& from, const int64_t* permutation) {
  Regions others = regions_of(sparse.matrix);
  const Region written = others[0];
  const Dimensions extents = extents_of_values(sparse.matrix);
  Region source = region_of("values", from, extents);
  if (permutation != nullptr) {
    if (sparse.permuted_span > 0) source = region_of("values", from, {1, sparse.permuted_span, 1});
    Region places = region_of("permutation", from, extents);
    places.data = permutation;
    places.element_bytes = sizeof *permutation;
    check_apart(written, places);
  }
  others[0] = source;
  check_apart(written, others);
  if (permutation != nullptr && device.is_host()) {
    check_places(permutation, from, extents, static_cast<int64_t>(source.span()) / source.element_bytes);
  }
}

// Refreshing a copy follows the matrix's offsets and indices. A GPU's update does not wait for a check of them.
void check_pattern(Device& device, const lacuna_sparse_s& sparse) {
  if (!sparse.repacked) return;
  if (sparse.route.has_repeats) check_apart(device.lent_workspace, regions_of(sparse.matrix));
  if (device.is_host() && sparse.is_exposed) require_valid(device, sparse.matrix);
}

void replace_values(Device& device, const lacuna_sparse_s& sparse, const void* values, const int64_t* permutation,
                    bool conjugate) {
  const Matrix& matrix = sparse.matrix;
  const View own = values_of(arrays_of(matrix));
  const Dimensions extents = extents_of_values(matrix);
  if (extents.empty()) return;
  if (own.data == nullptr) fail(LACUNA_INVALID_VALUE, "sparse has no values to update: all of them are ones");
  check_aligned(values, alignment_of(own.type), "values");
  View from = own;
  from.data = static_cast<std::byte*>(const_cast<void*>(values));
  from.conjugate = conjugate && is_complex(matrix.type);
  if (from.data == own.data && permutation == nullptr) return;
  check_sources(device, sparse, from, permutation);
  device.converter().copy_values(from, permutation, own, extents);
  if (!sparse.is_recoded()) return;
  View copied = own;
  copied.type = matrix.type;
  device.run({.task = FormatTask::to_fnuz, .extents = extents, .dense = copied});
}

}  // namespace
}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_sparse_optimize(lacuna_handle handle, lacuna_sparse sparse,
                                     const lacuna_optimization* optimization) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    lacuna_sparse_s& own = sparse_on(device, sparse, "sparse");
    const lacuna_optimization wishes = read_optimization(optimization);
    require_valid(device, own.matrix);
    optimize(device, own, wishes);
  });
}

lacuna_status lacuna_sparse_get_route(lacuna_sparse sparse, lacuna_route_info* info) {
  return guarded([&] {
    const Matrix& routed = required(sparse, "sparse").routed();
    write_struct(info,
                 {.size = 0,
                  .route = route_of(routed),
                  .stored_entries_only =
                      sparse->route.stored_entries_only && sparse->format().id != LACUNA_FORMAT_BITMAP ? 1 : 0,
                  .block_size = block_size_or(routed, 0),
                  .repacked_bytes = sparse->repacked_bytes(),
                  .estimated_us = sparse->route.estimated_us},
                 "info");
  });
}

lacuna_status lacuna_sparse_update(lacuna_handle handle, lacuna_sparse sparse, const void* values) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    lacuna_sparse_s& own = sparse_on(device, sparse, "sparse");
    check_pattern(device, own);
    if (values != nullptr) replace_values(device, own, values, nullptr, false);
    refresh_copy(device, own);
  });
}

lacuna_status lacuna_sparse_update_permuted(lacuna_handle handle, lacuna_sparse sparse, const void* values,
                                            const int64_t* permutation, int32_t conjugate) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    lacuna_sparse_s& own = sparse_on(device, sparse, "sparse");
    require_format(own, LACUNA_FORMAT_CSR);
    if (extents_of_values(own.matrix).empty()) return;
    present(values, "values");
    check_aligned(present(permutation, "permutation"), sizeof *permutation, "permutation");
    check_pattern(device, own);
    replace_values(device, own, values, permutation, conjugate != 0);
    refresh_copy(device, own);
  });
}
