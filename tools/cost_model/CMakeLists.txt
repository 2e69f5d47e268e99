# The selector is the same in every build, and needs no GPU.
find_package(GTest REQUIRED)

add_executable(lacuna-select-test select_test.cpp)
target_link_libraries(lacuna-select-test PRIVATE lacuna_select lacuna_warnings GTest::gtest_main)
target_compile_options(lacuna-select-test PRIVATE -O0)
add_test(NAME lacuna-select-test COMMAND lacuna-select-test)
