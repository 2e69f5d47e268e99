// What a size file may ask for. docs/size-files.md states the same.
#pragma once

#include <cstddef>
#include <string_view>

namespace lacuna::clients::sizes {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr double scale = 1e-3;  // or a fuzzer would spend its time on large expansions that are legal
#else
inline constexpr double scale = 1;
#endif

// A log is read line by line, so only its distinct calls count as cases.
inline constexpr size_t longest_line = size_t{32} << 20;
inline constexpr size_t most_lines = 100'000'000;
inline constexpr size_t most_warnings = 100;
inline constexpr size_t most_listed_calls = 1000;  // of a script, after which equal calls are one case as in a log
inline constexpr size_t most_forms = 1000;         // of commands, to compare a last line with

inline constexpr size_t most_yaml_bytes = size_t{1} << 20;  // with all that it includes
// Each may begin a node or two, for which yaml-cpp takes a kilobyte before any other limit can be judged.
inline constexpr std::string_view marks = "[{,:-?";
inline constexpr size_t most_marks = 150'000;
inline constexpr size_t most_files = 1000;
inline constexpr int deepest_include = 16;
inline constexpr int deepest_nesting = 32;
inline constexpr size_t longest_word = 1024;  // each case may hold a copy
inline constexpr size_t most_words = 1000;    // in one command of a script

// Lists multiply and aliases repeat, so a short file can ask for any number of these.
inline constexpr double most_nodes = 1e7 * scale;
inline constexpr double most_cases = 1e6 * scale;
inline constexpr double most_values = 1e8 * scale;  // of all cases together

}  // namespace lacuna::clients::sizes
