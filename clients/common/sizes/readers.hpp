// One reader for each kind of size file. A new kind is a pair of functions here and a line in size_file.cpp.
#pragma once

#include "common/sizes/document.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::sizes {

// hipSPARSELt's spmm_matrix_sizes.yaml: lists of rows, named by their anchors.
bool is_hipsparselt_sizes(const Document& document);
SizeFile read_hipsparselt_sizes(const Document& document);

// Our own schema, which docs/bench.md specifies.
bool is_lacuna_sizes(const Document& document);
SizeFile read_lacuna_sizes(const Document& document);

}  // namespace lacuna::clients::sizes
