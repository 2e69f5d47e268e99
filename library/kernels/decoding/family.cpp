#include "kernels/family.hpp"

namespace lacuna::decoding {

const Family family{{}, nullptr, nullptr, nullptr, nullptr};

}  // namespace lacuna::decoding
