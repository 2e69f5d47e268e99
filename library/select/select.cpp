#include "select/select.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "select/catalog.hpp"
#include "select/cost_model.hpp"
#include "select/occupancy.hpp"
#include "select/realignment.hpp"
#include "select/row_shares.hpp"
#include "select/vector_shares.hpp"

namespace lacuna {
namespace {

constexpr int weighed_splits[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};

bool runs_on(const KernelSpec& spec, const DeviceTraits& device) {
  const bool is_its_chip = spec.chip == device.chip || (spec.chip == Chip::sm80 && device.chip == Chip::sm90);
  return is_its_chip && spec.shared_bytes() <= device.shared_bytes;
}

bool takes_types(const KernelSpec& spec, lacuna_type a, lacuna_type b) {
  const lacuna_type e4m3 = native_e4m3(spec.chip);
  const lacuna_type e5m2 = native_e5m2(spec.chip);
  switch (spec.operands) {
    case Operands::f16:
      return a == LACUNA_F16 && b == a;
    case Operands::bf16:
      return a == LACUNA_BF16 && b == a;
    case Operands::i8:
      return a == LACUNA_I8 && b == a;
    case Operands::e4m3:
      return a == e4m3 && b == e4m3;
    case Operands::e5m2:
      return a == e5m2 && b == e5m2;
    case Operands::e4m3_e5m2:
      return a == e4m3 && b == e5m2;
    case Operands::e5m2_e4m3:
      return a == e5m2 && b == e4m3;
    case Operands::widened:
      return is_fp8(a) && is_fp8(b);
    case Operands::f32:
      return a == LACUNA_F32 && b == a;
    case Operands::f64:
      return a == LACUNA_F64 && b == a;
    case Operands::c32:
      return a == LACUNA_COMPLEX_F32 && b == a;
    default:
      return a == LACUNA_COMPLEX_F64 && b == a;
  }
}

// The product as the kernel's main loop sees it.
Shape as_run_by(const KernelSpec& spec, Shape shape) {
  if (spec.swapped) {
    std::swap(shape.m, shape.n);
    std::swap(shape.a_type, shape.b_type);
    std::swap(shape.a_along_k, shape.b_along_k);
    std::swap(shape.values_aligned, shape.b_aligned);
    shape.light_epilogue = shape.light_if_swapped;
  }
  if (spec.route == LACUNA_ROUTE_BLOCKED_ELL) shape.k = shape.terms / shape.m;
  return shape;
}

bool is_for(const KernelSpec& spec, lacuna_route route, const DeviceTraits& device) {
  return (spec.route == route || (spec.family == Family::rows && route == LACUNA_ROUTE_BLOCKED_ELL)) &&
         runs_on(spec, device);
}

bool takes(const KernelSpec& spec, const Shape& shape, int64_t b_rows) {
  const bool takes_layouts =
      spec.takes_any_layout() || (spec.a_along_k == shape.a_along_k && spec.b_along_k == shape.b_along_k);
  if (!takes_layouts || !takes_types(spec, shape.a_type, shape.b_type)) return false;
  if (spec.route == LACUNA_ROUTE_BLOCKED_ELL) {
    const Extents& tile = spec.tiling.tile;
    // TMA cannot leave out the part of a block that lies past A's edge, and may hold anything.
    const bool has_whole_stages = spec.family == Family::tiled || (b_rows % tile.k == 0 && shape.aligned());
    if (shape.k <= 0 || shape.k >= int64_t{1} << 30 || shape.block_size == 0 || shape.block_size % tile.m != 0 ||
        !has_whole_stages)
      return false;
  }
  const bool suits_copy_engines = shape.k > 0 && (shape.m | shape.n | b_rows | shape.batch) < int64_t{1} << 30;
  return spec.family == Family::tiled || spec.family >= Family::rows || suits_copy_engines;
}

bool fits_tiles(const KernelSpec& spec, const Shape& shape, int splits) {
  const Extents& tile = spec.tiling.tile;
  const int64_t tiles = ceil_div<int64_t>(shape.m, tile.m) * ceil_div<int64_t>(shape.n, tile.n) * shape.batch;
  const int64_t units = ceil_div<int64_t>(shape.k, spec.split_unit());
  // The scheduler counts in 31 bits.
  if (std::max(tiles, units) > std::numeric_limits<int>::max()) return false;
  if (splits != 1 && (splits < 1 || splits > units || spec.multicast != Multicast::none ||
                      tiles * spec.counters_per_tile() * 4 > counter_bytes ||
                      split_bytes(shape, spec, splits) > shape.workspace_bytes)) {
    return false;
  }
  return spec.family == Family::tiled || shape.aligned() || realignment_of(shape, spec, splits);
}

std::optional<double> time_of(const KernelSpec& spec, const Shape& shape, int splits, const DeviceTraits& device) {
  if (spec.family == Family::rows) return estimated_rows_us(shape, spec.operands, splits, device);
  if (spec.family == Family::vector) return estimated_vector_us(shape, spec.operands, splits, device);
  if (!fits_tiles(spec, shape, splits)) return std::nullopt;
  return estimated_us(shape, spec, splits, device);
}

// Of a kernel that takes the shape.
std::optional<Choice> priced(const Shape& shape, const DeviceTraits& device, int kernel, int splits) {
  const std::optional<double> us = time_of(catalog[kernel], shape, splits, device);
  if (!us) return std::nullopt;
  return Choice{kernel, splits, static_cast<float>(*us)};
}

template <class Visit>
void for_each_candidate(const Shape& given, const DeviceTraits& device, Visit visit) {
  for (int kernel = 0; kernel < static_cast<int>(catalog.size()); ++kernel) {
    const KernelSpec& spec = catalog[kernel];
    if (!is_for(spec, given.route, device)) continue;
    const Shape shape = as_run_by(spec, given);
    if (!takes(spec, shape, given.k)) continue;
    const auto offer = [&](int splits) {
      const std::optional<Choice> choice = priced(shape, device, kernel, splits);
      if (choice) visit(*choice);
      return choice.has_value();
    };
    if (spec.family >= Family::rows) {
      const int64_t parts = spec.family == Family::rows ? 1 + shape.terms / longest_uncut : shape.k + 1;
      const int64_t most = std::min<int64_t>(parts, 4 * device.compute_units);
      for (int splits = 1; splits <= most && offer(splits);) splits *= 2;
      continue;
    }
    for (const int splits : weighed_splits) {
      // More splits only help while they find idle compute units.
      if (!offer(splits) || blocks_for(shape, spec) * splits >= 2 * device.compute_units) break;
    }
  }
}

}  // namespace

std::optional<Choice> choose(const Shape& shape, const DeviceTraits& device) {
  std::optional<Choice> best;
  for_each_candidate(shape, device, [&](const Choice& choice) {
    if (!best || choice.estimated_us < best->estimated_us) best = choice;
  });
  return best;
}

std::vector<Choice> candidates(const Shape& shape, const DeviceTraits& device) {
  std::vector<Choice> choices;
  for_each_candidate(shape, device, [&](const Choice& choice) { choices.push_back(choice); });
  std::ranges::sort(choices, {},
                    [](const Choice& each) { return std::tuple(each.estimated_us, each.kernel, each.splits); });
  return choices;
}

std::optional<Choice> estimate(const Shape& shape, const DeviceTraits& device, int kernel, int splits) {
  const KernelSpec& spec = catalog[kernel];
  if (!is_for(spec, shape.route, device) || !takes(spec, as_run_by(spec, shape), shape.k)) return std::nullopt;
  return priced(as_run_by(spec, shape), device, kernel, splits);
}

std::vector<int> kernels_of(const DeviceTraits& device) {
  std::vector<int> kernels;
  for (int kernel = 0; kernel < static_cast<int>(catalog.size()); ++kernel) {
    if (runs_on(catalog[kernel], device)) kernels.push_back(kernel);
  }
  return kernels;
}

}  // namespace lacuna
