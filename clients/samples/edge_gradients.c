/* The gradient of a graph's edge weights under the loss sum(A * X): each edge gets the sum of its neighbour's features.
 * Then each node takes the greatest of its neighbours' features. It runs on the default device. */
#include "sample.h"

enum { NODES = 3, EDGES = 4, FEATURES = 2 };

int main(void) {
  const int32_t offsets[NODES + 1] = {0, 2, 2, 4};
  const int32_t neighbours[EDGES] = {1, 2, 0, 1};
  const float features[NODES][FEATURES] = {{1, 30}, {2, 20}, {4, 10}};
  const float one = 1;
  const float expected_gradient[EDGES] = {22, 14, 31, 22};
  const float expected_max[NODES][FEATURES] = {{4, 20}, {0, 0}, {2, 30}};
  float gradient[EDGES] = {0};
  float greatest[NODES][FEATURES] = {{0}};

  lacuna_handle handle = NULL;
  check(lacuna_create(&handle, LACUNA_DEVICE_DEFAULT));
  void* memory[] = {to_device(handle, offsets, sizeof offsets),   to_device(handle, neighbours, sizeof neighbours),
                    to_device(handle, features, sizeof features), to_device(handle, &one, sizeof one),
                    to_device(handle, gradient, sizeof gradient), to_device(handle, greatest, sizeof greatest)};
  lacuna_csr arrays = lacuna_csr_shape(LACUNA_F32, NODES, NODES, EDGES);
  arrays.offsets = memory[0];
  arrays.indices = memory[1];
  lacuna_sparse graph = NULL;
  check(lacuna_sparse_wrap_csr(handle, &arrays, &graph));
  const lacuna_dense x = lacuna_row_major(memory[2], LACUNA_F32, NODES, FEATURES, FEATURES);

  /* The gradient of the output is all ones, which strides of 0 make of a single one. */
  const lacuna_dense upstream = lacuna_strided(memory[3], LACUNA_F32, NODES, FEATURES, 0, 0);
  const lacuna_dense x_transposed = lacuna_transposed(x);
  const lacuna_dense values = lacuna_row_major(memory[4], LACUNA_F32, 1, EDGES, EDGES);
  check(lacuna_sddmm(handle, &upstream, &x_transposed, graph, &values, NULL));
  check(lacuna_copy(handle, gradient, values.data, sizeof gradient));
  for (int edge = 0; edge < EDGES; ++edge) expect(0, edge, gradient[edge], expected_gradient[edge]);

  const lacuna_reduction max = lacuna_default_reduction(LACUNA_REDUCE_MAX);
  const lacuna_dense y = lacuna_row_major(memory[5], LACUNA_F32, NODES, FEATURES, FEATURES);
  check(lacuna_spmm_reduce(handle, graph, &x, &y, &max, NULL));
  check(lacuna_copy(handle, greatest, y.data, sizeof greatest));
  for (int i = 0; i < NODES * FEATURES; ++i) {
    expect(i / FEATURES, i % FEATURES, greatest[i / FEATURES][i % FEATURES], expected_max[i / FEATURES][i % FEATURES]);
  }

  check(lacuna_sparse_destroy(graph));
  for (size_t i = 0; i < sizeof memory / sizeof *memory; ++i) check(lacuna_free(handle, memory[i]));
  check(lacuna_destroy(handle));
  return 0;
}
