// One reader for each kind of YAML or JSON file. A new kind is a pair of functions here and a line in size_file.cpp.
#pragma once

#include "common/sizes/document.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::sizes {

// hipSPARSELt's spmm_matrix_sizes.yaml: lists of rows, named by their anchors.
bool is_hipsparselt_sizes(const Document& document);
SizeFile read_hipsparselt_sizes(const Document& document);

// The test definitions of rocBLAS and hipSPARSELt, or a bare list of such tests.
bool is_test_grammar(const Document& document);
SizeFile read_test_grammar(const Document& document);

// JSON with a list of sizes, such as "m:8/n:4", for each BLAS routine.
bool is_blas_sizes(const Document& document);
SizeFile read_blas_sizes(const Document& document);

// Our own schema.
bool is_lacuna_sizes(const Document& document);
SizeFile read_lacuna_sizes(const Document& document);

}  // namespace lacuna::clients::sizes
