/* A step of a graph network in CSR: each node takes the mean of its neighbours' features. It runs on the host. */
#include "sample.h"

enum { NODES = 4, EDGES = 7, FEATURES = 2 };

int main(void) {
  /* Node i has the neighbours from offsets[i] up to offsets[i + 1]. */
  const int32_t offsets[NODES + 1] = {0, 2, 3, 7, 7};
  const int32_t neighbours[EDGES] = {1, 2, 0, 0, 1, 2, 3};
  const float features[NODES][FEATURES] = {{1, 10}, {2, 20}, {4, 40}, {9, 90}};
  const float expected[NODES][FEATURES] = {{3, 30}, {1, 10}, {4, 40}, {0, 0}};
  float means[NODES][FEATURES];

  lacuna_handle handle = NULL;
  check(lacuna_create(&handle, LACUNA_DEVICE_HOST));

  /* Without values, every edge weighs 1. Wrapping copies nothing and trusts the arrays, so validate them once. */
  lacuna_csr arrays = lacuna_csr_shape(LACUNA_F32, NODES, NODES, EDGES);
  arrays.offsets = offsets;
  arrays.indices = neighbours;
  lacuna_sparse graph = NULL;
  check(lacuna_sparse_wrap_csr(handle, &arrays, &graph));
  check(lacuna_sparse_validate(handle, graph, NULL));

  float shares[NODES];
  for (int node = 0; node < NODES; ++node) {
    const int degree = offsets[node + 1] - offsets[node];
    shares[node] = degree == 0 ? 0 : 1.0F / degree;
  }
  const lacuna_dense row_scale = lacuna_per_row(shares, LACUNA_F32, NODES);
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.row_scale = &row_scale;

  const lacuna_dense x = lacuna_row_major(features, LACUNA_F32, NODES, FEATURES, FEATURES);
  const lacuna_dense y = lacuna_row_major(means, LACUNA_F32, NODES, FEATURES, FEATURES);
  check(lacuna_spmm(handle, graph, &x, &y, &epilogue));
  for (int node = 0; node < NODES; ++node) {
    for (int feature = 0; feature < FEATURES; ++feature) {
      expect(node, feature, means[node][feature], expected[node][feature]);
    }
  }

  check(lacuna_sparse_destroy(graph));
  check(lacuna_destroy(handle));
  return 0;
}
