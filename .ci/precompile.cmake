# Precompiles the system's headers, which are half of clang's work on a small source. CI includes this file after
# project(). Other builds go without: ccache cannot keep the results, and a missing #include would pass.

set(standard_headers algorithm array bit cmath cstddef cstdint cstring functional limits map memory optional span
  stdexcept string string_view utility vector)

function(precompile_for_wavesim)
  list(TRANSFORM standard_headers REPLACE ".+" "<\\0>")
  foreach(target IN ITEMS lacuna lacuna_select lacuna_compat lacuna_clients_common wavesim)
    target_precompile_headers(${target} PRIVATE ${standard_headers})
  endforeach()
  foreach(target IN ITEMS lacuna_io lacuna_clients_sizes)
    target_precompile_headers(${target} PRIVATE ${standard_headers} <filesystem> <sstream>)
  endforeach()
  foreach(target IN ITEMS lacuna-test wavesim-test)
    target_precompile_headers(${target} PRIVATE ${standard_headers} <complex> <gtest/gtest.h>)
  endforeach()
  target_precompile_headers(lacuna-io-test PRIVATE ${standard_headers} <filesystem> <gmock/gmock.h>)
  set_source_files_properties(clients/gtest/example.c TARGET_DIRECTORY lacuna-test PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  set_source_files_properties(clients/wavesim/src/matrix.cpp TARGET_DIRECTORY wavesim
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON) # it has its own -march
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

if(LACUNA_BACKEND STREQUAL "amd")
  set(CMAKE_HIP_COMPILER_LAUNCHER "")
  cmake_language(DEFER CALL precompile_for_amd)
elseif(LACUNA_BACKEND STREQUAL "wavesim")
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
  cmake_language(DEFER CALL precompile_for_wavesim)
endif()
