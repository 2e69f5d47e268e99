/* Without HIP there is no kernel language, only the calls of the runtime. */
#include <hip/hip_runtime_api.h>
