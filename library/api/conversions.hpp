// Between dense matrices and 2:4 arrays, for the calls on the caller's memory and on sparse objects alike.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>

#include "api/views.hpp"
#include "runtime/device.hpp"

namespace lacuna {

void check_prune(lacuna_prune prune);
void check_unscaled(const lacuna_2_4& arrays);
// The dense input of a conversion.
Operand read_weights(const lacuna_dense* dense);
void check_same_matrix(const Operand& operand, lacuna_type type, const Dimensions& extents, const char* other);

// Runs a job that looks for something, and waits for the first index at which it is found, or -1.
int64_t search(Device& device, FormatJob job);
void require_2_4(Device& device, const Operand& dense);

// With a gate, nothing is written unless that holds -1 by then.
void compress(Device& device, const Operand& dense, lacuna_prune prune, const lacuna_2_4& arrays, int64_t* gate);
void expand(Device& device, const lacuna_2_4& arrays, const Operand& dense);

}  // namespace lacuna
