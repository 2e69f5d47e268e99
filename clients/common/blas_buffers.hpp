// OpenBLAS maps large buffers as it loads and as it first multiplies, and tries for ever if a limit such as `ulimit -v`
// leaves no room. A program that links this file ends with a message if the first cannot fit.
#pragma once

namespace lacuna::clients {

// Call it before a product by the BLAS. Under a limit it has OpenBLAS take all its other buffers now, or throws.
void reserve_blas_buffers();

}  // namespace lacuna::clients
