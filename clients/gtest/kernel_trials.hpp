// The products that one kernel is put through, sized from the tile in its name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness.hpp"

namespace lacuna::clients {

enum class Storage : uint8_t {
  library,   // A from lacuna_sparse_from_dense; every row of B and D starts on 16 bytes
  wrapped,   // the same, but A's arrays are the caller's, with poison between their rows
  unaligned  // A is packed tightly, leading dimensions are odd, and every operand starts one element late
};

// What decides whether a kernel can run a product.
struct Inputs {
  TypePair types;
  bool b_along_k;
  Storage storage;
  Format format = Format::structured;
  bool a_along_k = true;  // only a dense A is multiplied as it lies
  int64_t block = 1;      // of blocked-ELL
};

struct Trial {
  Case product;
  Storage storage;
  std::vector<int64_t> splits;  // each is tried; a kernel may refuse all but 1
  bool every_split = true;      // or else only the first that it accepts
};

// A small product with these inputs, to ask which kernels take them.
Trial probe(const Inputs& inputs);
// One tile and a long K, in two parts: a kernel that can split K at all takes it.
Trial split_probe(const Inputs& inputs);
std::vector<Trial> trials_for(const std::string& kernel, const std::vector<Inputs>& accepted, const Device& device);

}  // namespace lacuna::clients
