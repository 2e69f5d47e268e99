# The tests of lacuna::io and lacuna-convert.
add_executable(lacuna-io-test
  compact_test.cpp cpp_api_test.cpp edges_test.cpp files.cpp limits_test.cpp npy_test.cpp safetensors_test.cpp
  text_test.cpp version_2_test.cpp writer_test.cpp ${PROJECT_SOURCE_DIR}/clients/fuzz/file_loader.cpp)
target_link_libraries(lacuna-io-test PRIVATE
  lacuna::io lacuna_clients_common lacuna_test_heap lacuna_warnings GTest::gmock_main)
target_compile_options(lacuna-io-test PRIVATE -O0)
target_compile_definitions(lacuna-io-test PRIVATE
  LACUNA_TEST_DATA="${LACUNA_TEST_DATA}"
  LACUNA_SCIPY_FILE="${CMAKE_CURRENT_SOURCE_DIR}/scipy-csc.npz"
  LACUNA_VERSION_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/version-1.safetensors"
  LACUNA_VERSION_2_FILE="${CMAKE_CURRENT_SOURCE_DIR}/version-2.safetensors")

if(BUILD_CLIENTS_CONVERTER)
  target_sources(lacuna-io-test PRIVATE
    convert_choice_test.cpp convert_compact_test.cpp convert_edges_test.cpp convert_import_test.cpp
    convert_output_test.cpp convert_test.cpp)
  add_dependencies(lacuna-io-test lacuna-convert)
  target_compile_definitions(lacuna-io-test PRIVATE
    LACUNA_CONVERT="${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:lacuna-convert>'")
endif()

find_package(LibArchive QUIET)
if(LibArchive_FOUND)
  target_sources(lacuna-io-test PRIVATE
    archive_test.cpp npz_test.cpp $<$<BOOL:${BUILD_CLIENTS_CONVERTER}>:convert_archive_test.cpp>)
  target_link_libraries(lacuna-io-test PRIVATE LibArchive::LibArchive)
else()
  lacuna_skip_test(archives "libarchive was not found")
endif()
add_test(NAME lacuna-io-test COMMAND lacuna-io-test)
