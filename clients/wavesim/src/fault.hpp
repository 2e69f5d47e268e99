#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace wavesim {

template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// Something that a kernel must not do. It ends the launch.
struct Fault : std::runtime_error {
  template <class... Parts>
  explicit Fault(const Parts&... parts) : std::runtime_error(join(parts...)) {}
};

}  // namespace wavesim
