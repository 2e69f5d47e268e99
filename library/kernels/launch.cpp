#include "kernels/launch.hpp"

#include "arch/runtime.hpp"
#include "common/layout.hpp"
#include "kernels/expansion.hpp"

namespace lacuna {
namespace {

constexpr bool builds_any = true;
constexpr bool builds_amd = arch::vendor == Vendor::amd;
constexpr bool builds_nvidia = arch::vendor == Vendor::nvidia;

using Enqueue = void (*)(const AnyProduct&, const Launch&);

// The selector never chooses a family that this build leaves out.
constexpr Enqueue launchers[] = {
#define LACUNA_FAMILY(name, vendor, units) builds_##vendor ? name::enqueue : Enqueue(),
#include "kernels/families.def"
#undef LACUNA_FAMILY
};

void launch_by_panels(const CompactProduct& product, const Panels& panels, const Choice& choice,
                      const DeviceTraits& device, const LaunchContext& context) {
  Shape plain = panels.plain;
  for (int64_t row = 0; row < product.m; row += panels.plain.m) {
    plain.m = std::min(panels.plain.m, product.m - row);
    launch_product(expanded(panel_of(product, row, plain.m), panels, device, context), plain, choice, device, context);
  }
}

}  // namespace

void launch_product(const AnyProduct& product, const Shape& shape, const Choice& choice, const DeviceTraits& device,
                    const LaunchContext& context) {
  const KernelPlace kernel(choice.kernel);
  if (const auto panels = families[kernel.family]->reads_compact(kernel.spec()) ? std::nullopt : panels_of(shape)) {
    return launch_by_panels(with_a(product, std::get<Compact>(product.a)), *panels, choice, device, context);
  }
  const auto enqueue = [&](const AnyProduct& own, const Shape& own_shape) {
    launchers[kernel.family](own, {{kernel.spec(), own_shape, choice.splits, device}, context, kernel.row});
  };
  if (!kernel.spec().swapped) return enqueue(product, shape);
  const DenseProduct other = swapped(with_a(product, std::get<View>(product.a)));
  enqueue(with_a(other, Arrays(other.a)), swapped(shape));
}

}  // namespace lacuna
