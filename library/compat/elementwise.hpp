// The drop-in has no kernels of its own. A product with K = 0 is its epilogue alone, which serves for element-wise
// work.
#pragma once

#include <lacuna/lacuna.h>

namespace lacuna::compat {

// D = scale_d * activation(beta * C + bias), in the order of the handle's stream.
void apply_epilogue(lacuna_handle handle, const lacuna_dense& d, const lacuna_epilogue& epilogue);

// Between views of one type and shape, whatever their strides.
void copy_elements(lacuna_handle handle, lacuna_dense from, lacuna_dense to);

}  // namespace lacuna::compat
