# The tests of lacuna::io and lacuna-convert.
add_executable(lacuna-io-test files.cpp text_test.cpp)
target_link_libraries(lacuna-io-test PRIVATE lacuna::io lacuna_clients_common lacuna_warnings GTest::gmock_main)
target_compile_options(lacuna-io-test PRIVATE -O0)
target_compile_definitions(lacuna-io-test PRIVATE LACUNA_TEST_DATA="${LACUNA_TEST_DATA}")
add_test(NAME lacuna-io-test COMMAND lacuna-io-test)
