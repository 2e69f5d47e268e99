// One product to run: what a row of a size file, or a test, asks for.
#pragma once

#include <lacuna/lacuna.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::clients {

enum class Order : uint8_t { row_major, col_major };
enum class Format : uint8_t { structured, csr, blocked_ell, dense, bitmap };  // structured is 2:4
enum class Bias : uint8_t { none, per_row, per_col, scalar, full };
enum class Scalar : uint8_t { on_host, on_device, per_row };    // only beta may be a vector, which is on the device
enum class Elementwise : uint8_t { none, separate, in_place };  // a separate view has C's type and layout

// The four in the middle take A alone, to or from 2:4. SDDMM has the operands of the product whose gradient it is: it
// samples, at A's pattern, a matrix that lies as D does, in B's type, times the transpose of B. d_type is its result's.
enum class Task : uint8_t { multiply, prune, check, compress, expand, bad_arguments, sddmm };

enum class Data : uint8_t {
  random,          // uniform in [-1, 1), or over the whole range of int8
  small_integers,  // every sum is exact, in any order
  subnormal,       // small integers times 2^-24, which f16 holds only as subnormals
  large            // small integers times 2^12
};

// What BLAS's other routines fix of B.
enum class RightFactor : uint8_t { free, a_transposed, ones };

// What a test definition asks for beyond one verified call.
struct TestPlan {
  std::string category{};
  bool both_scalar_places = false;  // alpha and beta on the host, then on the device
  bool in_graph = false;
  int64_t runs = 1;  // all must give the same bits

  bool operator==(const TestPlan&) const = default;
};

// How one operand lies in memory; see Case.
struct Placement {
  bool transposed = false;
  int64_t ld = 0;
  int64_t inc = 1;
  std::optional<int64_t> batch_stride{};

  bool operator==(const Placement&) const = default;
};

// Of a 2:4 matrix or a bitmap.
struct Quantization {
  lacuna_codes codes = LACUNA_CODES_NONE;
  int64_t group_size = 0;  // 0 is a whole row
  bool zero_points = false;
  bool f32_scales = false;  // or else they have A's type

  auto operator<=>(const Quantization&) const = default;
};

// Each of a batch of A multiplies its own range of B's columns; see group_ends.
struct Experts {
  int64_t count = 0;       // 0 for a product that is not grouped
  int64_t spare_cols = 0;  // after the last group

  bool operator==(const Experts&) const = default;
};

// It gives A's pattern; see pattern_named.
struct NamedMatrix {
  std::string name;
  int64_t entries = 0;

  bool operator==(const NamedMatrix&) const = default;
};

// D is m x n and A is m x k. As in BLAS, a transposed operand is stored with its sides exchanged, all are stored in
// one order, and a leading dimension belongs to the matrix as it is stored.
struct Case {
  std::string set{};
  std::string name{};  // of the layer, if the file gives one
  int64_t count = 1;   // how often the model or the log has this product
  Task task = Task::multiply;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  bool trans_a = false;
  bool trans_b = false;
  bool conjugate_a = false;
  bool conjugate_b = false;
  Order order = Order::row_major;
  int64_t lda = 0;  // 0 is packed
  int64_t ldb = 0;
  int64_t ldd = 0;
  int64_t inc_a = 1;  // between neighbours in a stored row or column
  int64_t inc_b = 1;
  int64_t inc_d = 1;

  lacuna_type a_type = LACUNA_F16;
  lacuna_type b_type = LACUNA_F16;
  lacuna_type d_type = LACUNA_F16;
  Format format = Format::structured;
  lacuna_prune prune = LACUNA_PRUNE_STRIP;  // with LACUNA_PRUNE_NONE, A is generated as 2:4
  bool sparse_b = false;                    // the format is B's, not A's
  double sparsity = 0.9;                    // of the elements of CSR or a bitmap, or of blocked-ELL's blocks
  int64_t block = 32;
  int64_t period = 0;  // a bitmap drops that share of every so many columns, as 6:8 does of 8; or 0
  Quantization quantization{};
  Experts experts{};
  bool has_values = true;                 // CSR may have none, which are ones
  std::optional<lacuna_reduce> reduce{};  // by lacuna_spmm_reduce
  bool winners = false;
  lacuna_index_type index_type = LACUNA_INDEX_I32;  // of a bitmap's offsets, the groups' ends and the winners
  bool optimize = false;
  std::optional<NamedMatrix> matrix{};
  RightFactor right_factor = RightFactor::free;

  int64_t batch = 1;
  std::optional<int64_t> stride_a{};  // between batch items: packed if absent, and 0 broadcasts
  std::optional<int64_t> stride_b{};
  std::optional<int64_t> stride_d{};

  double alpha = 1;
  double beta = 0;
  double alpha_imag = 0;
  double beta_imag = 0;
  bool alpha_is_given = false;  // else a sweep chooses one that suits the types
  Scalar alpha_place = Scalar::on_host;
  Scalar beta_place = Scalar::on_host;
  bool in_place = false;                   // C is D
  std::optional<lacuna_type> c_type{};     // D's if absent
  std::optional<Placement> c_placement{};  // likewise
  Bias bias = Bias::none;
  lacuna_type bias_type = LACUNA_F32;
  int64_t bias_stride = 0;  // between batch items
  bool row_scale = false;
  bool col_scale = false;
  bool scale_d = false;
  Elementwise gate = Elementwise::none;  // a scale_d for each element
  Elementwise residual = Elementwise::none;
  lacuna_type scale_type = LACUNA_F32;
  lacuna_activation activation = LACUNA_ACTIVATION_NONE;
  double p = 1;
  double q = 1;

  Data data = Data::random;
  std::optional<Data> b_data{};  // the same if absent
  uint64_t seed = 1;
  int64_t misalignment = 0;  // the elements by which every operand starts past an aligned address
  TestPlan test{};

  [[nodiscard]] bool reads_factors() const { return alpha != 0 || alpha_imag != 0; }
  [[nodiscard]] bool reads_c() const { return beta != 0 || beta_imag != 0 || beta_place == Scalar::per_row; }
  [[nodiscard]] bool is_product() const { return task == Task::multiply || task == Task::sddmm; }
  [[nodiscard]] bool is_quantized() const { return quantization.codes != LACUNA_CODES_NONE; }
  [[nodiscard]] bool is_compact() const { return format == Format::bitmap || is_quantized(); }
  [[nodiscard]] bool is_grouped() const { return experts.count > 0; }
  [[nodiscard]] bool reads_d() const {
    return (in_place && reads_c()) || gate == Elementwise::in_place || residual == Elementwise::in_place;
  }
  bool operator==(const Case&) const = default;
};

// The same case if A is the sparse one, and else the product of the transposes, on the same memory.
Case with_sparse_a(const Case& product);

// Views without data.
lacuna_dense layout_of_a(const Case& product);
lacuna_dense layout_of_b(const Case& product);
lacuna_dense layout_of_c(const Case& product);
lacuna_dense layout_of_d(const Case& product);

// Uneven groups, drawn from the seed. Of three or more, at least one is empty.
std::vector<int64_t> group_ends(const Case& product);

// Which of its choices do not go together; null if all do. has_product judges the usual types.
const char* conflict_in(const Case& product);

// Whether no size or stride is negative, and the rows, columns and items that must lie apart do.
bool has_valid_sizes(const lacuna_dense& input);
bool has_valid_sizes(const Case& product);

// 1, or the power of two that keeps a product of random data well inside the range of D's type.
double unsaturating_alpha(const Case& product);

constexpr bool has_indices(Format format) { return format == Format::csr || format == Format::blocked_ell; }
constexpr bool has_any_sparsity(Format format) { return has_indices(format) || format == Format::bitmap; }
// The share of the sparse operand that is zero.
double sparsity_of(const Case& product);

// Whether A exists as a dense matrix too. A named one does not if that would be large and almost all zeros.
bool has_dense_a(const Case& product);

// Groups of 128 for int4, and else whole rows.
Quantization usual_quantization(lacuna_codes codes);

// With the usual parameters: clipped ReLU at 6, and leaky ReLU by 0.01.
void set_activation(Case& product, lacuna_activation activation);

// The usual one first, which the peers offer too.
std::vector<lacuna_type> output_types(lacuna_type input, Format format = Format::structured);
lacuna_type default_output_type(lacuna_type input);
bool has_product(lacuna_type a, lacuna_type b, lacuna_type d, Format format);

}  // namespace lacuna::clients
