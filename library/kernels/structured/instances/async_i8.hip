#include "kernels/structured/tiled_launch.hpp"

namespace lacuna {

template Launch launch_group<Family::async, Operands::i8>;

}  // namespace lacuna
