// What the families with tiles have in common when they answer the selector.
#pragma once

#include "kernels/estimate/amd_model.hpp"
#include "kernels/estimate/loop_model.hpp"

namespace lacuna {

// As in tiled_f16_128x64x64_k: the family and A's format, the types, the tile, and the axes that A and B run along.
std::string tile_name(const std::string& prefix, KernelSpec spec, const std::string& detail = "");
std::string with_format(const std::string& family, const KernelSpec& spec);

bool accepts_tiles(const KernelSpec& spec, const Shape& shape);
// The same for a loop that copy engines feed.
bool accepts_copied_tiles(const KernelSpec& spec, const Shape& shape);
int next_tile_splits(const Candidate& candidate);

using TermsOf = LoopTerms (*)(const Candidate&);
using AmdTermsOf = AmdLoopTerms (*)(const Candidate&);

std::optional<double> estimate_tiles_us(const Candidate& candidate, TermsOf terms_of);
std::optional<double> estimate_tiles_us(const Candidate& candidate, AmdTermsOf terms_of);

using EstimateUs = std::optional<double> (*)(const Candidate&);

// For a loop that runs on aligned copies of the operands that are not aligned.
std::optional<double> estimate_realigned_us(const Candidate& candidate, EstimateUs aligned_us);

}  // namespace lacuna
