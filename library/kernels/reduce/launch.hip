#include "kernels/launch.hpp"

namespace lacuna::reduce {

void enqueue(const AnyProduct& /*product*/, const Launch& /*launch*/) {}

}  // namespace lacuna::reduce
