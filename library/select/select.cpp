#include "select/select.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <tuple>

#include "select/catalog.hpp"
#include "select/cost_model.hpp"
#include "select/occupancy.hpp"
#include "select/realignment.hpp"

namespace lacuna {
namespace {

constexpr int weighed_splits[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};

bool runs_on(const KernelSpec& spec, const DeviceTraits& device) {
  const bool is_its_chip = spec.chip == device.chip || (spec.chip == Chip::sm80 && device.chip == Chip::sm90);
  return is_its_chip && spec.shared_bytes() <= device.shared_bytes;
}

bool takes_types(const KernelSpec& spec, lacuna_type a, lacuna_type b) {
  const lacuna_type e4m3 = spec.chip == Chip::gfx942 ? LACUNA_F8_E4M3_FNUZ : LACUNA_F8_E4M3;
  const lacuna_type e5m2 = spec.chip == Chip::gfx942 ? LACUNA_F8_E5M2_FNUZ : LACUNA_F8_E5M2;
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
    default:
      return is_fp8(a) && is_fp8(b);
  }
}

bool takes(const KernelSpec& spec, const Shape& shape, const DeviceTraits& device) {
  const bool suits_copy_engines = shape.k > 0 && (shape.m | shape.n | shape.k | shape.batch) < int64_t{1} << 30;
  return spec.b_along_k == shape.b_along_k && runs_on(spec, device) && takes_types(spec, shape.a_type, shape.b_type) &&
         (spec.family == Family::tiled || suits_copy_engines);
}

bool fits(const KernelSpec& spec, const Shape& shape, int splits) {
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

Choice priced(const Shape& shape, const DeviceTraits& device, int kernel, int splits) {
  return {kernel, splits, static_cast<float>(estimated_us(shape, catalog[kernel], splits, device))};
}

template <class Visit>
void for_each_candidate(const Shape& shape, const DeviceTraits& device, Visit visit) {
  for (int kernel = 0; kernel < static_cast<int>(catalog.size()); ++kernel) {
    const KernelSpec& spec = catalog[kernel];
    if (!takes(spec, shape, device)) continue;
    for (const int splits : weighed_splits) {
      if (!fits(spec, shape, splits)) break;
      visit(priced(shape, device, kernel, splits));
      // More splits only help while they find idle compute units.
      if (blocks_for(shape, spec) * splits >= 2 * device.compute_units) break;
    }
  }
}

std::string name_of(const KernelSpec& spec) {
  constexpr const char* families[] = {"tiled", "async", "hopper"};
  constexpr const char* operands[] = {"f16", "bf16", "i8", "e4m3", "e5m2", "e4m3xe5m2", "e5m2xe4m3", "widened"};
  constexpr const char* multicasts[] = {"", "_sharea", "_shareb"};
  const Extents& tile = spec.tiling.tile;
  std::string name = std::string(families[static_cast<int>(spec.family)]) + '_' +
                     operands[static_cast<int>(spec.operands)] + '_' + std::to_string(tile.m) + 'x' +
                     std::to_string(tile.n) + 'x' + std::to_string(tile.k);
  if (spec.family == Family::hopper) {
    name += (spec.tiling.teams > 1 ? "_turns" : "_ring") + std::to_string(spec.tiling.stages) +
            multicasts[static_cast<int>(spec.multicast)];
  }
  return name + (spec.b_along_k ? "_k" : "_n");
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
  if (!takes(catalog[kernel], shape, device) || !fits(catalog[kernel], shape, splits)) return std::nullopt;
  return priced(shape, device, kernel, splits);
}

std::vector<int> kernels_of(const DeviceTraits& device) {
  std::vector<int> kernels;
  for (int kernel = 0; kernel < static_cast<int>(catalog.size()); ++kernel) {
    if (runs_on(catalog[kernel], device)) kernels.push_back(kernel);
  }
  return kernels;
}

const char* kernel_name(int kernel) {
  static const auto names = [] {
    std::array<std::string, catalog.size()> all;
    std::ranges::transform(catalog, all.begin(), name_of);
    return all;
  }();
  return names[kernel].c_str();
}

}  // namespace lacuna
