find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)

add_library(lacuna_clients_sizes STATIC EXCLUDE_FROM_ALL
  document.cpp hipsparselt_sizes.cpp lacuna_sizes.cpp size_file.cpp)
target_link_libraries(lacuna_clients_sizes
  PUBLIC lacuna_clients_common
  PRIVATE fmt::fmt lacuna_warnings
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>) # namespaced since 0.8
