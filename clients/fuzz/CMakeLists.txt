# libFuzzer targets, which need Clang.
set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(lacuna_io PRIVATE ${checks} -fsanitize=fuzzer-no-link)
target_link_options(lacuna_io PUBLIC ${checks})

foreach(extension IN ITEMS json mtx npy safetensors smtx)
  set(fuzzer lacuna-fuzz-${extension})
  add_executable(${fuzzer} file_fuzzer.cpp file_loader.cpp)
  target_compile_definitions(${fuzzer} PRIVATE LACUNA_EXTENSION="${extension}")
  target_include_directories(${fuzzer} PRIVATE ${PROJECT_SOURCE_DIR}/clients)
  target_link_libraries(${fuzzer} PRIVATE lacuna::io lacuna_warnings)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()
