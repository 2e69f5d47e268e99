find_package(GTest REQUIRED)

add_executable(lacuna-test
  arrays_test.cpp
  case_check.cpp
  cpp_api_test.cpp
  edge_cases_test.cpp
  epilogue_test.cpp
  errors_test.cpp
  every_kernel_test.cpp
  feature_trials.cpp
  example.c
  example_test.cpp
  file_tests.cpp
  formats_test.cpp
  fp8_test.cpp
  handle_test.cpp
  harness.cpp
  host_kernels_test.cpp
  kernel_trials.cpp
  main.cpp
  overlap_test.cpp
  product_test.cpp
  streams_test.cpp
  structs_test.cpp
  tuning_test.cpp
  verifier_test.cpp)
target_link_libraries(lacuna-test PRIVATE
  lacuna_clients_sizes lacuna_gpu_runtime lacuna_warnings GTest::gtest)
# The heavy loops are in lacuna_clients_common, and optimising Google Test's macros would treble the time of the build.
target_compile_options(lacuna-test PRIVATE -O0)

if(LACUNA_BACKEND STREQUAL "wavesim")
  add_test(NAME lacuna-test.host COMMAND lacuna-test --device host)
  set(ordinal 0)
  foreach(chip IN ITEMS gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx908 gfx1030 gfx1250)
    add_test(NAME lacuna-test.${chip} COMMAND lacuna-test --device ${ordinal})
    math(EXPR ordinal "${ordinal} + 1")
  endforeach()
else()
  add_test(NAME lacuna-test COMMAND lacuna-test)
endif()

# The peers' own test definitions, on the host.
function(add_peer_test name)
  if(LACUNA_TEST_DATA)
    add_test(NAME ${name} COMMAND lacuna-test --device host ${ARGN})
  else()
    lacuna_skip_test(${name} "LACUNA_TEST_DATA is not set")
  endif()
endfunction()

if(LACUNA_BACKEND STREQUAL "host")
  set(peer_tests ${LACUNA_TEST_DATA}/peer_tests)
  add_peer_test(rocblas-quick
    --yaml ${LACUNA_TEST_DATA}/sizes/gemm_strided_batched.yaml -I ${peer_tests}/rocblas --category quick)
  # Most cases of pruning and compressing are large, and most products small.
  set(functions spmm prune compress)
  set(samples 500 6 6)
  foreach(function sample IN ZIP_LISTS functions samples)
    set(files "")
    foreach(variant IN ITEMS "" _row _1b _1b_row)
      list(APPEND files --yaml ${peer_tests}/hipsparselt/${function}_gtest${variant}.yaml)
    endforeach()
    add_peer_test(hipsparselt-${function}-sample ${files} --category quick --category pre_checkin --sample ${sample})
  endforeach()
endif()

# Clusters cap a job's address space, of which a BLAS reserves so much that it spins. A sanitizer does not start at all.
if(LACUNA_BACKEND STREQUAL "host" AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(lacuna-capped-test robustness/capped_test.c)
  target_link_libraries(lacuna-capped-test PRIVATE lacuna::lacuna lacuna_warnings)
  set(capped sh -c "ulimit -v 300000 && exec \"$@\"" sh)
  add_test(NAME capped-products COMMAND ${capped} $<TARGET_FILE:lacuna-capped-test>)
  set_tests_properties(capped-products PROPERTIES TIMEOUT 120)
  if(BUILD_CLIENTS_CONVERTER)
    add_test(NAME capped-converter COMMAND ${capped} $<TARGET_FILE:lacuna-convert> --version)
    set_tests_properties(capped-converter PROPERTIES TIMEOUT 120)
  endif()
  # lacuna-bench has a BLAS, so it works or says why not. One thread leaves room to load OpenBLAS, but not to multiply.
  if(BUILD_CLIENTS_BENCHMARKS)
    set(bench ${capped} $<TARGET_FILE:lacuna-bench>)
    add_test(NAME capped-bench-version COMMAND ${bench} --version)
    add_test(NAME capped-bench-reference COMMAND ${bench} -m 256 -n 256 -k 256 --verify)
    add_test(NAME capped-bench-peers COMMAND ${bench} -m 256 -n 256 -k 256 --peers)
    set_tests_properties(capped-bench-reference capped-bench-peers PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
    set_tests_properties(capped-bench-version capped-bench-reference capped-bench-peers PROPERTIES
      TIMEOUT 120 PASS_REGULAR_EXPRESSION "^${PROJECT_VERSION}\n;1 row: 1 verified;OpenBLAS needs [0-9]+ MiB")
  endif()
endif()

add_subdirectory(bench)
add_subdirectory(compact)
add_subdirectory(compat)
add_subdirectory(io)
add_subdirectory(peers)
add_subdirectory(robustness)
add_subdirectory(training)
add_subdirectory(unstructured)
