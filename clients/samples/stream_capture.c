/* A product on a stream of the caller's, captured in a graph once and then replayed. */
#include "sample.h"

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#endif

enum { M = 2, K = 4, REPLAYS = 10 };

static void check_gpu(GPU(Error_t) error) {
  if (error != GPU(Success)) stop(GPU(GetErrorString)(error));
}

/* Records y += a * x. A product never allocates or waits, so it needs no run ahead of the capture. */
static GPU(Graph_t)
    capture(lacuna_handle handle, GPU(Stream_t) stream, lacuna_sparse a, lacuna_dense x, lacuna_dense y) {
  lacuna_epilogue accumulate = lacuna_default_epilogue();
  accumulate.beta = 1;
  accumulate.c = &y;
  GPU(Graph_t) graph = NULL;
  check_gpu(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  check(lacuna_spmm(handle, a, &x, &y, &accumulate));
  check_gpu(GPU(StreamEndCapture)(stream, &graph));
  return graph;
}

int main(void) {
  lacuna_handle handle = NULL;
  lacuna_device_info info = lacuna_empty_device_info();
  check(lacuna_create(&handle, LACUNA_DEVICE_DEFAULT));
  check(lacuna_get_device_info(handle, &info));
  if (info.device == LACUNA_DEVICE_HOST) {
    lacuna_destroy(handle);
    return skip("there is no GPU");
  }

  const int8_t weights[M][K] = {{1, 0, 2, 0}, {0, -3, 0, 4}};
  const int8_t input[K] = {1, 2, 3, 4};
  const int32_t product[M] = {7, 10};
  int32_t sums[M] = {0};

  GPU(Stream_t) stream = NULL;
  check_gpu(GPU(SetDevice)(info.device));
  check_gpu(GPU(StreamCreate)(&stream));
  check(lacuna_set_stream(handle, stream));

  lacuna_sparse a = NULL;
  const lacuna_dense w = lacuna_row_major(to_device(handle, weights, sizeof weights), LACUNA_I8, M, K, K);
  const lacuna_dense x = lacuna_col_major(to_device(handle, input, sizeof input), LACUNA_I8, K, 1, K);
  const lacuna_dense y = lacuna_col_major(to_device(handle, sums, sizeof sums), LACUNA_I32, M, 1, M);
  check(lacuna_sparse_from_dense(handle, &w, LACUNA_FORMAT_2_4, LACUNA_PRUNE_NONE, &a));

  /* The graph holds the addresses of the matrices and of the handle's workspace, so they must outlive it. */
  GPU(Graph_t) graph = capture(handle, stream, a, x, y);
  GPU(GraphExec_t) replay = NULL;
  check_gpu(GPU(GraphInstantiateWithFlags)(&replay, graph, 0));
  for (int i = 0; i < REPLAYS; ++i) check_gpu(GPU(GraphLaunch)(replay, stream));

  check(lacuna_copy(handle, sums, y.data, sizeof sums)); /* after the work on the stream */
  for (int row = 0; row < M; ++row) expect(row, 0, sums[row], REPLAYS * product[row]);

  check_gpu(GPU(GraphExecDestroy)(replay));
  check_gpu(GPU(GraphDestroy)(graph));
  check(lacuna_sparse_destroy(a));
  check(lacuna_free(handle, w.data));
  check(lacuna_free(handle, x.data));
  check(lacuna_free(handle, y.data));
  check(lacuna_destroy(handle));
  check_gpu(GPU(StreamDestroy)(stream));
  return 0;
}
