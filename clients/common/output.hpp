// An output on the device that shows what was left unwritten, and what was written beside it.
#pragma once

#include <lacuna/lacuna.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "common/device.hpp"
#include "common/matrix.hpp"

namespace lacuna::clients {

struct [[nodiscard]] Verdict {
  std::string fault;  // empty if all is well

  [[nodiscard]] bool ok() const { return fault.empty(); }
};

// Repeated, this byte is a NaN, or for integers an unlikely value.
std::byte poison_byte(lacuna_type type);

class Output {
 public:
  // Poisoned already. The layout's own data is ignored.
  Output(Device& device, const lacuna_dense& layout, int64_t misalignment = 0);

  [[nodiscard]] const lacuna_dense& view() const { return memory_.view; }

  // The elements, the padding between them, and the guard bytes before and after.
  void poison();
  // Poisons, then copies a view of the same layout, with its padding, from either side.
  void reset_to(const lacuna_dense& values);
  // With the guard bytes; waits for the handle's stream.
  [[nodiscard]] Matrix download() const;
  // Whether every byte of a download that belongs to no element is still poison.
  Verdict check_guards(const Matrix& downloaded) const;
  // Whether every byte is still poison.
  [[nodiscard]] bool untouched() const;

 private:
  Device* device_;
  int64_t lead_bytes_;
  int64_t bytes_;
  Matrix memory_;
};

}  // namespace lacuna::clients
