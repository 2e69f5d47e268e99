lacuna_add_kernels(lacuna
  spmm.hip
  instances/tiled_f16.hip
  instances/tiled_bf16.hip
  instances/tiled_i8.hip
  instances/tiled_fp8.hip
  instances/tiled_widened.hip)

if(LACUNA_BACKEND STREQUAL "nvidia")
  lacuna_add_kernels(lacuna
    hopper/arguments.hip
    instances/async_f16.hip
    instances/async_bf16.hip
    instances/async_i8.hip
    instances/hopper_f16.hip
    instances/hopper_bf16.hip
    instances/hopper_i8.hip
    instances/hopper_fp8.hip)
endif()
