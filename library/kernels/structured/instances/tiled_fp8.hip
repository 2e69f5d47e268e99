#include "kernels/structured/tiled_launch.hpp"

namespace lacuna {

template Launch launch_group<Family::tiled, Operands::e4m3>;
template Launch launch_group<Family::tiled, Operands::e5m2>;
template Launch launch_group<Family::tiled, Operands::e4m3_e5m2>;
template Launch launch_group<Family::tiled, Operands::e5m2_e4m3>;

}  // namespace lacuna
