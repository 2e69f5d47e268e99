// The host's way into the product kernels.
#pragma once

#include "formats/formats.hpp"
#include "kernels/shared/context.hpp"

namespace lacuna {

void launch_product(const StructuredProduct& product, const Choice& choice, const LaunchContext& context);
void launch_product(const DenseProduct& product, const Choice& choice, const LaunchContext& context);
void launch_product(const CsrProduct& product, const Choice& choice, const LaunchContext& context);
void launch_product(const BlockedEllProduct& product, const Choice& choice, const LaunchContext& context);

}  // namespace lacuna
