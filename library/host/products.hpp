// The host's two products, and the list of their kernels.
#pragma once

#include <vector>

#include "common/problem.hpp"
#include "host/team.hpp"

namespace lacuna::host {

enum Kernel : int { avx512, avx2, portable, cblas };

// Those that this CPU can run, the fastest first.
std::vector<int> kernels();
const char* kernel_name(int kernel);
bool can_run(int kernel, bool dense, lacuna_type a_type);

void spmm(const StructuredProduct& product, int kernel, Team& team);
void gemm(const DenseProduct& product, Team& team);

}  // namespace lacuna::host
