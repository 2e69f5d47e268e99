// Finds the 2:4 pattern that a weight already has.
#pragma once

#include <cstdint>
#include <lacuna/lacuna.hpp>
#include <optional>

#include "convert/checkpoint.hpp"

namespace lacuna::convert {

// Whether a dense tensor has at most two non-zeros in each group of four along the axis. It reads little of one that
// has more. A sparse tensor is not read, and gives false.
bool is_2_4_along(const Handle& host, const Checkpoint& checkpoint, const lacuna_tensor_info& tensor, int32_t axis);

// The one of two axes along which the tensor has been pruned to 2:4. Nothing if it fits both or neither, or has so few
// non-zeros that it may fit by chance.
std::optional<int32_t> axis_of_pattern(const Handle& host, const Checkpoint& checkpoint,
                                       const lacuna_tensor_info& tensor, int32_t first, int32_t second);

}  // namespace lacuna::convert
