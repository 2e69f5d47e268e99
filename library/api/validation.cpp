#include "api/validation.hpp"

#include <string>

#include "api/handle.hpp"
#include "api/structs.hpp"
#include "runtime/sparse.hpp"

namespace lacuna {
namespace {

const char* line_name(const Matrix& matrix) {
  if (std::holds_alternative<Csc>(matrix.arrays)) return "column";
  const bool by_rows = std::holds_alternative<Csr>(matrix.arrays) || std::holds_alternative<Structured>(matrix.arrays);
  return by_rows ? "row" : "block row";
}

[[noreturn]] void refuse(const Matrix& matrix, const Fault& fault) {
  std::string what = std::string(fault.array) + "[" + std::to_string(fault.place) + "]";
  if (matrix.extents.batch > 1) what += " of batch item " + std::to_string(fault.item);
  if (fault.kind != LACUNA_FAULT_OFFSET && fault.line >= 0) {
    what += std::string(", in ") + line_name(matrix) + " " + std::to_string(fault.line) + ",";
  }
  if (fault.kind == LACUNA_FAULT_POSITIONS) {
    fail(LACUNA_INVALID_VALUE, what, " is ", fault.value, ", but the two positions of each group must ascend");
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

}  // namespace

void require_valid(Device& device, const Matrix& matrix) {
  if (const auto fault = first_fault(device, matrix)) refuse(matrix, *fault);
}

}  // namespace lacuna

using namespace lacuna;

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
    if (found) refuse(matrix, *found);
  });
}
