// A handle's choice of kernel: the forced one, else the tuning's, else the cost model's.
#pragma once

#include <array>
#include <optional>

#include "api/device.hpp"
#include "api/tuning.hpp"

namespace lacuna {

struct Decision {
  Shape shape;
  Choice choice;
};

class Chooser {
 public:
  explicit Chooser(const Device& device) : device_(&device) {}

  // Allocates nothing for a shape that it has lately seen.
  const Decision& decide(const Shape& shape);

  // Splits of 0 leave their number to the cost model.
  void force(const std::optional<Choice>& choice);
  void set_tuning(Tuning tuning);
  void record(const Decision& decision);
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }

  std::optional<Decision> last;  // empty if the last product had nothing to do

 private:
  [[nodiscard]] Choice choose(const Shape& shape) const;
  [[nodiscard]] Choice apply_forced(const Shape& shape, const Choice& forced) const;

  static constexpr int cache_bits = 6;

  const Device* device_;
  std::optional<Choice> forced_;
  Tuning tuning_;
  std::array<Decision, 1U << cache_bits> cache_{};  // an unused entry has m = 0, which no shape has
};

}  // namespace lacuna
