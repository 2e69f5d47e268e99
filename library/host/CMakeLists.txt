target_sources(lacuna PRIVATE
  blocks.cpp compact.cpp costs.cpp epilogue.cpp formats.cpp gemm.cpp kernels.cpp panels.cpp pool.cpp scans.cpp
  spmm.cpp spmm_thin.cpp team.cpp)
add_subdirectory(convert)
add_subdirectory(unstructured)
