// The calls that wrap, read, validate and destroy a sparse object.
#include <memory>
#include <string>
#include <type_traits>

#include "api/checks.hpp"
#include "api/handle.hpp"
#include "formats/compact_job.hpp"
#include "runtime/structured.hpp"

namespace lacuna {
namespace {

std::string device_name(int device) {
  return device == LACUNA_DEVICE_HOST ? "the host" : "GPU " + std::to_string(device);
}

lacuna_index_type type_of(const Indices& indices) { return indices.wide ? LACUNA_INDEX_I64 : LACUNA_INDEX_I32; }

template <class Arrays, class Checked>
Arrays with_arrays(Arrays arrays, const Checked& checked, int64_t batch) {
  arrays.index_type = type_of(checked.indices);
  arrays.base = checked.indices.base;
  arrays.batch_count = batch;
  arrays.indices = checked.indices.data;
  arrays.indices_batch_stride = checked.indices.batch_stride;
  arrays.values = checked.values.data;
  arrays.values_batch_stride = checked.values.batch_stride;
  return arrays;
}

lacuna_csr describe_csr(const Matrix& matrix) {
  const Csr& csr = std::get<Csr>(matrix.arrays);
  const auto [rows, cols, batch] = matrix.extents;
  lacuna_csr arrays = with_arrays(lacuna_csr_shape(matrix.type, rows, cols, csr.entries), csr, batch);
  arrays.offset_type = type_of(csr.offsets);
  arrays.offsets = csr.offsets.data;
  arrays.offsets_batch_stride = csr.offsets.batch_stride;
  return arrays;
}

lacuna_blocked_ell describe_blocked_ell(const Matrix& matrix) {
  const auto& ell = std::get<BlockedEll>(matrix.arrays);
  const auto [rows, cols, batch] = matrix.extents;
  return with_arrays(lacuna_blocked_ell_shape(matrix.type, rows, cols, ell.block_size, ell.width), ell, batch);
}

template <class Arrays>
lacuna_status wrap(lacuna_handle handle, const Arrays* arrays, lacuna_sparse* sparse) {
  return in_turn(handle, [&] {
    const Arrays given = read_struct(arrays, "arrays");
    auto wrapper = std::make_unique<lacuna_sparse_s>(*handle->device, check_matrix(given));
    if constexpr (std::is_same_v<Arrays, lacuna_2_4>) wrapper->arrays_2_4 = given;
    wrapper->is_exposed = true;
    lacuna_sparse& created = required(sparse, "sparse");
    created = wrapper.release();
  });
}

lacuna_status expose(lacuna_sparse sparse, lacuna_format format, auto* arrays, const auto& describe) {
  return guarded([&] {
    require_format(required(sparse, "sparse"), format);
    if (sparse->is_compact())
      fail(LACUNA_INVALID_VALUE, "sparse is quantised: lacuna_sparse_get_compact has its arrays");
    write_struct(arrays, describe(sparse->matrix), "arrays");
    sparse->is_exposed = true;
  });
}

}  // namespace

void require_format(const lacuna_sparse_s& sparse, lacuna_format format) {
  if (sparse.format().id != format) {
    fail(LACUNA_INVALID_VALUE, "sparse is ", sparse.format().name, ", but must be ", format_of(format).name);
  }
}

lacuna_sparse_s& sparse_on(const Device& device, lacuna_sparse sparse, const char* name) {
  const int handle_device = device.info().device;
  if (required(sparse, name).device != handle_device) {
    fail(LACUNA_INVALID_VALUE, name, " is on ", device_name(sparse->device), ", but the handle's device is ",
         device_name(handle_device));
  }
  return *sparse;
}

}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_sparse_wrap_2_4(lacuna_handle handle, const lacuna_2_4* arrays, lacuna_sparse* sparse) {
  return wrap(handle, arrays, sparse);
}

lacuna_status lacuna_sparse_wrap_csr(lacuna_handle handle, const lacuna_csr* arrays, lacuna_sparse* sparse) {
  return wrap(handle, arrays, sparse);
}

lacuna_status lacuna_sparse_wrap_blocked_ell(lacuna_handle handle, const lacuna_blocked_ell* arrays,
                                             lacuna_sparse* sparse) {
  return wrap(handle, arrays, sparse);
}

lacuna_status lacuna_sparse_to_dense(lacuna_handle handle, lacuna_sparse sparse, const lacuna_dense* dense) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& input = sparse_on(device, sparse, "sparse");
    const Operand output = read_view(dense, "dense", Access::write);
    check_same_matrix(output, input.matrix, "sparse");
    const auto* structured = std::get_if<Structured>(&input.matrix.arrays);
    if (structured != nullptr && handle->log) handle->log->conversion("expand", output);
    if (!input.is_recoded()) check_unscaled(input.arrays_2_4);
    check_pointer(output);
    check_apart(region_of(output), regions_of(input.matrix));
    if (structured != nullptr) return expand_2_4(device, *structured, output);
    if (input.format().id != LACUNA_FORMAT_2_4) {
      check_apart(region_of(output), device.lent_workspace);
      require_valid(device, input.matrix);
    }
    if (const auto* compact = std::get_if<Compact>(&input.matrix.arrays)) {
      return device.run(CompactJob{CompactTask::expand, output.extents, *compact, output.view});
    }
    Storage scratch = device.scratch();
    device.converter().fill(input.matrix, {.keep_zeros = true}, matrix_of(output), scratch);
  });
}

lacuna_status lacuna_sparse_get_info(lacuna_sparse sparse, lacuna_sparse_info* info) {
  return guarded([&] {
    const Matrix& matrix = required(sparse, "sparse").matrix;
    write_struct(info,
                 {.size = 0,
                  .format = sparse->format().id,
                  .type = matrix.type,
                  .rows = matrix.extents.rows,
                  .cols = matrix.extents.cols,
                  .batch_count = matrix.extents.batch,
                  .owned_bytes = sparse->storage.bytes() + sparse->repacked_bytes() + sparse->parcels.bytes,
                  .codes = codes_of(arrays_of(matrix)),
                  .reserved = 0},
                 "info");
  });
}

lacuna_status lacuna_sparse_get_2_4(lacuna_sparse sparse, lacuna_2_4* arrays) {
  return expose(sparse, LACUNA_FORMAT_2_4, arrays, [&](const Matrix& /*matrix*/) { return sparse->arrays_2_4; });
}

lacuna_status lacuna_sparse_get_csr(lacuna_sparse sparse, lacuna_csr* arrays) {
  return expose(sparse, LACUNA_FORMAT_CSR, arrays, describe_csr);
}

lacuna_status lacuna_sparse_get_blocked_ell(lacuna_sparse sparse, lacuna_blocked_ell* arrays) {
  return expose(sparse, LACUNA_FORMAT_BLOCKED_ELL, arrays, describe_blocked_ell);
}

lacuna_status lacuna_sparse_validate(lacuna_handle handle, lacuna_sparse sparse, lacuna_fault* fault) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const Matrix& matrix = sparse_on(device, sparse, "sparse").matrix;
    const std::optional<Fault> found = first_fault(device, matrix);
    if (fault != nullptr) {
      const Fault first = found.value_or(Fault{.line = 0});
      write_struct(fault,
                   {.size = 0,
                    .kind = first.kind,
                    .reserved = 0,
                    .item = first.item,
                    .row = first.line,
                    .place = first.place,
                    .value = first.value},
                   "fault");
    }
    if (found) refuse_fault(matrix, *found);
  });
}

lacuna_status lacuna_sparse_destroy(lacuna_sparse sparse) {
  return guarded([&] { delete sparse; });
}
