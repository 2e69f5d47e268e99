#include "io/failure.hpp"

#include <cerrno>
#include <system_error>

namespace lacuna::io {

void fail_to(const char* action) { bad_file("cannot ", action, ": ", std::generic_category().message(errno)); }

}  // namespace lacuna::io
