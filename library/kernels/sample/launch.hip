#include "kernels/launch.hpp"

namespace lacuna::sample {

void enqueue(const AnyProduct& /*product*/, const Launch& /*launch*/) {}

}  // namespace lacuna::sample
