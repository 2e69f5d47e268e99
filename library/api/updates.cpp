// New values for a matrix, and for the copy that optimising made of it.
#include "api/handle.hpp"
#include "api/structs.hpp"
#include "api/transforms.hpp"
#include "api/unstructured.hpp"

namespace lacuna {
namespace {

void replace_values(Device& device, const lacuna_sparse_s& sparse, const void* values, const int64_t* permutation,
                    bool conjugate) {
  Converter& converter = device.converter();
  const Matrix& matrix = sparse.matrix;
  const View own = values_of(matrix);
  const Dimensions extents = extents_of_values(matrix);
  if (extents.empty()) return;
  if (own.data == nullptr) fail(LACUNA_INVALID_VALUE, "sparse has no values to update: all of them are ones");
  check_aligned(values, alignment_of(matrix.type), "values");
  View from = own;
  from.data = static_cast<std::byte*>(const_cast<void*>(values));
  from.conjugate = conjugate && is_complex(matrix.type);
  if (from.data == own.data) {
    if (permutation == nullptr) return;
    fail(LACUNA_INVALID_VALUE, "values is the array of sparse, but a permutation cannot work in place");
  }
  converter.copy_values(from, permutation, own, extents);
  if (!sparse.is_recoded()) return;
  View copied = own;
  copied.type = matrix.type;
  device.run({.task = FormatTask::to_fnuz, .extents = extents, .dense = copied});
}

void refresh_copy(Device& device, lacuna_sparse_s& sparse) {
  if (!sparse.repacked) return;
  try {
    refill(device, sparse.matrix, sparse.repacked->matrix, !sparse.route.has_repeats);
  } catch (...) {
    sparse.route = {};  // a stale copy would give wrong products
    sparse.repacked.reset();
    throw;
  }
}

}  // namespace
}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_sparse_update(lacuna_handle handle, lacuna_sparse sparse, const void* values) {
  return guarded([&] {
    Device& device = device_of(handle);
    lacuna_sparse_s& own = sparse_on(device, sparse, "sparse");
    if (values != nullptr) replace_values(device, own, values, nullptr, false);
    refresh_copy(device, own);
  });
}

lacuna_status lacuna_sparse_update_permuted(lacuna_handle handle, lacuna_sparse sparse, const void* values,
                                            const int64_t* permutation, int32_t conjugate) {
  return guarded([&] {
    Device& device = device_of(handle);
    lacuna_sparse_s& own = sparse_on(device, sparse, "sparse");
    require_format(own, LACUNA_FORMAT_CSR);
    if (extents_of_values(own.matrix).empty()) return;
    present(values, "values");
    check_aligned(present(permutation, "permutation"), sizeof *permutation, "permutation");
    replace_values(device, own, values, permutation, conjugate != 0);
    refresh_copy(device, own);
  });
}
