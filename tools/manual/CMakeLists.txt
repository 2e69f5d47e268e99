# The manual's examples run as a test, and a second test shows that the manual's checks can fail.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  lacuna_skip_test(manual-examples "Python 3.10 was not found")
  return()
endif()

add_test(NAME manual-examples
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_examples.py ${PROJECT_BINARY_DIR}
          --cc ${CMAKE_C_COMPILER} --cxx ${CMAKE_CXX_COMPILER})
add_test(NAME manual-checks COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_manual_checks.py)
