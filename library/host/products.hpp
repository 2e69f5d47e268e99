// The host's products, and the list of their kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/formats.hpp"
#include "host/team.hpp"

namespace lacuna::host {

enum Kernel : int { avx2_thin, avx512, avx2, portable };

// Beyond this, shuffling each column of B costs more than the other kernels' idle lanes do.
inline constexpr int most_thin_cols = 12;

// Each of the thin kernel's sums ends by adding up its lanes, which only a long K repays.
inline bool is_thin(int64_t n, int64_t k) { return n <= 2 || (n <= most_thin_cols && k >= 16 * n); }

// Those that this CPU can run, the fastest for such a product first.
std::vector<int> kernels(bool thin);
const char* kernel_name(int kernel);
bool can_run(int kernel, lacuna_route route, lacuna_type a_type);

void multiply(const StructuredProduct& product, int kernel, Team& team);
void spmm_thin(const StructuredProduct& product, Team& team);
void multiply(const CsrProduct& product, int kernel, Team& team);
void multiply(const BlockedEllProduct& product, int kernel, Team& team);
void multiply(const CompactProduct& product, int kernel, Team& team);
void multiply(const DenseProduct& product, int kernel, Team& team);
void sample(const AnyProduct& product, int kernel, Team& team);

}  // namespace lacuna::host
