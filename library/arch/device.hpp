// What kernels may ask of a GPU. Both vendors' headers define the same names in lacuna::arch.
#pragma once

#ifdef LACUNA_BACKEND_NVIDIA
#include "arch/nvidia/device.hpp"
#else
#include "arch/amd/device.hpp"
#endif
