// A sparse matrix as a plain list of entries. The tests build each format's arrays from it, and its dense form is the
// reference, so neither owes anything to the library's conversions.
#pragma once

#include <cstdint>
#include <vector>

#include "../harness.hpp"

namespace lacuna::clients {

using Integers = std::vector<int64_t>;
using Numbers = std::vector<Complex>;

struct ModelEntry {
  int64_t item;
  int64_t row;
  int64_t col;
  Complex value;
};

struct Model {
  lacuna_type type = LACUNA_F32;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t batch = 1;
  std::vector<ModelEntry> entries{};  // in any order; repeats add up

  // Row by row and item by item.
  [[nodiscard]] Numbers dense() const;
  [[nodiscard]] Model transposed() const;
};

// Its values are small integers other than 0, which every type holds. Each block is stored whole, with that chance,
// and the entries are shuffled.
Model random_model(Model shape, double density, int64_t block_size = 1, uint64_t seed = 1);
// Two of each four along a row, and along a column.
Model model_2_4(const Model& shape);

struct IndexForm {
  lacuna_index_type offset_type = LACUNA_INDEX_I32;
  lacuna_index_type index_type = LACUNA_INDEX_I32;
  int32_t base = 0;
};
std::vector<IndexForm> every_index_form();

inline constexpr std::array sparse_types{LACUNA_F32, LACUNA_F64,     LACUNA_F16,         LACUNA_BF16,
                                         LACUNA_I8,  LACUNA_F8_E4M3, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64};

// The arrays that it makes last as long as the test.
class UnstructuredTest : public DeviceTest {
 protected:
  void* array_of(lacuna_index_type type, const Integers& integers);
  void* array_of(lacuna_type type, const Numbers& numbers);
  Integers integers_at(const void* array, lacuna_index_type type, int64_t count);
  Numbers numbers_at(const void* array, lacuna_type type, int64_t count);

  // The items are stacked, and the entries of a row keep their order.
  lacuna_csr csr_of(const Model& model, const IndexForm& form = {});
  // Slots go to blocks as they first appear, after an empty one. What must not be used holds NaN.
  lacuna_blocked_ell blocked_ell_of(const Model& model, int64_t block_size, const IndexForm& form = {});
  Matrix dense_of(const Model& model, Order order = Order::row_major);

  Sparse wrap(const lacuna_csr& arrays);
  Sparse wrap(const lacuna_blocked_ell& arrays);
  Sparse convert(const Sparse& sparse, const lacuna_conversion& conversion);

  // Whether sparse expands to the model.
  testing::AssertionResult holds(const Sparse& sparse, const Model& model);
  // The model gives M, K and the input types; its batch count is the product's, or 1.
  testing::AssertionResult multiplies(const Sparse& sparse, const Model& model, Case product);
  testing::AssertionResult multiplies(const Sparse& sparse, const Model& model, int64_t n = 5);

 private:
  void* keep(const std::vector<std::byte>& bytes);

  std::vector<Buffer> arrays_;
};

// Owns what call(lacuna_sparse*) creates, and throws if that fails.
template <class Call>
Sparse created_by(const Call& call) {
  lacuna_sparse sparse = nullptr;
  check(call(&sparse));
  return Sparse(sparse);
}

}  // namespace lacuna::clients
