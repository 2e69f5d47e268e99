lacuna_add_kernels(lacuna general.hip streaming.hip)
