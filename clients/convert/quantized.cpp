#include "convert/quantized.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <utility>

#include "convert/companions.hpp"
#include "convert/failure.hpp"

namespace lacuna::convert {
namespace {

int64_t ceil_div(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }

// The rows or columns that share one of so many scales, or 0 if that is in doubt. The last block may be cut short.
int64_t block_extent(int64_t length, int64_t scales, const std::set<int64_t>& stated) {
  if (scales == 1) return length;
  std::set<int64_t> fitting = stated;
  std::erase_if(fitting, [&](int64_t extent) { return ceil_div(length, extent) != scales; });
  if (fitting.size() == 1) return *fitting.begin();
  const bool is_certain = fitting.empty() && length % scales == 0 && std::has_single_bit<uint64_t>(length / scales);
  return is_certain ? length / scales : 0;
}

class Finder {
 public:
  Finder(const Handle& host, const Checkpoint& input, const lacuna_tensor_info& codes, QuantizedWeight& weight)
      : host_(host), input_(input), weight_(weight), info_(weight.info) {
    weight.codes = &codes;
    weight.parts = {&codes};
    weight.name = Name(codes.name).module + "weight";
    info_ = codes;
    info_.name = weight.name.c_str();
    info_.shape = weight.shape.data();
  }

  bool recognise() {
    if (!(weight_.is_packed() ? read_packing() : read_codes())) return false;
    weight_.shape = {info_.rows, info_.cols};
    if (!read_scales() || !read_zero_points()) return false;
    weight_.group_indices = take("_g_idx");
    const auto is_part = [&](const auto* other) { return std::ranges::count(weight_.parts, other) != 0; };
    if (!std::ranges::all_of(find_companions(input_, info_, Name(weight_.name)), is_part)) return false;
    if (weight_.has_known_blocks()) choose_group_size();
    return true;
  }

 private:
  const lacuna_tensor_info* take(const char* suffix) {
    const lacuna_tensor_info* part = input_.find(weight_.name + suffix);
    if (part == nullptr) return nullptr;
    weight_.parts.push_back(part);
    info_.stored_bytes += part->stored_bytes;
    return part;
  }

  bool read_codes() {
    info_.codes = info_.type == LACUNA_I8 ? LACUNA_CODES_I8 : LACUNA_CODES_E4M3;
    return true;
  }

  // A word holds 32 / bits codes, so the width of the packed array tells their bits.
  bool read_packing() {
    const lacuna_tensor_info* stated = take("_shape");
    if (stated == nullptr || stated->rows * stated->cols != 2 || !is_any(stated->dtype, "I32 I64")) return false;
    const std::vector<double> extents = load_all<double>(host_, input_, *stated, LACUNA_F64);
    if (extents[0] != static_cast<double>(info_.rows) || extents[1] < 1 || extents[1] > 32.0 * info_.cols) return false;
    const int64_t words = std::exchange(info_.cols, static_cast<int64_t>(extents[1]));
    std::set<int64_t> bits = input_.config.weight_bits.empty() ? std::set<int64_t>{4, 8} : input_.config.weight_bits;
    std::erase_if(bits, [&](int64_t each) { return each > 8 || ceil_div(info_.cols, 32 / each) != words; });
    info_.codes = bits.contains(4) ? LACUNA_CODES_I4 : LACUNA_CODES_I8;
    return bits.size() == 1 && bits.contains(weight_.bits()) && input_.find(weight_.name) == nullptr;
  }

  // In spite of its name, the weight_scale_inv of FP8 checkpoints is a factor too.
  bool read_scales() {
    const lacuna_tensor_info* scales = take("_scale");
    if (scales == nullptr) scales = take("_scale_inv");
    weight_.scales = scales;
    if (scales == nullptr || !has_compact_form(scales->type) || scales->rank > 2 || scales->batch_rank != 0)
      return false;
    // A vector of another length, or a scale for each column, belongs to a form that is not known.
    const bool fits = scales->rank == 2 ? scales->cols == 1 || scales->cols < info_.cols
                                        : scales->rows == 1 || scales->rows == info_.rows;
    if (!fits || scales->rows * scales->cols == 0) return false;
    const Config& config = input_.config;
    weight_.block_rows = scales->rows == info_.rows ? 1 : block_extent(info_.rows, scales->rows, config.block_rows);
    weight_.block_cols = block_extent(info_.cols, scales->cols, config.block_cols);
    info_.scale_type = scales->type;
    info_.type = scales->type == LACUNA_F32 && config.type != stored_type ? config.type : scales->type;
    return true;
  }

  // Packed ones run along the rows. Those of FP8 are there only to be 0.
  bool read_zero_points() {
    const lacuna_tensor_info* points = take("_zero_point");
    if (points == nullptr) return true;
    if (info_.codes == LACUNA_CODES_E4M3) {
      return std::ranges::all_of(load_all<double>(host_, input_, *points, LACUNA_F64), [](double x) { return x == 0; });
    }
    weight_.zero_points = points;
    info_.zero_points = 1;
    const int64_t rows = weight_.scales->rows;
    if (points->cols != weight_.scales->cols || points->batch_rank != 0) return false;
    if (!weight_.has_packed_zero_points()) return points->type == LACUNA_I8 && points->rows == rows;
    return rows == info_.rows && points->rows == ceil_div(rows, 32 / weight_.bits());
  }

  // Repeating a scale cuts its group into smaller ones, so a group of 96 becomes three of 32.
  void choose_group_size() {
    const std::vector<int32_t> columns = scale_columns(host_, input_, weight_);
    int64_t common = 0;
    for (int64_t col = 1; col < info_.cols; ++col) {
      if (columns[col] != columns[col - 1]) common = std::gcd(common, col);
    }
    info_.group_size = common & -common;
    if (info_.group_size == 0 || info_.group_size >= smallest_group) return;
    info_.group_size = weight_.block_cols;
    weight_.obstacle =
        weight_.block_cols % smallest_group == 0
            ? "its weight_g_idx permutes the groups of its columns"
            : fmt::format("its groups of {} columns are no multiple of {}", weight_.block_cols, smallest_group);
  }

  const Handle& host_;
  const Checkpoint& input_;
  QuantizedWeight& weight_;
  lacuna_tensor_info& info_;
};

bool holds_codes(const lacuna_tensor_info& tensor) {
  const Name name(tensor.name);
  const bool is_matrix = tensor.rank == 2 && tensor.rows > 0 && tensor.cols > 0 && tensor.batch_rank == 0;
  if (!is_matrix || (tensor.axes != nullptr && tensor.axes[0] != 0)) return false;
  if (name.module + "weight_packed" == tensor.name) return tensor.type == LACUNA_I32;
  return name.module + "weight" == tensor.name && (tensor.type == LACUNA_I8 || tensor.type == LACUNA_F8_E4M3);
}

// One file is for programs of the user's own, whose products in 8 bits take such a scale in their epilogue.
bool keeps_scale_apart(const Checkpoint& input, const lacuna_tensor_info& tensor, const Options& options) {
  if (tensor.type == LACUNA_I32 || options.writes_folder() || options.makes_compact()) return false;
  return companions_of(input, tensor, Name(tensor.name)).scale != nullptr;
}

}  // namespace

std::list<QuantizedWeight> find_quantized_weights(const Handle& host, const Checkpoint& input, const Options& options) {
  const std::string& method = input.config.quantization;
  const bool is_known = method.empty() || is_any(method, "compressed-tensors* sparseml* fp8* fbgemm_fp8*");
  const bool takes_codes = (options.format == LACUNA_FORMAT_2_4 || options.format == LACUNA_FORMAT_BITMAP) &&
                           (options.type == stored_type || has_compact_form(options.type));
  std::list<QuantizedWeight> weights;
  if (!is_known || !takes_codes || !input.is_model()) return weights;
  for (const lacuna_tensor_info& tensor : input.tensors) {
    if (!holds_codes(tensor) || keeps_scale_apart(input, tensor, options)) continue;
    if (!Finder(host, input, tensor, weights.emplace_back()).recognise()) weights.pop_back();
  }
  return weights;
}

std::vector<int32_t> scale_columns(const Handle& host, const Checkpoint& input, const QuantizedWeight& weight) {
  std::vector<int32_t> columns;
  if (weight.group_indices != nullptr) columns = load_all<int32_t>(host, input, *weight.group_indices, LACUNA_I32);
  // compressed-tensors marks with -1 the indices that it has never set.
  if (weight.group_indices == nullptr || std::ranges::count(columns, -1) != 0) {
    columns.resize(weight.info.cols);
    for (int64_t col = 0; col < weight.info.cols; ++col) columns[col] = static_cast<int32_t>(col / weight.block_cols);
  }
  const auto is_group = [&](int32_t index) { return index >= 0 && index < weight.scales->cols; };
  if (std::ssize(columns) != weight.info.cols || !std::ranges::all_of(columns, is_group)) {
    refuse(fmt::format("{}its weight_g_idx must name one of its {} groups for each of its {} columns",
                       input.place_of(weight.info), weight.scales->cols, weight.info.cols));
  }
  return columns;
}

}  // namespace lacuna::convert
