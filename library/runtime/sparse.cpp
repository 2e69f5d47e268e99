#include "runtime/sparse.hpp"

#include <string>

#include "runtime/structured.hpp"

namespace lacuna {
namespace {

const char* line_name(const Matrix& matrix) {
  if (std::holds_alternative<Csc>(matrix.arrays)) return "column";
  const bool by_rows = std::holds_alternative<Csr>(matrix.arrays) ||
                       std::holds_alternative<Structured>(matrix.arrays) ||
                       std::holds_alternative<Compact>(matrix.arrays);
  return by_rows ? "row" : "block row";
}

// An FNUZ code stands for half of what the same OCP code does, which the exponent makes up for.
void recode_for_device(Device& device, lacuna_sparse_s& sparse) {
  lacuna_2_4& arrays = sparse.arrays_2_4;
  lacuna_type native = arrays.type;
  if (arrays.type == LACUNA_F8_E4M3) native = device.info().native_e4m3;
  if (arrays.type == LACUNA_F8_E5M2) native = device.info().native_e5m2;
  if (native == arrays.type) return;

  FormatJob job{.task = FormatTask::find_infinity,
                .extents = {arrays.rows, values_per_row(arrays.cols), arrays.batch_count},
                .dense = values_of(structured_of(arrays))};
  if (arrays.type == LACUNA_F8_E5M2 && search(device, job) >= 0) return;  // FNUZ has no infinity
  job.task = FormatTask::to_fnuz;
  if (!job.extents.empty()) device.run(job);
  arrays.type = native;
  arrays.exponent = 1;
  sparse.matrix.arrays = structured_of(arrays);
}

// The new arrays hold garbage.
Structured allocate_2_4(lacuna_sparse_s& sparse) {
  const auto [rows, cols, batch] = sparse.matrix.extents;
  lacuna_2_4& arrays = sparse.arrays_2_4 = lacuna_2_4_shape(sparse.matrix.type, rows, cols);
  arrays.batch_count = batch;
  const auto bytes = static_cast<int64_t>(packed_bytes(arrays, LACUNA_PACKING_ALIGNED));
  place(arrays, LACUNA_PACKING_ALIGNED, sparse.storage.allocate(bytes, 1));
  return structured_of(arrays);
}

View allocate_dense(lacuna_sparse_s& sparse) {
  const auto [rows, cols, batch] = sparse.matrix.extents;
  return {.data = sparse.storage.allocate(batch * rows * cols, size_of(sparse.matrix.type)),
          .type = sparse.matrix.type,
          .row_stride = cols,
          .col_stride = 1,
          .batch_stride = batch > 1 ? rows * cols : 0};
}

}  // namespace

void refuse_fault(const Matrix& matrix, const Fault& fault) {
  std::string what = std::string(fault.array) + "[" + std::to_string(fault.place) + "]";
  if (matrix.extents.batch > 1) what += " of batch item " + std::to_string(fault.item);
  if (fault.kind != LACUNA_FAULT_OFFSET && fault.line >= 0) {
    what += std::string(", in ") + line_name(matrix) + " " + std::to_string(fault.line) + ",";
  }
  if (fault.kind == LACUNA_FAULT_POSITIONS) {
    fail(LACUNA_INVALID_VALUE, what, " is ", fault.value, ", but the two positions of each group must ascend");
  }
  if (fault.kind == LACUNA_FAULT_MASK) {
    if (fault.highest < 0)
      fail(LACUNA_INVALID_VALUE, what, " is ", fault.value, ", which has a bit past the last column");
    fail(LACUNA_INVALID_VALUE, what, " begins a segment with ", fault.value, " bits set, but its offsets count ",
         fault.highest);
  }
  const bool has_slots =
      std::holds_alternative<BlockedEll>(matrix.arrays) || std::holds_alternative<SlotMajorEll>(matrix.arrays);
  fail(LACUNA_INVALID_VALUE, what, " is ", fault.value, ", but must be ", has_slots ? "-1 or " : "", "from ",
       fault.lowest, " to ", fault.highest,
       fault.kind == LACUNA_FAULT_OFFSET ? ": offsets never descend, and stay within the entries" : "");
}

std::optional<Fault> first_fault(Device& device, const Matrix& matrix) {
  check_apart(device.lent_workspace, regions_of(matrix));
  Storage scratch = device.scratch();
  const std::optional<Fault> fault = device.converter().validate(matrix, scratch);
  // It has waited, so it reports what earlier products have met, unless it has the more exact report itself.
  if (fault) device.forget_bad_rows();
  device.synchronize();
  return fault;
}

void require_valid(Device& device, const Matrix& matrix) {
  if (const auto fault = first_fault(device, matrix)) refuse_fault(matrix, *fault);
}

Owned compress(Device& device, const Operand& dense, lacuna_prune prune) {
  auto sparse = std::make_unique<lacuna_sparse_s>(device, matrix_of(dense));
  const Structured arrays = allocate_2_4(*sparse);
  sparse->matrix.arrays = arrays;
  compress_2_4(device, dense, prune, arrays, nullptr);
  recode_for_device(device, *sparse);
  device.synchronize();
  return sparse;
}

Owned convert(Device& device, const Matrix& from, lacuna_format format, const Selection& selection,
              const IndexForm& form) {
  if (std::holds_alternative<Compact>(from.arrays))
    return convert(device, unpack(device, from)->matrix, format, selection, form);
  if (format == LACUNA_FORMAT_BITMAP) return to_bitmap(device, from, selection, form.offset_type);
  Converter& converter = device.converter();
  Storage scratch = device.scratch();
  auto converted = std::make_unique<lacuna_sparse_s>(device, from);
  Matrix& to = converted->matrix;
  if (format == LACUNA_FORMAT_CSR) {
    to.arrays = converter.to_csr(from, selection, form, converted->storage, scratch);
  } else if (format == LACUNA_FORMAT_BLOCKED_ELL) {
    to.arrays = converter.to_blocked_ell(from, selection, form, converted->storage, scratch);
  } else {
    if (format == LACUNA_FORMAT_2_4) to.arrays = allocate_2_4(*converted);
    if (format == LACUNA_FORMAT_DENSE) to.arrays = allocate_dense(*converted);
    converter.fill(from, selection, to, scratch);
  }
  device.synchronize();
  return converted;
}

Owned sort_by_row(Device& device, const Matrix& from, int64_t* permutation) {
  auto sorted = std::make_unique<lacuna_sparse_s>(device, from);
  const Region values = regions_of(from)[0];
  if (!values.empty()) sorted->permuted_span = static_cast<int64_t>(values.span()) / values.element_bytes;
  Storage scratch = device.scratch();
  sorted->matrix.arrays = device.converter().sort_by_row(from, permutation, sorted->storage, scratch);
  return sorted;
}

}  // namespace lacuna
