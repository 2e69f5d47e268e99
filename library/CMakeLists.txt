add_library(lacuna SHARED)
add_library(lacuna::lacuna ALIAS lacuna)
lacuna_set_abi(lacuna ${PROJECT_SOURCE_DIR}/cmake/exports.map)

list(JOIN LACUNA_GPU_TARGETS "," gpu_targets)
target_compile_definitions(lacuna PRIVATE LACUNA_GPU_TARGETS="${gpu_targets}")
target_include_directories(lacuna
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lacuna PRIVATE lacuna_warnings lacuna_gpu_runtime OpenMP::OpenMP_CXX)

target_sources(lacuna PRIVATE common/files.cpp)
add_subdirectory(api)
add_subdirectory(runtime)
add_subdirectory(host)
add_subdirectory(select)
add_subdirectory(kernels)
if(NOT LACUNA_BACKEND STREQUAL "host")
  add_subdirectory(arch)
endif()
if(LACUNA_BUILD_IO)
  add_subdirectory(io)
endif()
add_subdirectory(compat)
