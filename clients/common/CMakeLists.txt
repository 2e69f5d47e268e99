add_library(lacuna_clients_common STATIC
  blas_buffers.cpp
  case.cpp
  compact.cpp
  compact_encoding.cpp
  conversion.cpp
  copies.cpp
  csr.cpp
  device.cpp
  epilogue_operands.cpp
  expected.cpp
  generators.cpp
  groups.cpp
  matrix.cpp
  names.cpp
  numbers.cpp
  operands.cpp
  output.cpp
  patch.cpp
  pattern.cpp
  places.cpp
  projection.cpp
  pruning.cpp
  random.cpp
  reference.cpp
  reference_epilogue.cpp
  reference_rows.cpp
  strip_prune.cpp)
target_include_directories(lacuna_clients_common PUBLIC ${PROJECT_SOURCE_DIR}/clients)
target_link_libraries(lacuna_clients_common
  PUBLIC lacuna::lacuna
  PRIVATE lacuna::io lacuna_warnings OpenMP::OpenMP_CXX CBLAS::CBLAS)

foreach(part IN ITEMS sizes peers)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
