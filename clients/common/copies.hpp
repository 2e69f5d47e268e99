#pragma once

#include <cstddef>
#include <cstdint>

#include "common/device.hpp"
#include "common/matrix.hpp"

namespace lacuna::clients {

// Copies of a range of device memory; the first is the range itself.
class Copies {
 public:
  Copies() = default;
  Copies(Device& device, void* first, int64_t bytes, size_t count);
  Copies(Device& device, const lacuna_dense& view, size_t count) : Copies(device, view.data, span_bytes(view), count) {}

  [[nodiscard]] void* at(size_t copy) const;
  [[nodiscard]] lacuna_dense moved(lacuna_dense view, size_t copy) const;

 private:
  void* first_ = nullptr;
  int64_t pitch_ = 0;
  Buffer others_;
};

}  // namespace lacuna::clients
