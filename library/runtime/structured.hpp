// 2:4 arrays, whether the caller's or a sparse object's: their layout in a buffer, and the passes over them.
#pragma once

#include "runtime/device.hpp"

namespace lacuna {

size_t packed_bytes(const lacuna_2_4& arrays, lacuna_packing packing);
void place(lacuna_2_4& arrays, lacuna_packing packing, std::byte* buffer);
Structured structured_of(const lacuna_2_4& arrays);

// Runs a job that looks for something, and waits for the first index at which it is found, or -1.
int64_t search(Device& device, FormatJob job);
// With a first_bad, the check is stream-ordered and leaves its answer there. Without one, it waits and refuses.
void check_2_4(Device& device, const Operand& dense, int64_t* first_bad = nullptr);
void prune_2_4(Device& device, const Operand& dense, lacuna_prune prune, const View& pruned);
// Without pruning it checks the matrix first, as above, and writes nothing unless that passes.
void compress_2_4(Device& device, const Operand& dense, lacuna_prune prune, const Structured& arrays,
                  int64_t* first_bad);
void expand_2_4(Device& device, const Structured& arrays, const Operand& dense);

}  // namespace lacuna
