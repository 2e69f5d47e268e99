# The samples build as a part of Lacuna, or by themselves against an installed one.
cmake_minimum_required(VERSION 3.25)
project(lacuna_samples LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL)
  find_package(lacuna REQUIRED COMPONENTS hipsparselt)
  set(LACUNA_BACKEND ${lacuna_BACKEND})
  enable_testing()
endif()

# add_sample(NAME LIBRARY...): the program sample-NAME. Each checks its own result, and so is a test.
function(add_sample name)
  add_executable(sample-${name} ${name}.c)
  target_link_libraries(sample-${name} PRIVATE ${ARGN} $<TARGET_NAME_IF_EXISTS:lacuna_warnings>)
  add_test(NAME sample-${name} COMMAND sample-${name})
  set_tests_properties(sample-${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_sample(prune_and_multiply lacuna::lacuna)
add_sample(graph_neighbours lacuna::lacuna)

if(NOT LACUNA_BACKEND STREQUAL "wavesim") # its HIP is for C++ only
  add_sample(hipsparselt_program lacuna::hipsparselt)
endif()

if(LACUNA_BACKEND STREQUAL "amd")
  add_sample(stream_capture lacuna::lacuna hip::host)
elseif(LACUNA_BACKEND STREQUAL "nvidia")
  add_sample(stream_capture lacuna::lacuna CUDA::cudart)
endif()
