#include "bench/rotation.hpp"

#include <algorithm>
#include <cmath>

#include "bench/cases.hpp"
#include "common/matrix.hpp"

namespace lacuna::clients::bench {
namespace {

constexpr double share_of_memory = 1.0 / 16;  // the copies of all sides exist at once
constexpr double longest_replay_us = 150e3;
constexpr double longest_timing_us = 300e3;

size_t whole_and_within(double count, size_t most) {
  return count >= 1 ? static_cast<size_t>(std::min<double>(count, most)) : 1;
}

double element_bytes_of(const lacuna_dense& view) {
  return static_cast<double>(element_bytes(view.type)) * view.batch_count * view.rows * view.cols;
}

}  // namespace

Footprint footprint_of(const Case& product) {
  const Case turned = with_sparse_a(product);
  Footprint each{bytes_moved(turned), bytes_moved(turned)};
  if (turned.task != Task::multiply) return each;
  each.allocated += (1 - share_of_a_read(turned)) * stored_bytes(turned);
  // A span is more than its elements where it has padding, and less where the items of a batch share memory.
  const auto count_span = [&](const lacuna_dense& view) {
    const double excess = span_bytes(view) - element_bytes_of(view);
    each.touched += std::min(excess, 0.0);
    each.allocated += excess;
  };
  if (turned.format == Format::dense) count_span(layout_of_a(turned));
  count_span(layout_of_b(turned));
  count_span(layout_of_d(turned));
  if (turned.reads_c() && turned.in_place) {
    each.touched -= element_bytes_of(layout_of_c(turned));
    each.allocated -= element_bytes_of(layout_of_c(turned));
  } else if (turned.reads_c()) {
    count_span(layout_of_c(turned));
  }
  // Optimising may add a dense form of A.
  if (turned.optimize && !turned.is_compact() && has_dense_a(turned))
    each.allocated += element_bytes_of(layout_of_a(turned));
  return each;
}

size_t copies_to_rotate(const lacuna_device_info& device, const Footprint& each, double launch_us) {
  const double covering = std::ceil(2.0 * device.cache_bytes / std::max(each.touched, 1.0));
  const double fitting = share_of_memory * device.memory_bytes / std::max(each.allocated, 1.0);
  return whole_and_within(std::min({covering, fitting, longest_replay_us / launch_us}), most_copies);
}

bool stays_cached(const lacuna_device_info& device, const Footprint& each, size_t copies) {
  return copies * each.touched < 2.0 * device.cache_bytes;
}

Repeats affordable(Repeats wanted, size_t copies, double launch_us) {
  const size_t least = whole_and_within(longest_replay_us / launch_us, wanted.launches);
  const size_t launches = (least + copies - 1) / copies * copies;
  const size_t runs = whole_and_within(longest_timing_us / (launches * launch_us), wanted.replays + 1);
  return {launches, std::max<size_t>(runs - 1, 1), runs > 1, wanted.is_rough};
}

}  // namespace lacuna::clients::bench
