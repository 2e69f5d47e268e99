/* Writes the dense checkpoint of one layer, as a training program would. checkpoint_layer.c goes on from there. */
#include <lacuna/io.h>

#include "sample.h"

enum { OUTPUTS = 3, INPUTS = 8 };

int main(int argc, char** argv) {
  if (argc != 2) stop("usage: sample-write_checkpoint DENSE.safetensors");
  const float weights[OUTPUTS][INPUTS] = {
      {1, 2, 3, 4, 5, -6, 1, 8}, {9, 1, -7, 2, 5, 4, 3, 2}, {-8, 1, 0, -2, 1, -3, 2, 0}};
  const float biases[OUTPUTS] = {0.5F, -1, 2};
  const lacuna_dense weight = lacuna_row_major(weights, LACUNA_F32, OUTPUTS, INPUTS, INPUTS);
  const lacuna_dense bias = lacuna_row_major(biases, LACUNA_F32, OUTPUTS, 1, 1);
  const int64_t bias_shape[] = {OUTPUTS};

  lacuna_handle handle = NULL;
  lacuna_writer writer = NULL;
  check(lacuna_create(&handle, LACUNA_DEVICE_HOST));
  check(lacuna_writer_create(&writer, argv[1]));
  check(lacuna_writer_add_dense(handle, writer, "layer.weight", &weight, 0, NULL));
  check(lacuna_writer_add_dense(handle, writer, "layer.bias", &bias, 1, bias_shape));
  check(lacuna_writer_commit(writer));
  check(lacuna_writer_destroy(writer));
  check(lacuna_destroy(handle));
  return 0;
}
