// Which cases run, and how much work each is.
#pragma once

#include <vector>

#include "bench/options.hpp"
#include "common/case.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::bench {

struct Selection {
  std::vector<Case> cases;
  std::vector<Case> left_out;  // by --max-gflop
  Skipped skipped;
  int64_t unread = 0;  // matrix files, and calls of a log
};

// Those of the size file, or of the command line. Throws BadSizeFile.
SizeFile read_cases(const Options& options);
// Throws BadUsage if a --set or a --category names none, or if no case is left.
Selection select_cases(SizeFile file, const Options& options);

// What a peer can run of it: alpha and beta on the host, sums for reductions, and C in D's place.
Case without_epilogue(Case product);
bool has_epilogue(const Case& product);
bool is_sparse_product(const Case& product);

// Those of the dense product, whatever the format, but of a named matrix its entries'; none for a conversion.
double operations(const Case& product);
// Of a case whose A is the sparse operand, with its pattern and scales.
double stored_bytes(const Case& product);
// The experts of empty groups are not read.
double share_of_a_read(const Case& product);
// A as it is stored, B, D and the views of D's size, each once.
double bytes_moved(const Case& product);

}  // namespace lacuna::clients::bench
