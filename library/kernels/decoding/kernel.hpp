#pragma once

#include "kernels/family.hpp"

namespace lacuna::decoding {

struct Arguments {};

struct Loop {
  static constexpr int shards = decoding::shards;

  template <class Add>
  static constexpr void for_each_kernel(Add /*add*/) {}
  static constexpr KernelSpec complete(const KernelSpec& spec) { return spec; }
};

}  // namespace lacuna::decoding
