# Within a project that has no build type, Lacuna's own folders still get the flags of a release. They come first, so
# that an optimisation level among the project's flags wins.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  foreach(language C CXX HIP CUDA)
    string(PREPEND CMAKE_${language}_FLAGS "${CMAKE_${language}_FLAGS_RELEASE} ")
  endforeach()
endif()
