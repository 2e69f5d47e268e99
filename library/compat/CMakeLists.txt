# hipSPARSELt's entry points, on the public API alone.

# The header, and the HIP that it includes: the real one, wavesim's, or a stand-in over CUDA or the host.
add_library(lacuna_hipsparselt_headers INTERFACE)
set(folders lacuna/compat)
if(NOT LACUNA_BACKEND STREQUAL "amd")
  list(APPEND folders lacuna/compat/without-hip)
endif()
if(LACUNA_BACKEND STREQUAL "amd")
  target_link_libraries(lacuna_hipsparselt_headers INTERFACE hip::host)
elseif(LACUNA_BACKEND STREQUAL "nvidia")
  target_link_libraries(lacuna_hipsparselt_headers INTERFACE CUDA::cudart)
  target_compile_definitions(lacuna_hipsparselt_headers INTERFACE LACUNA_HIP_ON_CUDA)
elseif(LACUNA_BACKEND STREQUAL "wavesim")
  target_link_libraries(lacuna_hipsparselt_headers INTERFACE wavesim)
  target_include_directories(lacuna_hipsparselt_headers INTERFACE ${PROJECT_SOURCE_DIR}/clients/wavesim/include)
endif()
foreach(folder IN LISTS folders)
  target_include_directories(lacuna_hipsparselt_headers INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/${folder}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${folder}>)
endforeach()

add_library(lacuna_compat OBJECT
  attributes.cpp barrier.cpp compression.cpp descriptors.cpp elementwise.cpp handle.cpp matrix.cpp plan.cpp product.cpp
  selection.cpp
  stream.cpp verdicts.cpp)
set_target_properties(lacuna_compat PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(lacuna_compat PUBLIC ${PROJECT_SOURCE_DIR}/library)
target_link_libraries(lacuna_compat PUBLIC lacuna::lacuna lacuna_hipsparselt_headers lacuna_warnings)

# add_dialect(NAME VENDOR_NAME), from NAME.cpp and NAME.map, links two libraries:
#   lacuna_NAME          for linking; under its own name, it cannot be mistaken for the vendor's on a search path
#   lacuna_NAME_preload  for programs that are linked to the vendor's, whose soname it has; hence its own folder
function(add_dialect name vendor_name)
  add_library(lacuna_${name}_dialect OBJECT ${name}.cpp)
  set_target_properties(lacuna_${name}_dialect PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(lacuna_${name}_dialect PUBLIC lacuna_compat)
  foreach(library IN ITEMS lacuna_${name} lacuna_${name}_preload)
    add_library(${library} SHARED)
    lacuna_set_abi(${library} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.map)
    target_link_libraries(${library} PRIVATE lacuna_${name}_dialect lacuna_compat)
  endforeach()
  add_library(lacuna::${name} ALIAS lacuna_${name})
  set_target_properties(lacuna_${name}_preload PROPERTIES
    OUTPUT_NAME ${vendor_name} VERSION 0 SOVERSION 0
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lacuna INSTALL_RPATH $ORIGIN/..)
endfunction()

add_dialect(hipsparselt hipsparselt)
target_link_libraries(lacuna_hipsparselt INTERFACE lacuna_hipsparselt_headers)

# The tests call it on every back end.
if(LACUNA_BACKEND STREQUAL "nvidia" OR BUILD_CLIENTS_TESTS)
  add_dialect(cusparselt cusparseLt)
  foreach(call IN ITEMS
      Init Destroy GetVersion GetProperty
      DenseDescriptorInit StructuredDescriptorInit MatDescriptorDestroy MatDescSetAttribute MatDescGetAttribute
      MatmulDescriptorInit MatmulDescSetAttribute MatmulDescGetAttribute
      MatmulAlgSelectionInit MatmulAlgSelectionDestroy MatmulAlgSetAttribute MatmulAlgGetAttribute
      MatmulPlanInit MatmulPlanDestroy MatmulGetWorkspace Matmul MatmulSearch
      SpMMAPrune SpMMAPrune2 SpMMAPruneCheck SpMMAPruneCheck2
      SpMMACompressedSize SpMMACompressedSize2 SpMMACompress SpMMACompress2)
    target_link_options(lacuna_cusparselt_dialect INTERFACE LINKER:--defsym=cusparseLt${call}=hipsparseLt${call})
  endforeach()
endif()
