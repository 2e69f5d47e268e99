// Measured choices that override the cost model.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "runtime/device.hpp"

namespace lacuna {

class Tuning {
 public:
  void add(const Shape& shape, const Choice& choice);
  // The entry that is nearest in N and then in the stored values, if it is within a quarter in both.
  [[nodiscard]] std::optional<Choice> find(const Shape& shape) const;

  // What becomes of a file for another device: it is an error, or gives an empty tuning.
  enum class OtherDevice : uint8_t { refuse, pass_over };
  static Tuning load(const std::string& path, const Device& device, OtherDevice other_device);
  void save(const std::string& path, const Device& device) const;

 private:
  // The route, the codes, the operation, A's layout, the three types, the four flags that the file names, the block
  // size, batch, M and K.
  using Family = std::tuple<lacuna_route, lacuna_codes, Operation, bool, lacuna_type, lacuna_type, lacuna_type, bool,
                            bool, bool, bool, int64_t, int64_t, int64_t, int64_t>;
  using Sizes = std::pair<int64_t, int64_t>;  // N, and the stored values
  static Family family_of(const Shape& shape);

  std::map<Family, std::map<Sizes, Choice>> entries_;
};

std::optional<int> kernel_named(const Device& device, std::string_view name);

}  // namespace lacuna
