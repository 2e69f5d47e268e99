// A handle's choice of kernel: the forced one, else the tuning's, else the cost model's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "runtime/device.hpp"
#include "runtime/tuning.hpp"

namespace lacuna {

struct Decision {
  Shape shape;
  Choice choice;
};

class Chooser {
 public:
  explicit Chooser(const Device& device);

  // Allocates nothing for a shape that it has lately seen.
  const Decision& decide(const Shape& shape);
  // Ignores what is forced or tuned.
  [[nodiscard]] Decision by_cost_model(const Shape& shape) const;

  // Splits of 0 leave their number to the cost model.
  void force(const std::optional<Choice>& choice);
  void set_tuning(Tuning tuning);
  void record(const Decision& decision);
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }

  // The calling thread's last product, if that came through here, and otherwise the last that did. It is empty if the
  // product had nothing to do.
  [[nodiscard]] const std::optional<Decision>& last() const;
  void set_last(const std::optional<Decision>& decision);
  void forget_decisions();

 private:
  [[nodiscard]] Choice choose(const Shape& shape) const;
  [[nodiscard]] Choice apply_forced(const Shape& shape, const Choice& forced) const;

  // Shapes with one hash take turns in a model, as a gate and its up projection do, so a set keeps several.
  using CacheSet = std::array<Decision, 8>;  // the newest first; an unused entry has m = 0, which no shape has
  static constexpr int cache_bits = 4;

  const Device* device_;
  uint64_t serial_;  // unlike an address, no later chooser has the same
  std::optional<Decision> last_;
  std::optional<Choice> forced_;
  Tuning tuning_;
  std::array<CacheSet, 1U << cache_bits> cache_{};
};

}  // namespace lacuna
