// Learns which axis of each weight runs over its layer's inputs. docs/convert.md lists the signs.
#pragma once

#include <lacuna/lacuna.hpp>
#include <vector>

#include "convert/checkpoint.hpp"
#include "convert/layout.hpp"

namespace lacuna::convert {

// One for each of the weights, which have two axes or more. Refuses a weight whose signs conflict, or are missing
// where its name is used both ways.
std::vector<Layout> learn_layouts(const Handle& host, const Checkpoint& checkpoint,
                                  const std::vector<const lacuna_tensor_info*>& weights);

}  // namespace lacuna::convert
