find_package(GTest REQUIRED)

add_executable(lacuna-test
  arrays_test.cpp
  edge_cases_test.cpp
  epilogue_test.cpp
  errors_test.cpp
  every_kernel_test.cpp
  example.c
  example_test.cpp
  formats_test.cpp
  fp8_test.cpp
  handle_test.cpp
  harness.cpp
  kernel_trials.cpp
  main.cpp
  product_test.cpp
  select_test.cpp
  streams_test.cpp
  structs_test.cpp
  tuning_test.cpp
  verifier_test.cpp)
target_link_libraries(lacuna-test PRIVATE
  lacuna_clients_common lacuna_gpu_runtime lacuna_select lacuna_warnings GTest::gtest)
# The heavy loops are in lacuna_clients_common, and optimising Google Test's macros would treble the time of the build.
target_compile_options(lacuna-test PRIVATE -O0)

if(LACUNA_BACKEND STREQUAL "wavesim")
  add_test(NAME lacuna-test.host COMMAND lacuna-test --device host)
  set(ordinal 0)
  foreach(chip IN ITEMS gfx90a gfx942 gfx950 gfx1100 gfx1201)
    add_test(NAME lacuna-test.${chip} COMMAND lacuna-test --device ${ordinal})
    math(EXPR ordinal "${ordinal} + 1")
  endforeach()
else()
  add_test(NAME lacuna-test COMMAND lacuna-test)
endif()

add_subdirectory(bench)
add_subdirectory(compat)
add_subdirectory(io)
add_subdirectory(unstructured)
