lacuna_add_launchers(lacuna spmm.hip)
add_group(blocks tiled BLOCKED_ELL OPERANDS f16 bf16 i8)
