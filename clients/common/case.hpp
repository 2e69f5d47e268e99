// One product to run: what a row of a size file, or a test, asks for.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <optional>
#include <string>

namespace lacuna::clients {

enum class Order : uint8_t { row_major, col_major };
enum class Format : uint8_t { structured, csr, blocked_ell, dense };  // structured is 2:4
enum class Bias : uint8_t { none, per_row, per_col };

enum class Data : uint8_t {
  random,         // uniform in [-1, 1), or over the whole range of int8
  small_integers  // every sum is exact, in any order
};

// D is m x n and A is m x k. As in BLAS, a transposed operand is stored with its sides exchanged, all are stored in
// one order, and a leading dimension belongs to the matrix as it is stored.
struct Case {
  std::string set{};
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  bool trans_a = false;
  bool trans_b = false;
  Order order = Order::row_major;
  int64_t lda = 0;  // 0 is packed
  int64_t ldb = 0;
  int64_t ldd = 0;  // C's too

  lacuna_type a_type = LACUNA_F16;
  lacuna_type b_type = LACUNA_F16;
  lacuna_type d_type = LACUNA_F16;
  Format format = Format::structured;
  lacuna_prune prune = LACUNA_PRUNE_STRIP;  // with LACUNA_PRUNE_NONE, A is generated as 2:4

  int64_t batch = 1;
  std::optional<int64_t> stride_a{};  // between batch items: packed if absent, and 0 broadcasts
  std::optional<int64_t> stride_b{};
  std::optional<int64_t> stride_d{};

  double alpha = 1;
  double beta = 0;
  std::optional<lacuna_type> c_type{};  // D's if absent
  Bias bias = Bias::none;
  lacuna_type bias_type = LACUNA_F32;
  bool row_scale = false;  // the scales are f32
  bool col_scale = false;
  bool scale_d = false;
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;
  double p = 1;
  double q = 1;

  Data data = Data::random;
  uint64_t seed = 1;
  int64_t misalignment = 0;  // the elements by which every operand starts past an aligned address

  bool operator==(const Case&) const = default;
};

// Views without data.
lacuna_dense layout_of_a(const Case& product);
lacuna_dense layout_of_b(const Case& product);
lacuna_dense layout_of_d(const Case& product);

// 1, or the power of two that keeps a product of random data well inside the range of D's type.
double unsaturating_alpha(const Case& product);

// "2:4", "csr", "blocked-ell" or "dense".
const char* format_name(Format format);
// One line for messages, such as "64x8x256 NT row-major f16*f16->f32".
std::string describe(const Case& product);

}  // namespace lacuna::clients
