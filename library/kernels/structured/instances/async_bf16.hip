#include "kernels/structured/tiled_launch.hpp"

namespace lacuna {

template Launch launch_group<Family::async, Operands::bf16>;

}  // namespace lacuna
