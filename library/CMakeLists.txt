add_library(lacuna SHARED)
add_library(lacuna::lacuna ALIAS lacuna)

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(lacuna PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden
  HIP_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS ${exports})
target_link_options(lacuna PRIVATE LINKER:--version-script=${exports})

list(JOIN LACUNA_GPU_TARGETS "," gpu_targets)
target_compile_definitions(lacuna PRIVATE LACUNA_GPU_TARGETS="${gpu_targets}")
target_include_directories(lacuna
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lacuna PRIVATE lacuna_warnings lacuna_gpu_runtime OpenMP::OpenMP_CXX CBLAS::CBLAS)

add_subdirectory(api)
add_subdirectory(host)
add_subdirectory(select)
if(NOT LACUNA_BACKEND STREQUAL "host")
  add_subdirectory(arch)
  add_subdirectory(kernels)
endif()
add_subdirectory(io)
add_subdirectory(compat)
