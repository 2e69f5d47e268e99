// Chooses the kernel for a product on a GPU. Everything here is a pure function.
#pragma once

#include <optional>
#include <vector>

#include "kernels/family.hpp"

namespace lacuna {

// Empty if no kernel takes these types.
std::optional<Choice> choose(const Shape& shape, const DeviceTraits& device);
// Every kernel that can run the shape, with each split that the model weighs; the favourite first.
std::vector<Choice> candidates(const Shape& shape, const DeviceTraits& device);
// Empty if the kernel cannot run the shape with this many splits.
std::optional<Choice> estimate(const Shape& shape, const DeviceTraits& device, int kernel, int splits);

std::vector<int> kernels_of(const DeviceTraits& device);
const char* kernel_name(int kernel);

}  // namespace lacuna
