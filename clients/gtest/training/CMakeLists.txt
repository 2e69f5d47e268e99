# lacuna-test's cases for SDDMM and the reductions.
target_sources(lacuna-test PRIVATE errors_test.cpp reduce_test.cpp sddmm_test.cpp)
