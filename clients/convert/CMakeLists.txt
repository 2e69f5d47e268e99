find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# What a model's folder holds, and which of its tensors are layers. lacuna-bench asks that too.
add_library(lacuna_checkpoints STATIC
  checkpoint.cpp companions.cpp input_axis.cpp input_folder.cpp layout.cpp magnitude.cpp model_files.cpp name.cpp
  pattern.cpp selection.cpp)
target_include_directories(lacuna_checkpoints PUBLIC ${PROJECT_SOURCE_DIR}/clients)
target_link_libraries(lacuna_checkpoints
  PUBLIC lacuna::io fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX lacuna_warnings)
if(NOT BUILD_CLIENTS_CONVERTER)
  return()
endif()

add_executable(lacuna-convert
  command_line.cpp conversion.cpp import.cpp main.cpp memory_pool.cpp output_folder.cpp plan.cpp quantized.cpp step.cpp
  target.cpp tensor.cpp terminal.cpp)
target_link_libraries(lacuna-convert PRIVATE lacuna_checkpoints CLI11::CLI11 OpenMP::OpenMP_CXX lacuna_warnings)
# Parsing options takes no time, and optimising CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
