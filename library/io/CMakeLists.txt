# lacuna::io: matrix and tensor files.
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(lacuna_io SHARED
  bitmap.cpp cast.cpp compact.cpp device.cpp dtype.cpp export.cpp failure.cpp file.cpp load.cpp positions.cpp
  reorder.cpp repeats.cpp scanner.cpp signature.cpp source.cpp staging.cpp tensor.cpp utf16.cpp window.cpp writer.cpp
  ../common/files.cpp
  archive/gzip.cpp archive/reader.cpp archive/unpacker.cpp edges/adjacency.cpp edges/array.cpp edges/text.cpp
  matrix_market/reader.cpp matrix_market/writer.cpp npy/npy.cpp scipy/scipy.cpp smtx/smtx.cpp safetensors/bitmask.cpp
  safetensors/json.cpp safetensors/reader.cpp safetensors/stored_format.cpp safetensors/writer.cpp)
add_library(lacuna::io ALIAS lacuna_io)
lacuna_set_abi(lacuna_io ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_include_directories(lacuna_io PRIVATE ${PROJECT_SOURCE_DIR}/library)
target_link_libraries(lacuna_io
  PUBLIC lacuna::lacuna
  PRIVATE lacuna_warnings nlohmann_json::nlohmann_json ZLIB::ZLIB)

# A GPU machine often has no network, and must not fail to build over one kind of file.
find_package(LibArchive)
if(LibArchive_FOUND)
  target_sources(lacuna_io PRIVATE archive/members.cpp)
  target_link_libraries(lacuna_io PRIVATE LibArchive::LibArchive)
else()
  message(WARNING "libarchive was not found, so lacuna::io will refuse tar, zip and .npz files")
  target_sources(lacuna_io PRIVATE archive/no_libarchive.cpp)
endif()
