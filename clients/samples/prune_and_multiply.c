/* From a dense matrix to 2:4 to a product, on the first GPU or else on the host. It needs no GPU runtime's header. */
#include "sample.h"

enum { M = 2, N = 3, K = 8 };

int main(void) {
  /* Pruning keeps the two largest of each four:
   *   0  0  3  4    0 -6  0  8
   *   9  0 -7  0    5  4  0  0 */
  const int8_t weights[M][K] = {{1, 2, 3, 4, 5, -6, 1, 8}, {9, 1, -7, 2, 5, 4, 3, 2}};
  const int8_t inputs[N][K] = {{1, 1, 1, 1, 1, 1, 1, 1}, {1, 2, 3, 4, 5, 6, 7, 8}, {1, 0, 0, 0, 0, 0, 0, -1}};
  const int32_t expected[M][N] = {{9, 53, -8}, {11, 37, 9}};
  int32_t result[M][N] = {{0}};

  lacuna_handle handle = NULL;
  check(lacuna_create(&handle, LACUNA_DEVICE_DEFAULT));
  const lacuna_dense w = lacuna_row_major(to_device(handle, weights, sizeof weights), LACUNA_I8, M, K, K);
  const lacuna_dense x = lacuna_col_major(to_device(handle, inputs, sizeof inputs), LACUNA_I8, K, N, K);
  const lacuna_dense y = lacuna_row_major(to_device(handle, result, sizeof result), LACUNA_I32, M, N, N);

  lacuna_sparse a = NULL;
  check(lacuna_sparse_from_dense(handle, &w, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, &a));
  check(lacuna_free(handle, w.data)); /* a holds its own copy */
  check(lacuna_spmm(handle, a, &x, &y, NULL));

  check(lacuna_copy(handle, result, y.data, sizeof result));
  for (int row = 0; row < M; ++row) {
    for (int col = 0; col < N; ++col) expect(row, col, result[row][col], expected[row][col]);
  }

  check(lacuna_free(handle, x.data));
  check(lacuna_free(handle, y.data));
  check(lacuna_sparse_destroy(a));
  check(lacuna_destroy(handle));
  return 0;
}
