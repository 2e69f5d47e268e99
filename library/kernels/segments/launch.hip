#include "kernels/launch.hpp"

namespace lacuna::segments {

void enqueue(const AnyProduct& /*product*/, const Launch& /*launch*/) {}

}  // namespace lacuna::segments
