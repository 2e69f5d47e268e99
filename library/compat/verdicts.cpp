#include "compat/verdicts.hpp"

#include <algorithm>
#include <string>

#include "compat/elementwise.hpp"

namespace lacuna::compat {
namespace {

// Memory cannot be prepared during a capture, so every slot exists from the start.
constexpr size_t most_captured_calls = 16384;
constexpr int64_t no_bad_group = -1;

// In the rows and columns of the caller's descriptor.
[[noreturn]] void refuse(const char* subject, const Matrix& matrix, int64_t bad_group) {
  const int64_t groups = (matrix.cols + 3) / 4;
  const int64_t line = bad_group / groups;
  const int64_t group = bad_group % groups;
  const bool batched = matrix.stored_view(nullptr).batch_count > 1;
  fail(LACUNA_NOT_2_4, subject,
       " is not 2:4: ", batched ? "batch item " + std::to_string(line / matrix.rows) + ", " : "",
       matrix.is_transposed ? "column " : "row ", line % matrix.rows, ", group ", group,
       matrix.is_transposed ? " (rows " : " (columns ", 4 * group, " to ", std::min(4 * group + 3, matrix.cols - 1),
       ") has more than two non-zeros; prune it first");
}

lacuna_dense halves_of(const int64_t* index) { return lacuna_row_major(index, LACUNA_I32, 1, 2, 2); }

}  // namespace

Verdicts::Verdicts(lacuna_handle handle, bool has_graphs)
    : handle_(handle), capacity_(has_graphs ? most_captured_calls : 0) {
  const std::vector<Slot> blank(capacity_ + 1, {no_bad_group, no_bad_group, no_bad_group});
  const size_t bytes = blank.size() * sizeof(Slot);
  void* memory = nullptr;
  succeed(lacuna_allocate(handle, bytes, &memory));
  slots_ = static_cast<Slot*>(memory);
  if (const lacuna_status status = lacuna_copy(handle, slots_, blank.data(), bytes); status != LACUNA_SUCCESS) {
    lacuna_free(handle, slots_);
    succeed(status);
  }
}

// A graph may outlive the handle, so slots that a graph writes are never freed.
Verdicts::~Verdicts() {
  if (captured_.empty()) lacuna_free(handle_, slots_);
}

void Verdicts::require_2_4(const Matrix& matrix, const void* dense) {
  const lacuna_dense view = matrix.stored_view(dense);
  int64_t* const verdict = &slots_[capacity_].latest;
  int64_t bad_group = no_bad_group;
  succeed(lacuna_2_4_check(handle_, &view, verdict));
  succeed(lacuna_copy(handle_, &bad_group, verdict, sizeof bad_group));
  if (bad_group != no_bad_group) refuse("dense", matrix, bad_group);
}

Verdicts::Slot* Verdicts::reserve(const Matrix& matrix) {
  if (captured_.size() == capacity_) {
    fail(LACUNA_NOT_SUPPORTED, "graphs have captured ", capacity_,
         " calls of Compress on this handle, which is the limit; use a new handle");
  }
  captured_.push_back(matrix);
  return &slots_[captured_.size() - 1];
}

// The verdict's upper half is -1 if the matrix is good and 0 if it is bad, and serves as beta in x = beta * x +
// verdict. For a bad matrix that gives the verdict. For a good one it gives -x - 1, which restores x when it is applied
// twice.
void Verdicts::latch(Slot* slot) {
  const lacuna_dense verdict = halves_of(&slot->latest);
  const lacuna_dense beta = lacuna_scalar(static_cast<const int32_t*>(verdict.data) + 1, LACUNA_I32);
  const auto step = [&](const lacuna_dense& from, const lacuna_dense& to) {
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.c = &from;
    epilogue.device_beta = &beta;
    epilogue.bias = &verdict;
    apply_epilogue(handle_, to, epilogue);
  };
  step(halves_of(&slot->unreported), halves_of(&slot->partial));
  step(halves_of(&slot->partial), halves_of(&slot->unreported));
}

void Verdicts::report_captured() {
  if (captured_.empty()) return;
  std::vector<Slot> slots(captured_.size());
  succeed(lacuna_copy(handle_, slots.data(), slots_, slots.size() * sizeof(Slot)));
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].unreported == no_bad_group) continue;
    succeed(lacuna_copy(handle_, &slots_[i].unreported, &no_bad_group, sizeof no_bad_group));
    refuse("an earlier Compress in a graph wrote nothing, since its matrix", captured_[i], slots[i].unreported);
  }
}

}  // namespace lacuna::compat
