# A C project that takes Lacuna from the git repository at LACUNA_URL.
cmake_minimum_required(VERSION 3.22)
project(fetches_lacuna LANGUAGES C)

# The core alone needs no parser.
set(LACUNA_BUILD_IO OFF)
set(CMAKE_DISABLE_FIND_PACKAGE_nlohmann_json ON)
set(CMAKE_DISABLE_FIND_PACKAGE_LibArchive ON)

include(FetchContent)
FetchContent_Declare(lacuna GIT_REPOSITORY ${LACUNA_URL} GIT_TAG main)
FetchContent_MakeAvailable(lacuna)

add_executable(program ${lacuna_SOURCE_DIR}/clients/samples/prune_and_multiply.c)
target_link_libraries(program PRIVATE lacuna::lacuna)
