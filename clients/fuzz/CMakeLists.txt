# libFuzzer targets, which need Clang.
set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)

function(instrument library)
  target_compile_options(${library} PRIVATE ${checks} -fsanitize=fuzzer-no-link)
  target_link_options(${library} PUBLIC ${checks})
endfunction()

# add_fuzzer(NAME LIBRARY SOURCE...)
function(add_fuzzer name library)
  add_executable(lacuna-fuzz-${name} ${ARGN})
  target_include_directories(lacuna-fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/clients)
  target_link_libraries(lacuna-fuzz-${name} PRIVATE ${library} lacuna_warnings)
  target_link_options(lacuna-fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

instrument(lacuna_io)
foreach(extension IN ITEMS edges json mtx npy npz safetensors smtx tar)
  add_fuzzer(${extension} lacuna::io file_fuzzer.cpp file_loader.cpp)
  target_compile_definitions(lacuna-fuzz-${extension} PRIVATE LACUNA_EXTENSION="${extension}")
endforeach()

instrument(lacuna)
add_fuzzer(tuning lacuna::lacuna tuning_fuzzer.cpp)

if(TARGET lacuna_clients_sizes)
  instrument(lacuna_clients_common)
  target_compile_options(lacuna_clients_common PRIVATE -Wno-pass-failed) # checked loops cannot be vectorised
  instrument(lacuna_clients_sizes)
  target_compile_definitions(lacuna_clients_sizes PUBLIC FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  add_fuzzer(sizes lacuna_clients_sizes sizes_fuzzer.cpp)
endif()
