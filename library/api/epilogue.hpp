#pragma once

#include <lacuna/lacuna.h>

#include "api/views.hpp"
#include "common/problem.hpp"

namespace lacuna {

// An input of a product has one batch item for all of D's, or one for each.
void check_batch(const char* name, int64_t batch, const Operand& d);

Epilogue check_epilogue(const lacuna_epilogue& epilogue, const Operand& d);

}  // namespace lacuna
