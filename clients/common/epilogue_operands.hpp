// The views of a case's epilogue.
#pragma once

#include <lacuna/lacuna.h>

#include "common/case.hpp"
#include "common/device.hpp"
#include "common/matrix.hpp"

namespace lacuna::clients {

// Those that the case does not ask for are absent.
struct EpilogueOperands {
  Matrix c;
  Matrix alpha;
  Matrix beta;
  Matrix bias;
  Matrix row_scale;
  Matrix col_scale;
  Matrix scale_d;
  Matrix residual;

  // It points into this object.
  [[nodiscard]] lacuna_epilogue epilogue(const Case& product) const;
  // Of those on the host: one that lies in D's place, or null.
  [[nodiscard]] const Matrix* initial_d(const Case& product) const;
};

// On the host.
EpilogueOperands random_extras(Device& device, const Case& product);
// Those that lie in D's place are left out.
EpilogueOperands copy_to_device(Device& device, const EpilogueOperands& extras, const Case& product);

}  // namespace lacuna::clients
