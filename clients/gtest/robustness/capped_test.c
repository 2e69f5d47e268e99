/* A dense and a sparse product, for CTest to run in a small address space. lacuna-test itself needs a large one. */
#include <lacuna/lacuna.h>
#include <stdio.h>

enum { side = 512 };

static float ones[side * side];
static float sums[side * side];

int main(void) {
  for (int i = 0; i < side * side; ++i) ones[i] = 1;
  const lacuna_dense a = lacuna_row_major(ones, LACUNA_F32, side, side, side);
  const lacuna_dense d = lacuna_row_major(sums, LACUNA_F32, side, side, side);
  lacuna_epilogue adding = lacuna_default_epilogue();
  adding.beta = 1;
  adding.c = &d;

  lacuna_handle handle = NULL;
  lacuna_sparse csr = NULL;
  lacuna_status status = lacuna_create(&handle, LACUNA_DEVICE_HOST);
  if (status == LACUNA_SUCCESS) status = lacuna_gemm(handle, &a, &a, &d, NULL);
  if (status == LACUNA_SUCCESS)
    status = lacuna_sparse_from_dense(handle, &a, LACUNA_FORMAT_CSR, LACUNA_PRUNE_NONE, &csr);
  if (status == LACUNA_SUCCESS) status = lacuna_spmm(handle, csr, &a, &d, &adding);
  if (status != LACUNA_SUCCESS) puts(lacuna_last_error());
  lacuna_sparse_destroy(csr);
  lacuna_destroy(handle);

  int wrong = 0;
  for (int i = 0; i < side * side; ++i) wrong += sums[i] != 2 * side;
  printf("%d of %d sums are wrong\n", wrong, side * side);
  return wrong == 0 ? 0 : 1;
}
