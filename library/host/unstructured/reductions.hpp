// What mean, max and min change in the CSR product. A NaN beats every number, and of equals the first wins.
#pragma once

#include <cstdint>

#include "common/problem.hpp"
#include "host/blocks.hpp"
#include "host/unstructured/sums.hpp"

namespace lacuna::host {

// The entry whose term each element holds. The API refuses to report those of a matrix with 2^32 entries or more.
using Winners = Sums<uint32_t>;

// sum_rows for max and min. Term 0 is that of first_entry, and a row without terms gives 0.
template <class T>
void pick_rows(int kernel, lacuna_reduce reduce, const Terms<T>& terms, int64_t first_entry, const int* starts,
               int rows, bool continues, Sums<T> best, Winners winners);

// Lets the result of a later piece of a row compete.
template <class T>
void pick_between(lacuna_reduce reduce, int cols, T* best, uint32_t* winners, const T* later,
                  const uint32_t* later_winners);

// For a piece of one row of D: turns sums into means, or stores the winners if the caller wants them.
template <class T>
void complete_row(const Call& call, const Block& row, int64_t entries, T* results, const uint32_t* winners);

}  // namespace lacuna::host
