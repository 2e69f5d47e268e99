#include "kernels/structured/hopper/launch.hpp"

namespace lacuna {

template Launch launch_group<Family::hopper, Operands::e4m3>;
template Launch launch_group<Family::hopper, Operands::e5m2>;
template Launch launch_group<Family::hopper, Operands::e4m3_e5m2>;
template Launch launch_group<Family::hopper, Operands::e5m2_e4m3>;

}  // namespace lacuna
