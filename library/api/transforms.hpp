#pragma once

#include "api/sparse.hpp"

namespace lacuna {

// A new matrix from a valid one of any layout but COO and CSC.
Owned convert(Device& device, const Matrix& from, lacuna_format format, const Selection& selection,
              const IndexForm& form = {});

}  // namespace lacuna
