// Kernels that show a GPU's limits. Each is started on a hipStream_t or cudaStream_t.
#pragma once

#include <cstdint>

namespace lacuna::clients::bench {

void launch_empty_kernel(void* stream);
// bytes is a multiple of 4096.
void launch_copy_kernel(void* to, const void* from, int64_t bytes, void* stream);

}  // namespace lacuna::clients::bench
