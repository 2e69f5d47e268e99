// One pass over a matrix that the host and a GPU carry out alike.
#pragma once

#include <cstdint>

#include "formats/formats.hpp"

namespace lacuna {

struct Dimensions {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t batch = 0;

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0 || batch == 0; }
};

enum class FormatTask : uint8_t {
  check,          // lowers first_bad to the index of each group of dense that has more than two non-zeros
  prune,          // from dense to pruned
  compress,       // from dense to arrays, unless there is a first_bad and it is not -1
  expand,         // from arrays to dense
  find_infinity,  // as check, for the groups that hold an e5m2 infinity
  to_fnuz,        // FP8 codes, in place in dense, whose type is the OCP one
  to_ocp
};

// The extents are not empty. first_bad is compared as unsigned, so that -1 is the largest.
struct FormatJob {
  FormatTask task = FormatTask::check;
  bool by_tiles = false;  // else by strips
  Dimensions extents{};
  View dense{};
  View pruned{};
  Structured arrays{};
  int64_t* first_bad = nullptr;
};

inline constexpr uint64_t none_bad = ~uint64_t{0};

}  // namespace lacuna
