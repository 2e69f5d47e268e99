lacuna_add_kernels(lacuna spmm.hip)
