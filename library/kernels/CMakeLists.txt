add_subdirectory(formats)
add_subdirectory(structured)
