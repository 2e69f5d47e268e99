// What a file may ask of its reader. docs/files.md states these.
#pragma once

#include <lacuna/io.h>

#include <cstddef>
#include <cstdint>

#include "formats/formats.hpp"

namespace lacuna::io::limits {

inline constexpr int64_t json_bytes = LACUNA_MAX_HEADER_BYTES;    // a safetensors header, or an index
inline constexpr size_t json_members = LACUNA_MAX_HEADER_ARRAYS;  // of the document, and values inside any one of them
inline constexpr size_t json_values = 3'000'000;                  // in all
inline constexpr int64_t json_token_bytes = int64_t{4} << 20;     // a string, with the white space before it
inline constexpr size_t json_depth = 16;
inline constexpr size_t description_bytes = 4096;  // of a tensor in the stored format
inline constexpr int64_t npy_header_bytes = 65'535;
inline constexpr size_t word_bytes = 256;  // in a text file
inline constexpr size_t edge_line_bytes = 65'536;
inline constexpr size_t rank = 32;
inline constexpr int64_t extent = int64_t{1} << 40;  // an axis, and all but the first together
inline constexpr int64_t block_size = largest_block;

// Deflate can expand a thousandfold, and real matrices seldom expand tenfold.
inline constexpr int64_t free_unpacked_bytes = int64_t{256} << 20;
inline constexpr int64_t unpacked_per_byte = 64;
inline constexpr size_t archive_members = LACUNA_MAX_HEADER_ARRAYS;

// Rows cost memory and time even when they are empty, so a file must store something for most of them.
inline constexpr int64_t free_rows = int64_t{1} << 24;
inline constexpr int64_t rows_per_value = 16;

}  // namespace lacuna::io::limits
