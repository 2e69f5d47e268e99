# lacuna_warnings: the warnings that every target of the project is compiled with.
add_library(lacuna_warnings INTERFACE)
target_compile_options(lacuna_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wpedantic>"
  "$<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall;-Wextra>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-unknown-pragmas>") # the host pass sees #pragma unroll

if(LACUNA_WERROR)
  target_compile_options(lacuna_warnings INTERFACE "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Werror=all-warnings,-Werror>")
endif()
