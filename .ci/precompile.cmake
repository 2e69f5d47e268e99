# Precompiles the system's headers, which are half of clang's work on a small source. CI includes this file after
# project(). Other builds go without: ccache cannot keep the results, and a missing #include would pass.

set(standard_headers algorithm array bit cmath cstddef cstdint cstring functional limits map memory optional span
  stdexcept string string_view utility vector)

# precompile(TARGETS HEADER...) passes over the targets that this back end lacks.
function(precompile targets)
  list(TRANSFORM standard_headers REPLACE ".+" "<\\0>")
  foreach(target IN LISTS targets)
    if(TARGET ${target})
      target_precompile_headers(${target} PRIVATE ${standard_headers} ${ARGN})
    endif()
  endforeach()
endfunction()

function(precompile_cpp)
  precompile("lacuna;lacuna_select;lacuna_compat;lacuna_clients_common;wavesim")
  precompile("lacuna_io;lacuna_clients_sizes;lacuna_bench_core;lacuna_checkpoints" <filesystem> <sstream>)
  precompile("lacuna-test;wavesim-test" <complex> <gtest/gtest.h>)
  precompile("lacuna-io-test;lacuna-bench-test" <filesystem> <gmock/gmock.h>)
  set_source_files_properties(clients/gtest/example.c TARGET_DIRECTORY lacuna-test PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  if(TARGET wavesim)
    set_source_files_properties(clients/wavesim/src/matrix.cpp TARGET_DIRECTORY wavesim
      PROPERTIES SKIP_PRECOMPILE_HEADERS ON) # it has its own -march
  endif()
endfunction()

# HIP parses each source once for the host and once for each chip, and CMake precompiles for neither. So each pass gets
# an object library with the library's flags, whose one "object" is the precompiled header.
function(precompile_for_amd)
  list(TRANSFORM standard_headers REPLACE ".+" "#include <\\0>\n")
  string(JOIN "" includes "#include <hip/hip_runtime.h>\n" ${standard_headers})
  file(CONFIGURE OUTPUT cmake_pch.hip CONTENT "${includes}")
  foreach(pass IN ITEMS host ${LACUNA_GPU_TARGETS})
    set(header lacuna_headers_${pass})
    add_library(${header} OBJECT)
    lacuna_add_kernels(${header} ${PROJECT_BINARY_DIR}/cmake_pch.hip)
    set_target_properties(${header} PROPERTIES HIP_VISIBILITY_PRESET hidden)
    target_compile_definitions(${header} PRIVATE $<TARGET_PROPERTY:lacuna,COMPILE_DEFINITIONS>)
    target_compile_options(${header} PRIVATE -S -Xclang=-emit-pch -fpch-instantiate-templates)
    if(pass STREQUAL "host")
      target_compile_options(${header} PRIVATE --offload-host-only)
    else()
      set_target_properties(${header} PROPERTIES HIP_ARCHITECTURES ${pass})
      target_compile_options(${header} PRIVATE --offload-device-only --no-gpu-bundle-output)
    endif()
    list(APPEND files $<TARGET_OBJECTS:${header}>)
    target_compile_options(lacuna PRIVATE
      "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-Xarch_${pass} -Wp,-include-pch,$<TARGET_OBJECTS:${header}>>")
  endforeach()
  add_custom_target(lacuna_headers DEPENDS ${files}) # compiling would not wait for an object library
  add_dependencies(lacuna lacuna_headers)
endfunction()

# The other builds of CI share their C++ through ccache.
if(LACUNA_BACKEND STREQUAL "wavesim" OR LACUNA_OLDEST_TOOLS)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
  cmake_language(DEFER CALL precompile_cpp)
elseif(LACUNA_BACKEND STREQUAL "amd")
  set(CMAKE_HIP_COMPILER_LAUNCHER "")
  cmake_language(DEFER CALL precompile_for_amd)
endif()
