if(LACUNA_BACKEND STREQUAL "wavesim") # a simulated GPU has no times
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

# All but the command line and the GPU, so that the tests can reach it.
add_library(lacuna_bench_core STATIC
  baseline.cpp call_flags.cpp cases.cpp charts.cpp csv.cpp csv_reader.cpp host_timer.cpp interrupt.cpp labels.cpp
  matrices.cpp model.cpp notes.cpp output_file.cpp peer_copies.cpp peer_timing.cpp report.cpp rotation.cpp rounds.cpp
  runner.cpp summary.cpp svg.cpp sweep.cpp sweep_files.cpp tables.cpp terminal.cpp totals.cpp tune.cpp workload.cpp)
target_link_libraries(lacuna_bench_core
  PUBLIC lacuna_clients_common lacuna_clients_peers lacuna_clients_sizes fmt::fmt
  PRIVATE lacuna_checkpoints OpenMP::OpenMP_CXX lacuna_warnings)

add_executable(lacuna-bench command_line.cpp main.cpp)
target_link_libraries(lacuna-bench PRIVATE lacuna_bench_core CLI11::CLI11 lacuna_warnings)
# Parsing options takes no time, and optimising CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(LACUNA_BACKEND MATCHES "amd|nvidia")
  target_sources(lacuna-bench PRIVATE gpu_attributes.cpp gpu_timer.cpp overheads.cpp)
  lacuna_add_kernels(lacuna-bench probes.hip)
  target_link_libraries(lacuna-bench PRIVATE lacuna_gpu_runtime OpenMP::OpenMP_CXX)
endif()
