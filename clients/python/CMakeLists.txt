# What a wheel holds beside the Python sources: the two libraries, and a note of how they were built.
set(runtime_version "${hip_VERSION}${CUDAToolkit_VERSION}")
file(CONFIGURE OUTPUT build.json CONTENT [[
{"version": "@PROJECT_VERSION@", "backend": "@LACUNA_BACKEND@", "runtime_version": "@runtime_version@"}
]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/build.json DESTINATION lacuna/lib)

# A wheel cannot hold links, so each library is one file, named as its soname.
set_target_properties(lacuna lacuna_io PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS lacuna lacuna_io LIBRARY DESTINATION lacuna/lib NAMELINK_SKIP)
