if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "wavesim needs Clang on x86-64")
endif()

add_library(wavesim SHARED
  src/buffers.cpp src/builtins.cpp src/chips.cpp src/cycles.cpp src/fiber.cpp src/grid.cpp src/lds.cpp src/matrix.cpp
  src/runtime.cpp src/wave.cpp)
set_target_properties(wavesim PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(wavesim PUBLIC include)
target_link_libraries(wavesim PRIVATE lacuna_warnings)
target_link_options(wavesim PUBLIC -fsanitize=address)
# The kernels are checked; the simulator is fast. Frames that outlive their function would cost a search at each call
# when a thousand lanes hold theirs at once.
target_compile_options(wavesim
  PRIVATE -O3 -fno-sanitize=address
  INTERFACE -fsanitize=address -fsanitize-address-use-after-return=never
  PUBLIC -Wno-psabi)
# Only here: AVX changes how the builtins' operands are passed.
set_source_files_properties(src/matrix.cpp PROPERTIES COMPILE_OPTIONS -march=x86-64-v3)

# The libraries' host code gets UndefinedBehaviorSanitizer too. AddressSanitizer's runtime holds its handlers.
# The checks that are left out mostly repeat AddressSanitizer's, and would double the time of compiling a loop.
foreach(library IN ITEMS lacuna lacuna_select lacuna_compat lacuna_io)
  if(TARGET ${library})
    target_compile_options(${library} PRIVATE
      -fsanitize=undefined -fno-sanitize=function,null,object-size,pointer-overflow -fno-sanitize-recover=undefined)
  endif()
endforeach()

if(BUILD_CLIENTS_TESTS)
  add_subdirectory(test)
endif()
