/* The API's first example. It is compiled as C11 and, through example_test.cpp, as C++. */
#include <lacuna/lacuna.h>

/* Leaves y = 2 w x + 3 a x, where a is w pruned. Returns the number of calls that failed. */
#ifdef __cplusplus
static int example_in_cpp
#else
int example_in_c
#endif
    (const void* w_data, const void* x_data, void* y_data, int64_t m, int64_t n, int64_t k) {
  int failures = 0;

  lacuna_handle h;
  if (lacuna_create(&h, LACUNA_DEVICE_HOST) != LACUNA_SUCCESS) return 1;

  lacuna_dense w = lacuna_row_major(w_data, LACUNA_F16, m, k, /* ld */ k);
  lacuna_dense x = lacuna_col_major(x_data, LACUNA_F16, k, n, /* ld */ k);
  lacuna_dense y = lacuna_row_major(y_data, LACUNA_F16, m, n, /* ld */ n);

  lacuna_sparse a = NULL;
  failures += lacuna_sparse_from_dense(h, &w, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, &a) != LACUNA_SUCCESS;
  failures += lacuna_spmm(h, a, &x, &y, NULL) != LACUNA_SUCCESS;

  lacuna_epilogue e = lacuna_default_epilogue();
  e.alpha = 2;
  e.beta = 1;
  e.c = &y;
  failures += lacuna_spmm(h, a, &x, &y, &e) != LACUNA_SUCCESS;
  failures += lacuna_gemm(h, &w, &x, &y, &e) != LACUNA_SUCCESS;

  failures += lacuna_sparse_destroy(a) != LACUNA_SUCCESS;
  failures += lacuna_destroy(h) != LACUNA_SUCCESS;
  return failures;
}
