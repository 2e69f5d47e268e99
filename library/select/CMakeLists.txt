# The selector and what it asks of the kernels are apart from the library, so that tools can ask them about any chip.
add_library(lacuna_select OBJECT select.cpp)
set_target_properties(lacuna_select PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_include_directories(lacuna_select PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/library)
target_link_libraries(lacuna_select PRIVATE lacuna_warnings)
target_sources(lacuna PRIVATE $<TARGET_OBJECTS:lacuna_select>)
