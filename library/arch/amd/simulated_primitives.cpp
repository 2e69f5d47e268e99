// In wavesim, device memory is the host's and all work is done when its call returns.
#include <algorithm>
#include <numeric>
#include <utility>

#include "arch/primitives.hpp"

namespace lacuna::arch {

void exclusive_sums(const int64_t* numbers, int64_t* sums, int64_t count, const Allocate& /*allocate*/,
                    void* /*stream*/) {
  std::exclusive_scan(numbers, numbers + count, sums, int64_t{0});
}

void sort_keys(const uint64_t* keys, uint64_t* sorted, int64_t* order, int64_t count, int bits,
               const Allocate& /*allocate*/, void* /*stream*/) {
  std::iota(order, order + count, 0);
  // Like a radix sort, it ignores the bits that it was not told of.
  std::ranges::sort(order, order + count, {},
                    [&](int64_t place) { return std::pair(keys[place] << (64 - bits), place); });
  std::transform(order, order + count, sorted, [&](int64_t place) { return keys[place]; });
}

}  // namespace lacuna::arch
