#include "kernels/family.hpp"

namespace lacuna::sample {

const Family family{{}, nullptr, nullptr, nullptr, nullptr};

}  // namespace lacuna::sample
