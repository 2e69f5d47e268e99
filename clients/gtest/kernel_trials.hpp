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

enum class Operation : uint8_t { multiply, grouped, reduce, sddmm };

// What decides whether a kernel can run a product.
struct Inputs {
  TypePair types;
  bool b_along_k;
  Storage storage;
  Format format = Format::structured;
  bool a_along_k = true;  // only a dense A is multiplied as it lies
  int64_t block = 1;      // of blocked-ELL
  lacuna_codes codes = LACUNA_CODES_NONE;
  bool f32_scales = false;
  Operation operation = Operation::multiply;
  bool is_optimised = false;  // for the CSR route

  // The others have features: compact weights, another operation, parcels, or CSR in f32 beside 16 bits.
  [[nodiscard]] bool is_plain() const {
    return format != Format::bitmap && codes == LACUNA_CODES_NONE && operation == Operation::multiply &&
           !is_optimised && element_bytes(types.a) == element_bytes(types.b);
  }
};

struct Trial {
  Case product;
  Storage storage;
  std::vector<int64_t> splits;  // each is tried; a kernel may refuse all but 1
  bool every_split = true;      // or else only the first that it accepts
  bool is_optimised = false;
};

struct Sizes {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch = 1;
};

// scaled_relu is the most that Hopper's fast store takes.
enum class Finish : uint8_t { plain, bias_gelu, scaled_relu, everything };

// From a name such as tiled_f16_256x128x64_k. Some kernels name no tile.
Sizes tile_of(const std::string& kernel);
// Odd, so that no vector width divides it.
constexpr int64_t ragged(int64_t tile) { return ((tile / 2) + 2) | 1; }
// Fast stores write 16 bytes at a time, and may ask that the lines of D end on such a chunk.
Sizes in_whole_chunks(Sizes sizes);
Trial trial_of(const Inputs& inputs, const Sizes& sizes, Finish finish, Order order, lacuna_type d_type);

// A small product with these inputs, to ask which kernels take them.
Trial probe(const Inputs& inputs);
// One tile and a long K, in two parts: a kernel that can split K at all takes it.
Trial split_probe(const Inputs& inputs);
// For plain inputs.
std::vector<Trial> trials_for(const std::string& kernel, const std::vector<Inputs>& accepted, const Device& device);

std::vector<Inputs> inputs_with_features();
// For a kernel that takes only such inputs.
std::vector<Trial> feature_trials_for(const std::string& kernel, const std::vector<Inputs>& accepted);
// For one that takes plain inputs too, and so has had its main loop tried. These try what leads to it.
std::vector<Trial> detour_trials_for(const std::string& kernel, const std::vector<Inputs>& accepted);

}  // namespace lacuna::clients
