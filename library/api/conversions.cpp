#include "api/conversions.hpp"

#include "api/arrays.hpp"
#include "api/handle.hpp"
#include "api/structs.hpp"

namespace lacuna {
namespace {

FormatJob job_on(const Operand& dense, FormatTask task) {
  return {.task = task, .extents = dense.extents, .dense = dense.view};
}

void run(Device& device, const FormatJob& job) {
  if (!job.extents.empty()) device.run(job);
}

// Stream-ordered if there is a first_bad to leave the answer in.
void check_2_4(Device& device, const Operand& dense, int64_t* first_bad) {
  if (first_bad == nullptr) {
    require_2_4(device, dense);
    return;
  }
  FormatJob job = job_on(dense, FormatTask::check);
  job.first_bad = first_bad;
  device.clear_verdict(first_bad);
  run(device, job);
}

}  // namespace

void check_unscaled(const lacuna_2_4& arrays) {
  if (arrays.exponent != 0) {
    fail(LACUNA_NOT_SUPPORTED, "arrays.exponent is ", arrays.exponent,
         ", but a conversion moves values as they are: set it to 0 for the stored values");
  }
}

void check_prune(lacuna_prune prune) {
  if (prune < LACUNA_PRUNE_NONE || prune > LACUNA_PRUNE_TILE) {
    fail(LACUNA_INVALID_VALUE, "prune is ", +prune, ", which is no lacuna_prune");
  }
}

Operand read_weights(const lacuna_dense* dense) {
  const Operand weights = read_view(dense, "dense", Access::read);
  check_input_type(weights.view.type, "dense");
  weights.check_pointer();
  return weights;
}

void check_same_matrix(const Operand& operand, lacuna_type type, const Dimensions& extents, const char* other) {
  const auto& [name, own, view] = operand;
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

int64_t search(Device& device, FormatJob job) {
  int64_t first = -1;
  if (job.extents.empty()) return first;
  job.first_bad = device.verdict();
  device.clear_verdict(job.first_bad);
  device.run(job);
  device.copy(&first, job.first_bad, sizeof first);
  return first;
}

void require_2_4(Device& device, const Operand& dense) {
  const int64_t bad = search(device, job_on(dense, FormatTask::check));
  if (bad < 0) return;
  const auto groups = ceil_div<int64_t>(dense.extents.cols, 4);
  const int64_t row = bad / groups;
  refuse_group("dense", dense.extents, row / dense.extents.rows, row % dense.extents.rows, bad % groups);
}

void compress(Device& device, const Operand& dense, lacuna_prune prune, const lacuna_2_4& arrays, int64_t* gate) {
  FormatJob job = job_on(dense, FormatTask::compress);
  job.by_tiles = prune == LACUNA_PRUNE_TILE;  // the strip rule drops nothing from a matrix that is 2:4
  job.arrays = check_arrays(arrays, Access::write);
  job.first_bad = gate;
  run(device, job);
}

void expand(Device& device, const lacuna_2_4& arrays, const Operand& dense) {
  check_unscaled(arrays);
  FormatJob job = job_on(dense, FormatTask::expand);
  job.arrays = check_arrays(arrays, Access::read);
  dense.check_pointer();
  check_apart(region_of(dense), regions_of({dense.extents, arrays.type, job.arrays}));
  run(device, job);
}

}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_2_4_prune(lacuna_handle handle, const lacuna_dense* dense, lacuna_prune prune,
                               const lacuna_dense* pruned) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const Operand weights = read_weights(dense);
    check_prune(prune);
    const Operand output = read_view(pruned, "pruned", Access::write);
    check_same_matrix(output, weights.view.type, weights.extents, "dense");
    if (weights.extents.empty()) return;
    output.check_pointer();
    check_same_or_apart(weights, output);
    if (handle->log) handle->log->conversion("prune", weights, prune);
    if (prune == LACUNA_PRUNE_NONE) require_2_4(device, weights);
    FormatJob job = job_on(weights, FormatTask::prune);
    job.by_tiles = prune == LACUNA_PRUNE_TILE;
    job.pruned = output.view;
    device.run(job);
  });
}

lacuna_status lacuna_2_4_check(lacuna_handle handle, const lacuna_dense* dense, int64_t* first_bad) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    check_aligned(first_bad, sizeof *first_bad, "first_bad");
    const Operand weights = read_weights(dense);
    check_apart(region_of("first_bad", first_bad, 1), region_of(weights));
    if (handle->log) handle->log->conversion("check", weights);
    check_2_4(device, weights, first_bad);
  });
}

lacuna_status lacuna_2_4_compress(lacuna_handle handle, const lacuna_dense* dense, lacuna_prune prune,
                                  const lacuna_2_4* arrays, int64_t* first_bad) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const Operand weights = read_weights(dense);
    check_prune(prune);
    const lacuna_2_4 output = read_struct(arrays, "arrays");
    const Structured checked = check_arrays(output, Access::write);
    check_unscaled(output);
    check_same_matrix(weights, output.type, extents_of(output), "arrays");
    check_aligned(first_bad, sizeof *first_bad, "first_bad");
    const Regions written = regions_of({weights.extents, output.type, checked});
    check_apart(written[0], written[1]);
    check_apart(written[0], region_of(weights));
    check_apart(written[1], region_of(weights));
    check_apart(region_of("first_bad", first_bad, 1), {region_of(weights), written[0], written[1]});
    if (handle->log) handle->log->conversion("compress", weights, prune);
    if (prune == LACUNA_PRUNE_NONE) {
      check_2_4(device, weights, first_bad);
    } else if (first_bad != nullptr) {
      device.clear_verdict(first_bad);
    }
    compress(device, weights, prune, output, first_bad);
  });
}

lacuna_status lacuna_2_4_expand(lacuna_handle handle, const lacuna_2_4* arrays, const lacuna_dense* dense) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_2_4 input = read_struct(arrays, "arrays");
    check_arrays(input, Access::read);
    const Operand output = read_view(dense, "dense", Access::write);
    check_same_matrix(output, input.type, extents_of(input), "arrays");
    if (handle->log) handle->log->conversion("expand", output);
    expand(device, input, output);
  });
}
