target_sources(lacuna PRIVATE blocks.cpp epilogue.cpp formats.cpp gemm.cpp kernels.cpp spmm.cpp spmm_thin.cpp)
