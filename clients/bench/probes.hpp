// Kernels that show a GPU's limits. Each is started on a hipStream_t or cudaStream_t.
#pragma once

#include <cstdint>

namespace lacuna::clients::bench {

inline constexpr unsigned block_threads = 256;

// It stands for whatever a model runs between two products: each thread adds 1 to a float.
void launch_foreign_kernel(void* floats, int64_t blocks, void* stream);
constexpr int64_t foreign_bytes(int64_t blocks) { return blocks * block_threads * int64_t{sizeof(float)}; }

void launch_empty_kernel(void* stream);
// These two take whole multiples of 4096 bytes.
void launch_read_kernel(void* zeros, int64_t bytes, void* stream);
void launch_copy_kernel(void* to, const void* from, int64_t bytes, void* stream);

}  // namespace lacuna::clients::bench
