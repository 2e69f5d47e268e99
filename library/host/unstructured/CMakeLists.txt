target_sources(lacuna PRIVATE blocked_ell.cpp csr.cpp sums.cpp)
