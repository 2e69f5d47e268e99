// The arrays of a bitmap or of quantised 2:4, written and read as lacuna/compact.h describes them.
#pragma once

#include <lacuna/lacuna.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "common/case.hpp"
#include "common/device.hpp"

namespace lacuna::clients {

struct CompactArrays {
  lacuna_compact arrays = lacuna_empty_compact();
  std::vector<Buffer> memory;
};

// In a row.
int64_t scale_groups(const lacuna_compact& arrays);
int64_t segments(const lacuna_compact& arrays);

// The values, the pattern, the offsets, the scales and the zero points. Those that are absent are empty.
std::array<std::span<std::byte>, 5> bytes_of(const lacuna_compact& arrays);

// Uninitialised. Each array ends with its memory, and starts misalignment elements past an aligned address.
CompactArrays host_arrays(Device& device, const lacuna_compact& shape, bool has_zero_points, int64_t misalignment = 0);
CompactArrays copy_to_device(Device& device, const lacuna_compact& arrays, int64_t misalignment = 0);
CompactArrays copy_to_host(Device& device, const lacuna_compact& arrays);

// By the library, whose scales have the matrix's type.
Sparse quantized(const Device& device, const Sparse& sparse, const Quantization& quantization);

// The pattern of a pruned matrix on the host, in the case's format. A bitmap without codes has its values too. Codes
// only follow them: scales and zero points are random, so that every code occurs, and small integers stay exact.
CompactArrays encoded(Device& device, const Case& product, const lacuna_dense& pruned);

// The scale and the zero point of one group, counted over all rows, of arrays on the host.
struct Scaling {
  double scale = 1;
  int zero_point = 0;
};
Scaling scaling_of(const lacuna_compact& arrays, int64_t group);
// The weights of arrays on the host, into a view of their type and shape.
void decode(const lacuna_compact& arrays, const lacuna_dense& dense);

}  // namespace lacuna::clients
