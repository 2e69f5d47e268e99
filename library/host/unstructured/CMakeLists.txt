target_sources(lacuna PRIVATE blocked_ell.cpp csr.cpp reductions.cpp sddmm.cpp sums.cpp)
