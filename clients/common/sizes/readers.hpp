// One reader for each kind of size file. A new kind is a pair of functions here and a line in size_file.cpp.
#pragma once

#include <optional>
#include <string>

#include "common/sizes/document.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::sizes {

// hipSPARSELt's spmm_matrix_sizes.yaml: lists of rows, named by their anchors.
bool is_hipsparselt_sizes(const Document& document);
SizeFile read_hipsparselt_sizes(const Document& document);

// The test definitions of rocBLAS and hipSPARSELt, and rocBLAS's log lines.
bool is_test_grammar(const Document& document);
SizeFile read_test_grammar(const Document& document);

// JSON with a list of sizes, such as "m:8/n:4", for each BLAS routine.
bool is_blas_sizes(const Document& document);
SizeFile read_blas_sizes(const Document& document);

// Any text with command lines of rocblas-bench, hipsparselt-bench or lacuna-bench; empty if it has none.
std::optional<SizeFile> read_bench_script(const std::string& text, const std::string& path);

// Our own schema.
bool is_lacuna_sizes(const Document& document);
SizeFile read_lacuna_sizes(const Document& document);

}  // namespace lacuna::clients::sizes
