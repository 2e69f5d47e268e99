#include "kernels/family.hpp"

namespace lacuna::reduce {

const Family family{{}, nullptr, nullptr, nullptr, nullptr};

}  // namespace lacuna::reduce
