# Compiles through ccache where it is installed, unless the user has chosen a launcher.
find_program(LACUNA_CCACHE ccache)
foreach(language C CXX HIP CUDA)
  if(LACUNA_CCACHE AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
    set(CMAKE_${language}_COMPILER_LAUNCHER ${LACUNA_CCACHE})
  endif()
endforeach()
