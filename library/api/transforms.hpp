#pragma once

#include "runtime/sparse.hpp"

namespace lacuna {

// Fills a repacked copy. A stored zero stays part of the pattern, since an update may give it a value.
void refill(Device& device, const Matrix& from, const Matrix& to, bool values_only);

// A new matrix from a valid one of any layout but COO and CSC.
Owned convert(Device& device, const Matrix& from, lacuna_format format, const Selection& selection,
              const IndexForm& form = {});

}  // namespace lacuna
