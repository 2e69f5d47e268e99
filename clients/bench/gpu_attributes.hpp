// What the GPU's runtime tells the library's cost model.
#pragma once

#include <vector>

namespace lacuna::clients::bench {

struct GpuAttribute {
  const char* key;
  int value;
};

// In GPU builds only.
std::vector<GpuAttribute> gpu_attributes(int ordinal);

}  // namespace lacuna::clients::bench
