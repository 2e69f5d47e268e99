# The selector is the same in every build, and needs no GPU.
find_package(GTest REQUIRED)

add_executable(lacuna-select-test published.cpp published_test.cpp select_test.cpp)
target_compile_definitions(lacuna-select-test PRIVATE LACUNA_TEST_DATA="${LACUNA_TEST_DATA}")
target_link_libraries(lacuna-select-test PRIVATE lacuna_select lacuna_warnings GTest::gtest_main)
target_compile_options(lacuna-select-test PRIVATE -O0)
add_test(NAME lacuna-select-test COMMAND lacuna-select-test)

# fit.py compiles these itself. The target tells clang-tidy how.
find_package(Eigen3 QUIET NO_MODULE)
find_package(Python3 3.10 COMPONENTS Interpreter)
find_package(PkgConfig QUIET)
if(Eigen3_FOUND AND Python3_FOUND AND PkgConfig_FOUND)
  add_library(lacuna_fitter OBJECT EXCLUDE_FROM_ALL fitter.cpp objective.cpp samples.cpp)
  target_link_libraries(lacuna_fitter PRIVATE lacuna_select Eigen3::Eigen lacuna_warnings)
  add_test(NAME cost-model-fit COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_fit.py)
else()
  lacuna_skip_test(cost-model-fit "it needs Eigen, pkg-config and Python 3.10")
endif()
