#include "kernels/family.hpp"

namespace lacuna::segments {

const Family family{{}, nullptr, nullptr, nullptr, nullptr};

}  // namespace lacuna::segments
