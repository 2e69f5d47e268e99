// The host's way into the product kernels.
#pragma once

#include "common/problem.hpp"
#include "common/unstructured.hpp"
#include "kernels/shared/context.hpp"

namespace lacuna {

// Otherwise only 2:4 has kernels, and there is no GpuConverter.
#ifdef LACUNA_BACKEND_NVIDIA
inline constexpr bool has_every_route = false;
#else
inline constexpr bool has_every_route = true;
#endif

void launch_product(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);
void launch_product(const DenseProduct& product, const Choice& choice, const LaunchContext& context);
void launch_product(const CsrProduct& product, const Choice& choice, const LaunchContext& context);
void launch_product(const BlockedEllProduct& product, const Choice& choice, const LaunchContext& context);

}  // namespace lacuna
