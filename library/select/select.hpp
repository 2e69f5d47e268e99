// Chooses the kernel for a product on a GPU. Everything here is a pure function.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/census.hpp"
#include "formats/formats.hpp"
#include "formats/matrix.hpp"
#include "select/device_traits.hpp"

namespace lacuna {

// All that the choice depends on.
struct Shape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batch = 0;
  int64_t workspace_bytes = 0;
  lacuna_type a_type = LACUNA_F16;
  lacuna_type b_type = LACUNA_F16;
  lacuna_type d_type = LACUNA_F16;
  bool b_along_k = true;  // B's stride along K is the smaller
  // Contiguous lines that all start on 16 bytes.
  bool values_aligned = true;
  bool positions_aligned = true;
  bool b_aligned = true;
  bool d_aligned = true;  // and that end on them too
  // Lines that are a multiple of 128 bytes apart.
  bool b_on_cache_lines = true;
  bool d_on_cache_lines = true;
  // A plain product into int32; or one into 16 bits with no more than factors and a bias by row, and ReLU or GELU.
  bool light_epilogue = true;
  bool light_if_swapped = true;    // the same of the transposed product
  bool smooth_activation = false;  // one that takes an exponential

  lacuna_route route = LACUNA_ROUTE_2_4;  // the form of A
  bool a_along_k = true;                  // only a dense A may be otherwise
  int64_t terms = 0;                      // of CSR and blocked-ELL: the values that one item stores
  int64_t heaviest_band = 0;              // of CSR; 0 if it is not known
  int64_t block_size = 0;                 // of a blocked-ELL matrix that has values

  [[nodiscard]] bool aligned() const { return values_aligned && positions_aligned && b_aligned; }
  bool operator==(const Shape&) const = default;
};

struct Choice {
  int kernel = 0;  // an index into the catalogue
  int splits = 1;
  float estimated_us = 0;
};

// As d_aligned and light_epilogue above.
struct Ending {
  bool is_aligned;
  bool is_light;
};

Ending ending_of(const View& d, int64_t m, int64_t n, lacuna_type input, const Epilogue& epilogue);
Shape shape_of(const StructuredProduct& product, int64_t workspace_bytes);
Shape shape_of(const DenseProduct& product, int64_t workspace_bytes);
Shape shape_of(const CsrProduct& product, int64_t workspace_bytes);
Shape shape_of(const BlockedEllProduct& product, int64_t workspace_bytes);
// Of a matrix that is packed so, with a row-major B of n columns.
Shape shape_of(const Matrix& matrix, const Packing& packing, int64_t n, int64_t workspace_bytes);

// Empty if no kernel takes these types.
std::optional<Choice> choose(const Shape& shape, const DeviceTraits& device);
// Every kernel that can run the shape, with each split that the model weighs; the favourite first.
std::vector<Choice> candidates(const Shape& shape, const DeviceTraits& device);
// Empty if the kernel cannot run the shape with this many splits.
std::optional<Choice> estimate(const Shape& shape, const DeviceTraits& device, int kernel, int splits);

std::vector<int> kernels_of(const DeviceTraits& device);
const char* kernel_name(int kernel);

}  // namespace lacuna
