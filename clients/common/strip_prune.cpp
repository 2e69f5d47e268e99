#include "common/strip_prune.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "common/matrix.hpp"
#include "common/parallel.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t groups_per_run = 256;

// Groups that follow each other in memory, along a row or down the rows. Strides count elements.
struct Run {
  std::byte* first;
  int64_t groups;
  int64_t group_stride;
  int64_t members;  // fewer than four in a row's short last group
  int64_t member_stride;
};

// Ranks order as magnitudes do, with NaN on top.
using Ranks = std::array<int64_t, groups_per_run>;

Ranks ranks_of(lacuna_type type, const std::byte* first, int64_t stride, int64_t count) {
  std::array<double, groups_per_run> storage{};
  double* magnitudes = storage.data();
  if (is_complex_type(type)) {
    for (int64_t i = 0; i < count; ++i) {
      magnitudes[i] = std::norm(load(type, first + (i * stride * element_bytes(type))));
    }
  } else {
    load_run(type, first, stride, count, magnitudes);
  }
  Ranks ranks;
  std::ranges::transform(storage, ranks.begin(), [](double value) {
    return std::isnan(value) ? std::numeric_limits<int64_t>::max() : std::bit_cast<int64_t>(std::abs(value));
  });
  return ranks;
}

void prune_run(lacuna_type type, const Run& run) {
  const int64_t size = element_bytes(type);
  const auto members = static_cast<size_t>(run.members);
  const auto member_at = [&](size_t member) {
    return run.first + (static_cast<int64_t>(member) * run.member_stride * size);
  };
  std::array<Ranks, 4> ranks{};
  for (size_t member = 0; member < members; ++member) {
    ranks[member] = ranks_of(type, member_at(member), run.group_stride, run.groups);
  }
  for (size_t member = 0; member < members; ++member) {
    // Listed first and zeroed afterwards, because a branch on random data is mispredicted half of the time.
    std::array<int64_t, groups_per_run> dropped{};
    size_t count = 0;
    for (size_t group = 0; group < static_cast<size_t>(run.groups); ++group) {
      int beaten_by = 0;
      for (size_t other = 0; other < 4; ++other) {
        beaten_by += ranks[other][group] > ranks[member][group] - (other < member ? 1 : 0) ? 1 : 0;
      }
      dropped[count] = static_cast<int64_t>(group);
      count += beaten_by >= 2 ? 1 : 0;
    }
    for (size_t i = 0; i < count; ++i) {
      std::memset(member_at(member) + (dropped[i] * run.group_stride * size), 0, static_cast<size_t>(size));
    }
  }
}

void prune_row(const lacuna_dense& view, int64_t item, int64_t row) {
  const int64_t whole = view.cols / 4;
  for (int64_t group = 0; group < whole; group += groups_per_run) {
    prune_run(view.type, {address(view, item, row, 4 * group), std::min(groups_per_run, whole - group),
                          4 * view.col_stride, 4, view.col_stride});
  }
  // A last group of one or two loses nothing.
  if (view.cols % 4 == 3) prune_run(view.type, {address(view, item, row, 4 * whole), 1, 0, 3, view.col_stride});
}

void prune_four_columns(const lacuna_dense& view, int64_t item, int64_t col) {
  for (int64_t row = 0; row < view.rows; row += groups_per_run) {
    prune_run(view.type, {address(view, item, row, col), std::min(groups_per_run, view.rows - row), view.row_stride,
                          std::min<int64_t>(4, view.cols - col), view.col_stride});
  }
}

}  // namespace

void strip_prune(const lacuna_dense& view) {
  const bool by_rows = view.col_stride <= view.row_stride;
  const int64_t lines = by_rows ? view.rows : pieces(view.cols, 4);
  constexpr int64_t element_cost = 8;  // beside reading it
  parallel_for(view.batch_count * lines, element_cost * view.batch_count * view.rows * view.cols, [&](int64_t task) {
    if (by_rows) {
      prune_row(view, task / lines, task % lines);
    } else {
      prune_four_columns(view, task / lines, 4 * (task % lines));
    }
  });
}

}  // namespace lacuna::clients
