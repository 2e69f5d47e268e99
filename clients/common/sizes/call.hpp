// One call in the words of rocBLAS, hipBLASLt and hipSPARSELt, whose YAML keys and bench flags say the same things.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "common/sizes/features.hpp"
#include "common/sizes/size_file.hpp"

namespace lacuna::clients::sizes {

// Words are in lower case, and empty where they are not given.
struct Call : Features {
  using Size = std::optional<int64_t>;
  using Number = std::optional<double>;

  std::string name, category, function, typed_function;
  int64_t m = 128, n = 128, k = 128, batch_count = 1;
  std::string trans_a, trans_b, order, order_a, order_b, order_c, order_d;
  Size lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, stride_x, stride_y;
  int64_t incx = 1, incy = 1, inc_a = 1, inc_b = 1, inc_c = 1, inc_d = 1, misalignment = 0;
  bool conjugate_a = false, conjugate_b = false, any_stride = false, out_of_place = false;
  std::string precision, a_type, b_type, c_type, d_type, bias_type, scale_type;

  Number alpha, alpha_imag, beta, beta_imag, activation_p, activation_q;
  bool scalars_on_host = true, scalars_on_device = false, device_alpha = false, device_beta = false;
  bool bias = false, row_scale = false, col_scale = false, scale_d = false, beta_per_row = false;
  std::string activation, bias_axis;
  int64_t bias_stride = 0;

  std::string format, prune;
  Number sparsity;
  Size block;
  bool sparse_b = false, optimize = false;

  // hipBLASLt's.
  std::string scale_a, scale_b, activation_after_bias, grouped;
  bool scale_c = false, c_is_d = false, gradient = false, second_output = false;
  bool amax_a = false, amax_b = false, amax_d = false;
  int64_t batch_mode = 0;

  std::string initialization, api;
  bool in_graph = false, repeated = false;
  int64_t iterations = 10, call_count = 1;
  std::map<std::string, std::string> inert;  // they change nothing here, but tell the peers' cases apart

  [[nodiscard]] bool is_grouped() const { return !grouped.empty() && grouped != "0" && grouped != "false"; }
  auto operator<=>(const Call&) const = default;
};

struct Key {
  using Field = std::variant<std::monostate, bool Call::*, int64_t Call::*, Call::Size Call::*, Call::Number Call::*,
                             std::string Call::*>;

  std::string_view name;   // in YAML, in lower case
  std::string_view flags;  // on a command line, between commas
  Field field;             // none for an inert one
  std::string_view help{};
  std::string_view choices{};  // between bars; any word if there are none
  bool is_switch = std::holds_alternative<bool Call::*>(field);
};

// Those that lacuna-bench takes on its own command line.
std::span<const Key> keys();
// Null if there is none. These also find the keys that only files have.
const Key* key_named(std::string_view lower_case_name);
const Key* key_of_flag(std::string_view flag);

// Throws std::invalid_argument, whose message is the rule, such as "a whole number".
void assign(Call& call, const Key& key, std::string_view text);

// Why Lacuna does not run a call.
class NotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Turns a call of hipBLASLt's matmul into one of rocBLAS's gemm. Throws NotRun.
void restate_matmul(Call& call);

// Which of m, n and k its function takes; none if Lacuna does not run that.
std::string_view sizes_needed_by(Call call);

// Strides that are too small make a test of the refusal; the peers' bench programs raise them instead.
enum class Dialect : uint8_t { test, bench };

// Adds its case, or counts it as skipped. Returns which strides it raised, if any.
std::string add_call(SizeFile& file, const Call& call, Dialect dialect);

}  // namespace lacuna::clients::sizes
