lacuna_add_launchers(lacuna gemm.hip)
add_group(16_bit tiled DENSE OPERANDS f16 bf16)
add_group(8_bit tiled DENSE OPERANDS i8 e4m3 widened)
add_group(full_precision tiled DENSE OPERANDS ${full_precision} ALONG_K true)
