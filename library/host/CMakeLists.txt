target_sources(lacuna PRIVATE blocks.cpp costs.cpp epilogue.cpp formats.cpp gemm.cpp kernels.cpp spmm.cpp spmm_thin.cpp)
add_subdirectory(convert)
add_subdirectory(unstructured)
