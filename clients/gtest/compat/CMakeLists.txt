# A library of its own, so that the other tests do not see the drop-in's stand-ins for HIP's headers.
add_library(lacuna_compat_tests OBJECT compress_test.cpp hipsparselt_test.cpp pytorch_test.cpp)
target_include_directories(lacuna_compat_tests PRIVATE ..)
target_link_libraries(lacuna_compat_tests PRIVATE
  lacuna::hipsparselt lacuna::cusparselt lacuna_clients_common lacuna_gpu_runtime lacuna_warnings GTest::gtest)
target_compile_options(lacuna_compat_tests PRIVATE -O0)
target_link_libraries(lacuna-test PRIVATE lacuna_compat_tests)

# clients/common/peers has looked for the vendor's header and library.
if(cuSPARSELt_INCLUDE_DIR AND cuSPARSELt_LIBRARY)
  add_executable(lacuna-preload-test preload_test.cpp)
  add_dependencies(lacuna-preload-test lacuna_cusparselt_preload)
  target_include_directories(lacuna-preload-test SYSTEM PRIVATE ${cuSPARSELt_INCLUDE_DIR})
  target_link_libraries(lacuna-preload-test PRIVATE
    ${cuSPARSELt_LIBRARY} CUDA::cudart lacuna_warnings GTest::gtest_main ${CMAKE_DL_LIBS})
  add_test(NAME lacuna-preload-test COMMAND lacuna-preload-test)
  set_tests_properties(lacuna-preload-test PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:lacuna_cusparselt_preload>)
elseif(LACUNA_BACKEND STREQUAL "nvidia")
  add_test(NAME lacuna-preload-test COMMAND ${CMAKE_COMMAND} -E echo "skipped: cuSPARSELt was not found")
  set_tests_properties(lacuna-preload-test PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
