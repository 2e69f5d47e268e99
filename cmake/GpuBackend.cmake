# What LACUNA_BACKEND decides:
#   lacuna_gpu_runtime    the GPU runtime's headers, library and LACUNA_BACKEND_* definitions; empty in a host build
#   lacuna_add_kernels    compiles .hip files for the back end
#   LACUNA_GPU_TARGETS    the chips that this build serves
set(chips ${PROJECT_SOURCE_DIR}/library/arch/chips.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${chips})
file(READ ${chips} descriptions)
string(REGEX MATCHALL "\"gfx[0-9a-f]+\"" LACUNA_AMD_TARGETS "${descriptions}")
list(TRANSFORM LACUNA_AMD_TARGETS REPLACE "\"" "")

add_library(lacuna_gpu_runtime INTERFACE)
if(NOT LACUNA_BACKEND STREQUAL "host")
  include(backends/${LACUNA_BACKEND})
endif()

# lacuna_add_kernels(TARGET file.hip...)
function(lacuna_add_kernels target)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES
      LANGUAGE ${LACUNA_KERNEL_LANGUAGE} COMPILE_OPTIONS "${LACUNA_KERNEL_OPTIONS}")
  endforeach()
endfunction()
