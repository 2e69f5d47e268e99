// Sparse objects.
#include "api/sparse.hpp"

#include <memory>
#include <string>

#include "api/arrays.hpp"
#include "api/conversions.hpp"
#include "api/handle.hpp"
#include "api/structs.hpp"

namespace lacuna {
namespace {

std::string device_name(int device) {
  return device == LACUNA_DEVICE_HOST ? "the host" : "GPU " + std::to_string(device);
}

void check_format(lacuna_format format) {
  if (format == LACUNA_FORMAT_CSR || format == LACUNA_FORMAT_BLOCKED_ELL) {
    fail(LACUNA_NOT_SUPPORTED, "format is ", format == LACUNA_FORMAT_CSR ? "CSR" : "blocked-ELL",
         ", but this version has only LACUNA_FORMAT_2_4");
  }
  if (format != LACUNA_FORMAT_2_4) fail(LACUNA_INVALID_VALUE, "format is ", +format, ", which is no lacuna_format");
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

std::unique_ptr<lacuna_sparse_s> from_dense(Device& device, const Operand& dense, lacuna_prune prune) {
  lacuna_2_4 arrays = lacuna_2_4_shape(dense.view.type, dense.extents.rows, dense.extents.cols);
  arrays.batch_count = dense.extents.batch;
  const size_t bytes = packed_bytes(arrays, LACUNA_PACKING_ALIGNED);

  auto sparse = std::make_unique<lacuna_sparse_s>();
  sparse->memory = allocate_buffer(device.memory(), bytes);
  place(arrays, LACUNA_PACKING_ALIGNED, sparse->memory.get());
  if (prune == LACUNA_PRUNE_NONE) require_2_4(device, dense);
  compress(device, dense, prune, arrays, nullptr);
  recode_for_device(device, arrays);
  device.synchronize();

  sparse->device = device.info().device;
  sparse->type = dense.view.type;
  sparse->arrays = arrays;
  sparse->checked = check_arrays(arrays, Access::read);
  sparse->owned_bytes = static_cast<int64_t>(bytes);
  return sparse;
}

}  // namespace

const lacuna_sparse_s& sparse_on(const Device& device, lacuna_sparse sparse, const char* name) {
  const int handle_device = device.info().device;
  if (required(sparse, name).device != handle_device) {
    fail(LACUNA_INVALID_VALUE, name, " is on ", device_name(sparse->device), ", but the handle's device is ",
         device_name(handle_device));
  }
  return *sparse;
}

}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_sparse_from_dense(lacuna_handle handle, const lacuna_dense* dense, lacuna_format format,
                                       lacuna_prune prune, lacuna_sparse* sparse) {
  return guarded([&] {
    Device& device = device_of(handle);
    const Operand weights = read_weights(dense);
    check_format(format);
    check_prune(prune);
    lacuna_sparse& created = required(sparse, "sparse");
    created = from_dense(device, weights, prune).release();
  });
}

lacuna_status lacuna_sparse_wrap_2_4(lacuna_handle handle, const lacuna_2_4* arrays, lacuna_sparse* sparse) {
  return guarded([&] {
    auto wrapper = std::make_unique<lacuna_sparse_s>();
    wrapper->device = device_of(handle).info().device;
    wrapper->arrays = read_struct(arrays, "arrays");
    wrapper->checked = check_arrays(wrapper->arrays, Access::read);
    wrapper->type = wrapper->arrays.type;
    lacuna_sparse& created = required(sparse, "sparse");
    created = wrapper.release();
  });
}

lacuna_status lacuna_sparse_to_dense(lacuna_handle handle, lacuna_sparse sparse, const lacuna_dense* dense) {
  return guarded([&] {
    Device& device = device_of(handle);
    const lacuna_sparse_s& matrix = sparse_on(device, sparse, "sparse");
    const Operand output = read_view(dense, "dense", Access::write);
    check_same_matrix(output, matrix.type, extents_of(matrix.arrays), "sparse");
    lacuna_2_4 arrays = matrix.arrays;
    const bool recoded = arrays.type != matrix.type;
    if (recoded) arrays.exponent = 0;
    expand(device, arrays, output);
    if (recoded && !output.extents.empty()) {
      device.run({.task = FormatTask::to_ocp, .extents = output.extents, .dense = output.view});
    }
  });
}

lacuna_status lacuna_sparse_get_info(lacuna_sparse sparse, lacuna_sparse_info* info) {
  return guarded([&] {
    const lacuna_sparse_s& matrix = required(sparse, "sparse");
    write_struct(info,
                 {.size = 0,
                  .format = LACUNA_FORMAT_2_4,
                  .type = matrix.type,
                  .rows = matrix.arrays.rows,
                  .cols = matrix.arrays.cols,
                  .batch_count = matrix.arrays.batch_count,
                  .owned_bytes = matrix.owned_bytes},
                 "info");
  });
}

lacuna_status lacuna_sparse_get_2_4(lacuna_sparse sparse, lacuna_2_4* arrays) {
  return guarded([&] { write_struct(arrays, required(sparse, "sparse").arrays, "arrays"); });
}

lacuna_status lacuna_sparse_destroy(lacuna_sparse sparse) {
  return guarded([&] { delete sparse; });
}
