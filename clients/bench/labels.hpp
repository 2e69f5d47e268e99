// The words that tell cases apart.
#pragma once

#include <string>
#include <vector>

#include "bench/results.hpp"

namespace lacuna::clients::bench {

// "256x1568x512 TN", and the order and the batch where they are not the usual ones.
std::string shape_text(const Case& product);
// Its set, its shape and its variant.
std::string where(const Row& row);

// Such as "2" or "1-0.5i".
std::string scalar_text(double real, double imaginary);
// Of the operand as it is stored.
int64_t leading_dimension(const Case& product, const lacuna_dense& operand, bool transposed);

// The choices that are too rare for a column of their own, where they are not the usual ones: "stride_a=0 row_scale".
std::string details_text(const Case& product);

// For each case: its name, and all in which it differs from the cases of its set that have its name, shape and type.
std::vector<std::string> variants_of(const std::vector<Case>& cases);

}  // namespace lacuna::clients::bench
