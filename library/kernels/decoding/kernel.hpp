#pragma once

#include "kernels/launch.hpp"

namespace lacuna::decoding {

struct Arguments {};

struct Loop {
  static constexpr int shards = decoding::shards;

  static constexpr bool learns_stages_at_run_time = false;

  template <class Add>
  static constexpr void for_each_kernel(Add /*add*/) {}
  static constexpr KernelSpec complete(const KernelSpec& spec) { return spec; }
};

}  // namespace lacuna::decoding
