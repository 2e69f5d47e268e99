/* For the builds without HIP: the calls on memory, streams and devices that surround those of hipSPARSELt. */
#ifdef LACUNA_HIP_ON_CUDA
#include <hip/lacuna_on_cuda.h>
#else
#include <hip/lacuna_on_host.h>
#endif
