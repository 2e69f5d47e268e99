find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(lacuna-convert
  checkpoint.cpp command_line.cpp companions.cpp conversion.cpp input_axis.cpp input_folder.cpp layout.cpp
  magnitude.cpp main.cpp memory_pool.cpp model_files.cpp name.cpp output_folder.cpp pattern.cpp plan.cpp selection.cpp
  target.cpp tensor.cpp terminal.cpp)
target_include_directories(lacuna-convert PRIVATE ${PROJECT_SOURCE_DIR}/clients)
target_link_libraries(lacuna-convert PRIVATE
  lacuna::io CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX lacuna_warnings)
# Parsing options takes no time, and optimising CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
