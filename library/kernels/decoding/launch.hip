#include "kernels/launch.hpp"

namespace lacuna::decoding {

void enqueue(const AnyProduct& /*product*/, const Launch& /*launch*/) {}

}  // namespace lacuna::decoding
