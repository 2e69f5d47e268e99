#include "kernels/structured/hopper/launch.hpp"

namespace lacuna {

template Launch launch_group<Family::hopper, Operands::i8>;

}  // namespace lacuna
