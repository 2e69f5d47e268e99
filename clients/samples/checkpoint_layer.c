/* y = ReLU(weight * x + bias) from a converted checkpoint, on the first GPU or else on the host:
 *
 *     sample-write_checkpoint dense.safetensors
 *     lacuna-convert dense.safetensors sparse.safetensors --to 2:4 --prune strip --type bf16
 *     sample-checkpoint_layer sparse.safetensors */
#include <lacuna/io.h>
#include <string.h>

#include "sample.h"

enum { OUTPUTS = 3, INPUTS = 8 };

/* Without rounding, which small integers do not need. */
static uint16_t to_bf16(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return (uint16_t)(bits >> 16);
}

int main(int argc, char** argv) {
  if (argc != 2) stop("usage: sample-checkpoint_layer SPARSE.safetensors");
  uint16_t input[INPUTS];
  for (int i = 0; i < INPUTS; ++i) input[i] = to_bf16((float)(i + 1));
  const float expected[OUTPUTS] = {53.5F, 36, 0};
  float output[OUTPUTS] = {0};

  lacuna_handle handle = NULL;
  check(lacuna_create(&handle, LACUNA_DEVICE_DEFAULT));
  const lacuna_dense x = lacuna_col_major(to_device(handle, input, sizeof input), LACUNA_BF16, INPUTS, 1, INPUTS);
  const lacuna_dense y = lacuna_col_major(to_device(handle, output, sizeof output), LACUNA_F32, OUTPUTS, 1, OUTPUTS);
  const lacuna_dense bias = lacuna_per_row(to_device(handle, output, sizeof output), LACUNA_F32, OUTPUTS);

  lacuna_file file = NULL;
  lacuna_sparse weight = NULL;
  check(lacuna_file_open(&file, argv[1]));
  check(lacuna_load_sparse(handle, file, "layer.weight", NULL, LACUNA_BF16, NULL, &weight));
  check(lacuna_load_dense(handle, file, "layer.bias", NULL, &bias));
  check(lacuna_file_close(file)); /* what was loaded outlives it */

  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.bias = &bias;
  epilogue.activation = LACUNA_ACTIVATION_RELU;
  check(lacuna_spmm(handle, weight, &x, &y, &epilogue));

  check(lacuna_copy(handle, output, y.data, sizeof output));
  for (int row = 0; row < OUTPUTS; ++row) expect(row, 0, output[row], expected[row]);

  check(lacuna_sparse_destroy(weight));
  check(lacuna_free(handle, x.data));
  check(lacuna_free(handle, y.data));
  check(lacuna_free(handle, bias.data));
  check(lacuna_destroy(handle));
  return 0;
}
