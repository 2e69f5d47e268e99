// Holds the library to one case of a size file.
#pragma once

#include "common/case.hpp"
#include "common/device.hpp"
#include "common/output.hpp"

namespace lacuna::clients {

// Where there are none, a case that asks for a graph runs without one.
bool has_graphs(const Device& device);

// A valid case must give the reference's result, in each way that its test asks for. Any other must be refused.
Verdict check_case(Device& device, const Case& product);

}  // namespace lacuna::clients
