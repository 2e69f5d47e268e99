if(NOT BUILD_CLIENTS_BENCHMARKS OR LACUNA_BACKEND STREQUAL "wavesim")
  return()
endif()

find_package(LibArchive QUIET)
find_package(ZLIB REQUIRED)

add_executable(lacuna-bench-test
  baseline_test.cpp command_line_test.cpp crashes_test.cpp features_test.cpp log_test.cpp measuring_test.cpp
  model_test.cpp output_files_test.cpp peer_files_test.cpp results_test.cpp rotation_test.cpp size_file_test.cpp
  size_limits_test.cpp)
add_dependencies(lacuna-bench-test lacuna-bench)
target_link_libraries(lacuna-bench-test PRIVATE
  lacuna::io lacuna_bench_core lacuna_test_heap lacuna_warnings GTest::gmock_main ZLIB::ZLIB)
target_compile_options(lacuna-bench-test PRIVATE -O0)
target_compile_definitions(lacuna-bench-test PRIVATE
  LACUNA_BENCH="${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:lacuna-bench>'"
  LACUNA_MATRICES="${PROJECT_SOURCE_DIR}/matrices"
  LACUNA_TEST_DATA="${LACUNA_TEST_DATA}")
if(LibArchive_FOUND) # the tests of lacuna::io say so if it is not
  target_sources(lacuna-bench-test PRIVATE matrix_archive_test.cpp)
  target_link_libraries(lacuna-bench-test PRIVATE LibArchive::LibArchive)
endif()
add_test(NAME lacuna-bench-test COMMAND lacuna-bench-test)
