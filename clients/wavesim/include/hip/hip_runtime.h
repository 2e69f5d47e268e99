// HIP's kernel language as plain C++.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "hip/hip_runtime_api.h"
#include "wavesim/buffers.hpp"
#include "wavesim/builtins.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)

// Those of the lane that is running.
WAVESIM_API extern dim3 threadIdx, blockIdx, blockDim, gridDim;

WAVESIM_API void __syncthreads();
// NOLINTEND(bugprone-reserved-identifier)

namespace wavesim {

WAVESIM_API hipError_t launch(dim3 grid, dim3 block, const std::function<void()>& thread);
WAVESIM_API void note_atomic();

// A lane is never interrupted, so a plain update is atomic.
template <class T>
T update_atomically(T* address, std::type_identity_t<T> value) {
  note_atomic();
  return std::exchange(*address, value);
}

}  // namespace wavesim

template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return wavesim::update_atomically(address, *address + value);
}
template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return wavesim::update_atomically(address, std::min(*address, value));
}
template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return wavesim::update_atomically(address, std::max(*address, value));
}

template <class... Parameters>
hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                           size_t /*shared_bytes*/, hipStream_t /*stream*/) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return wavesim::launch(grid, block, [&] { kernel(*static_cast<Parameters*>(arguments[Index])...); });
  }(std::index_sequence_for<Parameters...>{});
}
