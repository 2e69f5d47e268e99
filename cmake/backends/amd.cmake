# Kernels are HIP, compiled by ROCm's clang for each of GPU_TARGETS.
set(LACUNA_KERNEL_LANGUAGE HIP)

# Every ROCm knows this target, so the compiler can be found before it is asked about the others.
set(CMAKE_HIP_ARCHITECTURES gfx90a)
set(CMAKE_HIP_STANDARD 20)
set(CMAKE_HIP_EXTENSIONS OFF)
enable_language(HIP)

include(backends/amd_targets)
set(CMAKE_HIP_ARCHITECTURES ${LACUNA_GPU_TARGETS})

# This pass moves a main loop's instructions up to the reads that feed them, against the order that the source keeps.
add_compile_options($<$<COMPILE_LANGUAGE:HIP>:-fno-slp-vectorize>)
# This one lifts every constant of the epilogue out of a persistent block's loop over tiles, and they then spill.
add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:SHELL:-Xarch_device -mllvm=-disable-machine-licm>")

# ROCm is outside CMake's search path; the clients look there for their peers too.
list(APPEND CMAKE_PREFIX_PATH ${CMAKE_HIP_COMPILER_ROCM_ROOT})
set(GPU_TARGETS ${LACUNA_GPU_TARGETS})
find_package(hip REQUIRED CONFIG)

target_link_libraries(lacuna_gpu_runtime INTERFACE hip::host)
target_compile_definitions(lacuna_gpu_runtime INTERFACE LACUNA_BACKEND_AMD)
