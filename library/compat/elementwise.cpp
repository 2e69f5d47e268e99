#include "compat/elementwise.hpp"

#include "common/calls.hpp"

namespace lacuna::compat {

void apply_epilogue(lacuna_handle handle, const lacuna_dense& d, const lacuna_epilogue& epilogue) {
  const lacuna_type input = d.type == LACUNA_I32 ? LACUNA_I8 : d.type;
  const lacuna_dense a = lacuna_row_major(nullptr, input, d.rows, 0, 0);
  const lacuna_dense b = lacuna_col_major(nullptr, input, 0, d.cols, 0);
  succeed(lacuna_gemm(handle, &a, &b, &d, &epilogue));
}

void copy_elements(lacuna_handle handle, lacuna_dense from, lacuna_dense to) {
  // An FP8 result would saturate an infinity, so those codes move as integers.
  if (lacuna_type_size(from.type) == 1) from.type = to.type = LACUNA_I8;
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.beta = 1;
  epilogue.c = &from;
  apply_epilogue(handle, to, epilogue);
}

}  // namespace lacuna::compat
