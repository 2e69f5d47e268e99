lacuna_add_kernels(lacuna converter.hip)
