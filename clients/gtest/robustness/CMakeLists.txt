# lacuna-test's random cases, and those of scarce memory, many threads and great sizes.
target_sources(lacuna-test PRIVATE
  calls.cpp calls_test.cpp fork_test.cpp huge_test.cpp load_test.cpp property_test.cpp threads_test.cpp)
target_include_directories(lacuna-test PRIVATE ..)
target_link_libraries(lacuna-test PRIVATE lacuna::io lacuna_test_heap)

add_library(lacuna_test_heap OBJECT heap.cpp)
target_include_directories(lacuna_test_heap INTERFACE ..)
target_link_libraries(lacuna_test_heap PRIVATE lacuna_warnings)
