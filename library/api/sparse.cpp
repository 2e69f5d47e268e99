// Sparse objects.
#include "runtime/sparse.hpp"

#include <memory>
#include <string>

#include "api/arrays.hpp"
#include "api/conversions.hpp"
#include "api/handle.hpp"
#include "api/structs.hpp"
#include "api/unstructured.hpp"
#include "api/validation.hpp"

namespace lacuna {
namespace {

std::string device_name(int device) {
  return device == LACUNA_DEVICE_HOST ? "the host" : "GPU " + std::to_string(device);
}

// An FNUZ code stands for half of what the same OCP code does, which the exponent makes up for.
void recode_for_device(Device& device, lacuna_2_4& arrays) {
  lacuna_type native = arrays.type;
  if (arrays.type == LACUNA_F8_E4M3) native = device.info().native_e4m3;
  if (arrays.type == LACUNA_F8_E5M2) native = device.info().native_e5m2;
  if (native == arrays.type) return;

  const Operand values = values_of(arrays, Access::write);
  FormatJob job{.task = FormatTask::find_infinity, .extents = values.extents, .dense = values.view};
  if (arrays.type == LACUNA_F8_E5M2 && search(device, job) >= 0) return;  // FNUZ has none
  job.task = FormatTask::to_fnuz;
  if (!job.extents.empty()) device.run(job);
  arrays.type = native;
  arrays.exponent = 1;
}

void expand_2_4(Device& device, const lacuna_sparse_s& sparse, const Operand& output) {
  lacuna_2_4 arrays = sparse.arrays_2_4;
  const bool recoded = sparse.is_recoded();
  if (recoded) arrays.exponent = 0;
  expand(device, arrays, output);
  if (recoded && !output.extents.empty()) {
    device.run({.task = FormatTask::to_ocp, .extents = output.extents, .dense = output.view});
  }
}

template <class Arrays>
void wrap(lacuna_handle handle, const Arrays* arrays, lacuna_sparse* sparse) {
  auto wrapper = std::make_unique<lacuna_sparse_s>(*handle->device);
  wrapper->matrix = check_matrix(read_struct(arrays, "arrays"));
  wrapper->is_exposed = true;
  lacuna_sparse& created = required(sparse, "sparse");
  created = wrapper.release();
}

}  // namespace

Owned allocate_2_4(const Device& device, lacuna_type type, const Dimensions& extents) {
  auto sparse = std::make_unique<lacuna_sparse_s>(device);
  lacuna_2_4& arrays = sparse->arrays_2_4;
  arrays = lacuna_2_4_shape(type, extents.rows, extents.cols);
  arrays.batch_count = extents.batch;
  const auto bytes = static_cast<int64_t>(packed_bytes(arrays, LACUNA_PACKING_ALIGNED));
  place(arrays, LACUNA_PACKING_ALIGNED, sparse->storage.allocate(bytes, 1));
  sparse->matrix = {.extents = extents, .type = type, .arrays = check_arrays(arrays, Access::read)};
  return sparse;
}

Owned compress_2_4(Device& device, const Operand& dense, lacuna_prune prune) {
  Owned sparse = allocate_2_4(device, dense.view.type, dense.extents);
  if (prune == LACUNA_PRUNE_NONE) require_2_4(device, dense);
  compress(device, dense, prune, sparse->arrays_2_4, nullptr);
  recode_for_device(device, sparse->arrays_2_4);
  device.synchronize();
  sparse->matrix.arrays = check_arrays(sparse->arrays_2_4, Access::read);
  return sparse;
}

void require_format(const lacuna_sparse_s& sparse, lacuna_format format) {
  if (sparse.format() != format) {
    fail(LACUNA_INVALID_VALUE, "sparse is ", format_of(route_of(sparse.matrix)).name, ", but must be ",
         format_of(format).name);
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

// A format has the number of its route.
lacuna_format lacuna_sparse_s::format() const { return static_cast<lacuna_format>(route_of(matrix)); }

lacuna_status lacuna_sparse_wrap_2_4(lacuna_handle handle, const lacuna_2_4* arrays, lacuna_sparse* sparse) {
  return in_turn(handle, [&] {
    auto wrapper = std::make_unique<lacuna_sparse_s>(*handle->device);
    const lacuna_2_4& given = wrapper->arrays_2_4 = read_struct(arrays, "arrays");
    wrapper->matrix = {.extents = extents_of(given), .type = given.type, .arrays = check_arrays(given, Access::read)};
    wrapper->is_exposed = true;
    lacuna_sparse& created = required(sparse, "sparse");
    created = wrapper.release();
  });
}

lacuna_status lacuna_sparse_wrap_csr(lacuna_handle handle, const lacuna_csr* arrays, lacuna_sparse* sparse) {
  return in_turn(handle, [&] { wrap(handle, arrays, sparse); });
}

lacuna_status lacuna_sparse_wrap_blocked_ell(lacuna_handle handle, const lacuna_blocked_ell* arrays,
                                             lacuna_sparse* sparse) {
  return in_turn(handle, [&] { wrap(handle, arrays, sparse); });
}

lacuna_status lacuna_sparse_to_dense(lacuna_handle handle, lacuna_sparse sparse, const lacuna_dense* dense) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& input = sparse_on(device, sparse, "sparse");
    const Operand output = read_view(dense, "dense", Access::write);
    check_same_matrix(output, input.matrix.type, input.matrix.extents, "sparse");
    if (input.format() == LACUNA_FORMAT_2_4) {
      if (handle->log) handle->log->conversion("expand", output);
      return expand_2_4(device, input, output);
    }
    output.check_pointer();
    check_apart(region_of(output), regions_of(input.matrix));
    check_apart(region_of(output), device.lent_workspace);
    require_valid(device, input.matrix);
    Storage scratch = device.scratch();
    device.converter().fill(input.matrix, {.keep_zeros = true}, matrix_of(output), scratch);
  });
}

lacuna_status lacuna_sparse_get_info(lacuna_sparse sparse, lacuna_sparse_info* info) {
  return guarded([&] {
    const Matrix& matrix = required(sparse, "sparse").matrix;
    write_struct(info,
                 {.size = 0,
                  .format = sparse->format(),
                  .type = matrix.type,
                  .rows = matrix.extents.rows,
                  .cols = matrix.extents.cols,
                  .batch_count = matrix.extents.batch,
                  .owned_bytes = sparse->storage.bytes() + sparse->repacked_bytes()},
                 "info");
  });
}

lacuna_status lacuna_sparse_get_2_4(lacuna_sparse sparse, lacuna_2_4* arrays) {
  return guarded([&] {
    require_format(required(sparse, "sparse"), LACUNA_FORMAT_2_4);
    write_struct(arrays, sparse->arrays_2_4, "arrays");
    sparse->is_exposed = true;
  });
}

lacuna_status lacuna_sparse_get_csr(lacuna_sparse sparse, lacuna_csr* arrays) {
  return guarded([&] {
    require_format(required(sparse, "sparse"), LACUNA_FORMAT_CSR);
    write_struct(arrays, describe_csr(sparse->matrix), "arrays");
    sparse->is_exposed = true;
  });
}

lacuna_status lacuna_sparse_get_blocked_ell(lacuna_sparse sparse, lacuna_blocked_ell* arrays) {
  return guarded([&] {
    require_format(required(sparse, "sparse"), LACUNA_FORMAT_BLOCKED_ELL);
    write_struct(arrays, describe_blocked_ell(sparse->matrix), "arrays");
    sparse->is_exposed = true;
  });
}

lacuna_status lacuna_sparse_destroy(lacuna_sparse sparse) {
  return guarded([&] { delete sparse; });
}
