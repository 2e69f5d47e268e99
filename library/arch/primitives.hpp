// Scans and sorts on a GPU, from rocPRIM. They are stream-ordered, and their counts are positive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace lacuna::arch {

// Device memory that lasts until the stream has been waited for.
using Allocate = std::function<void*(size_t bytes)>;

// Each sum leaves out its own number.
void exclusive_sums(const int64_t* numbers, int64_t* sums, int64_t count, const Allocate& allocate, void* stream);

// A stable sort of keys that have so many bits. order[i] becomes the place that sorted[i] had.
void sort_keys(const uint64_t* keys, uint64_t* sorted, int64_t* order, int64_t count, int bits,
               const Allocate& allocate, void* stream);

}  // namespace lacuna::arch
