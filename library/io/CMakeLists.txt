# lacuna::io: matrix and tensor files.
find_package(nlohmann_json REQUIRED)

add_library(lacuna_io SHARED
  bitmask.cpp cast.cpp descriptor.cpp device.cpp dtype.cpp export.cpp failure.cpp file.cpp json.cpp load.cpp
  matrix_market.cpp matrix_market_writer.cpp npy.cpp reorder.cpp repeats.cpp safetensors.cpp safetensors_header.cpp
  safetensors_sink.cpp scanner.cpp signature.cpp smtx.cpp source.cpp staging.cpp stored_format.cpp temporary.cpp
  tensor.cpp text.cpp utf16.cpp window.cpp writer.cpp)
add_library(lacuna::io ALIAS lacuna_io)
lacuna_set_abi(lacuna_io ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_include_directories(lacuna_io PRIVATE ${PROJECT_SOURCE_DIR}/library)
target_link_libraries(lacuna_io PUBLIC lacuna::lacuna PRIVATE lacuna_warnings nlohmann_json::nlohmann_json)
