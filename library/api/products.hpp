// The steps that the entry points of all products share.
#pragma once

#include <array>

#include "api/checks.hpp"
#include "api/handle.hpp"

namespace lacuna {

// Of a product's three operands. The route is A's own.
void check_types(lacuna_type a, lacuna_type b, lacuna_type d, lacuna_route route);

// A product writes D and the workspace.
void check_not_written(const Device& device, const Operand& d, const Region& input);
void check_factor(const Device& device, const Operand& factor, const Operand& d);
// The caller may have written the arrays since the last product. Only the host can look without waiting.
void check_contents(Device& device, const lacuna_sparse_s& sparse);

std::array<Region, 8> regions_of(const Epilogue& epilogue, const Dimensions& extents);
// Checks D's pointer too. The epilogue may be null.
Epilogue read_epilogue(const Device& device, const lacuna_epilogue* epilogue, const Operand& d);

// For a product that cannot use the copy that optimising has made. It checks all but the types.
AnyProduct product_of_own_arrays(Device& device, const lacuna_sparse_s& a, const Operand& b, const Operand& d,
                                 const lacuna_epilogue* epilogue);

void run(lacuna_handle_s& handle, const AnyProduct& product, const Decision& decision);
// Chooses a kernel and runs it, unless D is empty.
void multiply(lacuna_handle_s& handle, const AnyProduct& product);
// The whole of lacuna_spmm, once its operands have been read.
void spmm(lacuna_handle_s& handle, const lacuna_sparse_s& a, const Operand& b, const Operand& d,
          const lacuna_epilogue* epilogue);

}  // namespace lacuna
