// A sparse matrix as the reference and the peers hold it.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <vector>

#include "common/case.hpp"
#include "common/matrix.hpp"
#include "common/pattern.hpp"

namespace lacuna::clients {

struct Csr {
  Pattern pattern;
  std::vector<Complex> values;
};

// The nonzeros of one item of a view on the host.
Csr csr_of(const lacuna_dense& dense, int64_t item = 0);
// Values of the type.
Csr with_random_values(Device& device, Pattern pattern, lacuna_type type, Data data, uint64_t seed);
// Into each item of a view on the host.
void scatter(const Csr& csr, const lacuna_dense& dense);

// Zeros this share of the elements of a view on the host, or of the blocks in each row of blocks, at random.
void drop_elements(const lacuna_dense& dense, double share, uint64_t seed);
void drop_blocks(const lacuna_dense& dense, double share, int64_t side, uint64_t seed);
// The same for exactly that share of every so many columns.
void drop_periodically(const lacuna_dense& dense, double share, int64_t period, uint64_t seed);
// What a pattern without values stands for.
void set_nonzeros_to_one(const lacuna_dense& dense);

// With 32-bit offsets and indices if both fit.
struct DeviceCsr {
  DeviceCsr(Device& device, const Csr& csr, lacuna_type type);

  std::vector<Buffer> memory;  // the offsets, the indices and the values
  lacuna_csr arrays;
};

}  // namespace lacuna::clients
