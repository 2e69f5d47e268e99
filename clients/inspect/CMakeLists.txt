# inspect checks the compiled AMD kernels; inspect-test shows that each of its checks can fail.
# They are targets, not tests: they judge the compiler's work, and a library that fails them still computes rightly.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

file(REAL_PATH ${CMAKE_HIP_COMPILER} compiler)
cmake_path(GET compiler PARENT_PATH compiler_folder)
set(LACUNA_LLVM_TOOLS ${compiler_folder} CACHE PATH "The folder of llvm-objdump and its kin")

add_custom_target(inspect
  COMMAND Python3::Interpreter main.py $<TARGET_FILE:lacuna> --llvm ${LACUNA_LLVM_TOOLS}
          --targets ${LACUNA_GPU_TARGETS} $<$<BOOL:${LACUNA_TEST_DATA}>:--test-data=${LACUNA_TEST_DATA}>
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM)

add_custom_target(inspect-test
  COMMAND ${CMAKE_COMMAND} -E env LACUNA_LLVM_TOOLS=${LACUNA_LLVM_TOOLS} LACUNA_TEST_DATA=${LACUNA_TEST_DATA}
          ${Python3_EXECUTABLE} -m unittest
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  USES_TERMINAL VERBATIM)
