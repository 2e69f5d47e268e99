#include "common/output.hpp"

#include <algorithm>
#include <stdexcept>

namespace lacuna::clients {
namespace {

constexpr int64_t guard_bytes = 1024;

}  // namespace

std::byte poison_byte(lacuna_type type) {
  if (type == LACUNA_F8_E4M3_FNUZ || type == LACUNA_F8_E5M2_FNUZ) return std::byte{0x80};
  return is_integer_type(type) ? std::byte{0x85} : std::byte{0xff};
}

Output::Output(Device& device, const lacuna_dense& layout, int64_t misalignment)
    : device_(&device),
      lead_bytes_(guard_bytes + (misalignment * element_bytes(layout.type))),
      bytes_(lead_bytes_ + span_bytes(layout) + guard_bytes),
      memory_{device.allocate(bytes_), layout} {
  memory_.view.data = memory_.buffer.get() + lead_bytes_;
  poison();
}

void Output::poison() { device_->fill(memory_.buffer.get(), poison_byte(view().type), bytes_); }

void Output::reset_to(const lacuna_dense& values) {
  poison();
  device_->copy(view().data, values.data, span_bytes(values));
}

Matrix Output::download() const {
  Matrix copy{device_->allocate_on_host(bytes_), view()};
  copy.view.data = copy.buffer.get() + lead_bytes_;
  device_->copy(copy.buffer.get(), memory_.buffer.get(), bytes_);
  return copy;
}

Verdict Output::check_guards(const Matrix& downloaded) const {
  const std::byte poison = poison_byte(view().type);
  const std::byte* first_element = downloaded.buffer.get() + lead_bytes_;
  Verdict verdict;
  const auto check = [&](const std::byte* first, int64_t bytes) {
    const std::byte* changed = std::find_if(first, first + bytes, [&](std::byte byte) { return byte != poison; });
    if (changed != first + bytes && verdict.ok()) {
      verdict.fault = "a stray store at byte " + std::to_string(changed - first_element) + " of the output";
    }
  };
  check(downloaded.buffer.get(), lead_bytes_);
  if (!for_each_gap(downloaded.view, check)) throw std::invalid_argument("an output's axes overlap or interleave");
  check(downloaded.buffer.get() + bytes_ - guard_bytes, guard_bytes);
  return verdict;
}

bool Output::untouched() const {
  const Matrix copy = download();
  return std::count(copy.buffer.get(), copy.buffer.get() + bytes_, poison_byte(view().type)) == bytes_;
}

}  // namespace lacuna::clients
