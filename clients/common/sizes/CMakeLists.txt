find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

add_library(lacuna_clients_sizes STATIC EXCLUDE_FROM_ALL
  blas_sizes.cpp call.cpp call_case.cpp commands.cpp content.cpp document.cpp extent.cpp features.cpp hipblaslt_call.cpp
  hipsparselt_sizes.cpp input.cpp lacuna_sizes.cpp log.cpp rows.cpp size_file.cpp source.cpp survey.cpp test_grammar.cpp)
target_link_libraries(lacuna_clients_sizes
  PUBLIC lacuna_clients_common
  PRIVATE fmt::fmt ZLIB::ZLIB lacuna_warnings
          $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>) # namespaced since 0.8
# Above this level GCC 12 warns of overlaps in std::string that are not there.
target_compile_options(lacuna_clients_sizes PRIVATE -O1)
