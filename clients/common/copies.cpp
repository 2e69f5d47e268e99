#include "common/copies.hpp"

#include <algorithm>

namespace lacuna::clients {

Copies::Copies(Device& device, void* first, int64_t bytes, size_t count)
    : first_(first), pitch_((bytes + 1023) / 1024 * 1024) {
  if (first == nullptr) return;
  const auto others = static_cast<int64_t>(count) - 1;
  if (others < 1) return;
  others_ = device.allocate(pitch_ * others);
  device.copy(others_.get(), first, bytes);
  // Each transfer waits for the device, so each doubles the number of copies.
  for (int64_t done = 1; done < others; done *= 2) {
    device.copy(others_.get() + (done * pitch_), others_.get(), std::min(done, others - done) * pitch_);
  }
}

void* Copies::at(size_t copy) const { return copy == 0 || !others_ ? first_ : others_.get() + ((copy - 1) * pitch_); }

lacuna_dense Copies::moved(lacuna_dense view, size_t copy) const {
  view.data = at(copy);
  return view;
}

}  // namespace lacuna::clients
