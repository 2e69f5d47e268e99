#include "kernels/structured/hopper/launch.hpp"

namespace lacuna {

template Launch launch_group<Family::hopper, Operands::bf16>;

}  // namespace lacuna
