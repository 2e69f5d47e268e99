#ifdef LACUNA_BACKEND_NVIDIA
#include <cuda_runtime.h>
using Stream = cudaStream_t;
#else
#include <hip/hip_runtime.h>
using Stream = hipStream_t;
#endif

#include "bench/probes.hpp"

namespace lacuna::clients::bench {
namespace {

__global__ void add_one(float* floats) { floats[(blockIdx.x * block_threads) + threadIdx.x] += 1; }

__global__ void do_nothing() {}

__global__ void copy(uint4* to, const uint4* from) {
  const unsigned index = (blockIdx.x * block_threads) + threadIdx.x;
  to[index] = from[index];
}

// The store never happens, but the compiler cannot know.
__global__ void read_zeros(uint4* zeros) {
  const unsigned index = (blockIdx.x * block_threads) + threadIdx.x;
  const uint4 words = zeros[index];
  if ((words.x | words.y | words.z | words.w) != 0) zeros[index].x = 0;
}

}  // namespace

void launch_foreign_kernel(void* floats, int64_t blocks, void* stream) {
  add_one<<<static_cast<unsigned>(blocks), block_threads, 0, static_cast<Stream>(stream)>>>(
      static_cast<float*>(floats));
}

void launch_empty_kernel(void* stream) { do_nothing<<<1, 1, 0, static_cast<Stream>(stream)>>>(); }

void launch_read_kernel(void* zeros, int64_t bytes, void* stream) {
  const auto blocks = static_cast<unsigned>(bytes / (block_threads * sizeof(uint4)));
  read_zeros<<<blocks, block_threads, 0, static_cast<Stream>(stream)>>>(static_cast<uint4*>(zeros));
}

void launch_copy_kernel(void* to, const void* from, int64_t bytes, void* stream) {
  const auto blocks = static_cast<unsigned>(bytes / (block_threads * sizeof(uint4)));
  copy<<<blocks, block_threads, 0, static_cast<Stream>(stream)>>>(static_cast<uint4*>(to),
                                                                  static_cast<const uint4*>(from));
}

}  // namespace lacuna::clients::bench
