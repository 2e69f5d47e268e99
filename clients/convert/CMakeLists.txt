find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(lacuna-convert
  checkpoint.cpp command_line.cpp host.cpp magnitude.cpp main.cpp selection.cpp tensor.cpp terminal.cpp)
target_include_directories(lacuna-convert PRIVATE ${PROJECT_SOURCE_DIR}/clients ${PROJECT_SOURCE_DIR}/library)
target_link_libraries(lacuna-convert PRIVATE lacuna::io CLI11::CLI11 fmt::fmt OpenMP::OpenMP_CXX lacuna_warnings)
# Parsing options takes no time, and optimising CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
