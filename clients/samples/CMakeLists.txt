# The samples build as a part of Lacuna, or by themselves against an installed one.
cmake_minimum_required(VERSION 3.22)
project(lacuna_samples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(lacuna REQUIRED COMPONENTS hipsparselt)
  set(LACUNA_BACKEND ${lacuna_BACKEND})
  find_program(converter lacuna-convert)
  enable_testing()
elseif(TARGET lacuna-convert)
  set(converter lacuna-convert)
endif()

# add_sample(SOURCE LIBRARY... [ARGUMENTS argument...]): the program sample-STEM, which checks itself and so is a test.
function(add_sample source)
  cmake_path(GET source STEM name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" ARGUMENTS)
  add_executable(sample-${name} ${source})
  target_link_libraries(sample-${name} PRIVATE ${arg_UNPARSED_ARGUMENTS} $<TARGET_NAME_IF_EXISTS:lacuna_warnings>)
  add_test(NAME sample-${name} COMMAND sample-${name} ${arg_ARGUMENTS})
  set_tests_properties(sample-${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_sample(prune_and_multiply.c lacuna::lacuna)
add_sample(graph_neighbours.c lacuna::lacuna)
add_sample(edge_gradients.c lacuna::lacuna)
add_sample(prune_in_cpp.cpp lacuna::lacuna)
set_target_properties(sample-prune_in_cpp PROPERTIES CXX_STANDARD 17) # the least that lacuna.hpp takes

add_sample(write_checkpoint.c lacuna::io ARGUMENTS dense.safetensors)
add_sample(checkpoint_layer.c lacuna::io ARGUMENTS sparse.safetensors)
if(converter)
  add_test(NAME sample-convert
    COMMAND ${converter} dense.safetensors sparse.safetensors --to 2:4 --prune strip --type bf16 --force)
  set_tests_properties(sample-write_checkpoint PROPERTIES FIXTURES_SETUP dense)
  set_tests_properties(sample-convert PROPERTIES FIXTURES_REQUIRED dense FIXTURES_SETUP sparse)
  set_tests_properties(sample-checkpoint_layer PROPERTIES FIXTURES_REQUIRED sparse)
else()
  message(STATUS "Without lacuna-convert, the test sample-checkpoint_layer is disabled")
  set_tests_properties(sample-checkpoint_layer PROPERTIES DISABLED ON)
endif()

if(NOT LACUNA_BACKEND STREQUAL "wavesim") # its HIP is for C++ only
  add_sample(hipsparselt_program.c lacuna::hipsparselt)
endif()

if(LACUNA_BACKEND STREQUAL "amd")
  add_sample(stream_capture.c lacuna::lacuna hip::host)
elseif(LACUNA_BACKEND STREQUAL "nvidia")
  add_sample(stream_capture.c lacuna::lacuna CUDA::cudart)
endif()
