#include "convert/tensor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <lacuna/io.hpp>
#include <optional>
#include <utility>

#include "convert/failure.hpp"
#include "convert/import.hpp"
#include "convert/magnitude.hpp"

namespace lacuna::convert {
namespace {

using Memory = DeviceArray<std::byte>;

constexpr double most_underflow = 0.01;  // of a tensor's magnitude
// A load takes a temporary of its own size, so a tensor is loaded in bands that stay in the cache.
constexpr int64_t band_bytes = int64_t{1} << 19;

lacuna_conversion conversion_for(const Options& options) {
  lacuna_conversion conversion = lacuna_default_conversion(options.format);
  if (options.format == LACUNA_FORMAT_DENSE) {  // by way of a sparse matrix
    conversion.format = options.prune == LACUNA_PRUNE_NONE ? LACUNA_FORMAT_CSR : LACUNA_FORMAT_2_4;
  }
  conversion.prune = options.prune;
  conversion.block_size = options.block_size;
  conversion.sparsity = options.sparsity;
  conversion.sparsity_by_row = options.format == LACUNA_FORMAT_BLOCKED_ELL ? 1 : 0;  // its widest row sets its size
  return conversion;
}

class Job {
 public:
  Job(const Handle& host, const Checkpoint& input, const Step& step, const Options& options, Writer* writer)
      : host_(host),
        file_(input.file),
        writer_(writer),
        options_(options_for(step, options)),
        before_(*step.tensor),
        after_(result_of(step, options)),
        keeps_layout_(step.layout == Layout::stored(before_)),
        keeps_codes_(step.keeps_codes),
        conversion_(conversion_for(options_)),
        prefix_(input.place_of(before_)) {
    if (step.quantized != nullptr) import_.emplace(host, input, *step.quantized, after_.type);
  }

  Outcome run() {
    outcome_.kept = 1 - underflow();
    if (keeps_codes_ && import_) {
      write_imported(*import_);
    } else if (keeps_codes_) {
      write(file_.load_sparse(host_, before_.name, after_.type));
    } else if (after_.codes != LACUNA_CODES_NONE) {
      write(quantize(make_sparse()));
    } else if (options_.format != LACUNA_FORMAT_DENSE) {
      write(make_sparse());
    } else if (options_.drops_values()) {
      write(expand(make_sparse()));
    } else {
      write(load_elements());
    }
    return outcome_;
  }

 private:
  [[nodiscard]] bool is_unstructured() const {
    return before_.format == LACUNA_FORMAT_CSR || before_.format == LACUNA_FORMAT_BLOCKED_ELL;
  }

  [[nodiscard]] Memory allocate(lacuna_type type) const {
    const double bytes =
        static_cast<double>(before_.batch_count) * before_.rows * before_.cols * lacuna_type_size(type);
    const auto too_large = [&] {
      return Error(LACUNA_OUT_OF_MEMORY, fmt::format("{}it needs {:.3g} bytes of memory when dense", prefix_, bytes));
    };
    if (bytes >= 0x1p53) throw too_large();
    try {
      return {host_, static_cast<size_t>(bytes)};
    } catch (const Error&) {
      throw too_large();
    }
  }

  // For elements in the order of the tensor's matrices.
  static lacuna_dense matrices(const lacuna_tensor_info& tensor, const Memory& elements, lacuna_type type) {
    return lacuna_batched(lacuna_row_major(elements.data(), type, tensor.rows, tensor.cols, tensor.cols),
                          tensor.batch_count, tensor.rows * tensor.cols);
  }

  [[nodiscard]] Memory reordered(const lacuna_tensor_info& tensor, const Memory& elements, Towards towards) const {
    Memory result = allocate(after_.type);
    reorder(tensor, lacuna_type_size(after_.type), elements.data(), towards, result.data());
    return result;
  }

  // Gives fill a view of the tensor's matrices, and returns the elements in the tensor's order.
  template <class Fill>
  [[nodiscard]] Memory fill_elements(const lacuna_tensor_info& tensor, const Fill& fill) const {
    Memory elements = allocate(after_.type);
    const std::optional<lacuna_dense> view = strided_view(tensor, elements.data(), after_.type);
    fill(view.value_or(matrices(tensor, elements, after_.type)));
    return view ? std::move(elements) : reordered(tensor, elements, Towards::tensor);
  }

  // Calls visit with each band's shard.
  template <class Visit>
  void for_each_band(lacuna_type type, const Visit& visit) const {
    const int64_t unit = std::max<int64_t>(before_.block_size, 1);
    const int64_t row_bytes = std::max<int64_t>(before_.cols * lacuna_type_size(type), 1);
    const int64_t height = (band_bytes / row_bytes / unit + 1) * unit;
    for (int64_t item = 0; item < before_.batch_count; ++item) {
      for (int64_t row = 0; row < before_.rows; row += height) {
        lacuna_shard shard = lacuna_row_shard(row, std::min(height, before_.rows - row));
        shard.first_item = item;
        shard.items = 1;
        visit(shard);
      }
    }
  }

  [[nodiscard]] Memory load_elements() const {
    return fill_elements(before_, [&](const lacuna_dense& all) {
      if (import_) return import_->dequantize(all);
      for_each_band(all.type, [&](const lacuna_shard& shard) {
        const int64_t start = shard.first_item * all.batch_stride + shard.first_row * all.row_stride;
        const lacuna_dense band = lacuna_strided(static_cast<std::byte*>(all.data) + start * lacuna_type_size(all.type),
                                                 all.type, shard.rows, all.cols, all.row_stride, all.col_stride);
        file_.load_dense(host_, before_.name, band, &shard);
      });
    });
  }

  [[nodiscard]] Memory expand(const Sparse& sparse) const {
    return fill_elements(after_,
                         [&](const lacuna_dense& all) { at_place(prefix_, [&] { sparse.to_dense(host_, all); }); });
  }

  [[nodiscard]] Sparse load_sparse(lacuna_type type, const lacuna_conversion& conversion) const {
    return file_.load_sparse(host_, before_.name, type, &conversion);
  }

  // The share of the magnitude that rounding turns into zeros.
  [[nodiscard]] double underflow() const {
    const double limit = underflow_limit(after_.type);
    const bool is_integer = !import_ && is_any(before_.dtype, "I*");
    if (before_.type == stored_type || is_integer || limit <= underflow_limit(before_.type)) return 0;
    double all = 0;
    double lost = 0;
    const auto add = [&](const auto& matrix) {
      all += measure(matrix).magnitude;
      lost += measure(matrix, limit).magnitude;
    };
    if (import_) {
      import_->for_each_band([&](int64_t /*first_row*/, const lacuna_dense& band) { add(band); });
    } else if (!is_unstructured()) {
      std::vector<std::byte> elements;
      for_each_band(before_.type, [&](const lacuna_shard& shard) {
        elements.resize(shard.rows * before_.cols * lacuna_type_size(before_.type));
        const lacuna_dense band =
            lacuna_row_major(elements.data(), before_.type, shard.rows, before_.cols, before_.cols);
        file_.load_dense(host_, before_.name, band, &shard);
        add(band);
      });
    } else {
      add(load_sparse(before_.type, lacuna_default_conversion(LACUNA_FORMAT_CSR)));
    }
    if (lost > most_underflow * all) {
      refuse(fmt::format(
          "{}{:.2f}% of its magnitude would underflow to zero in {}, which gets no scale: use a wider --type", prefix_,
          100 * lost / all, lacuna_type_name(after_.type)));
    }
    return lost == 0 ? 0 : lost / all;
  }

  Sparse make_sparse() {
    Sparse sparse;
    Measure whole;
    if (is_unstructured() && keeps_layout_) {  // it may be too large to expand
      if (!options_.drops_values()) return load_sparse(after_.type, conversion_);
      lacuna_conversion plain = lacuna_default_conversion(before_.format);
      const Sparse stored = load_sparse(after_.type, plain);
      whole = measure(stored);
      sparse = at_place(prefix_, [&] { return stored.converted(host_, conversion_); });
    } else {
      Memory elements = load_elements();
      if (options_.drops_values()) whole = measure(matrices(after_, elements, after_.type));
      const std::optional<lacuna_dense> view = strided_view(after_, elements.data(), after_.type);
      if (!view) elements = reordered(after_, elements, Towards::matrix);
      const lacuna_dense dense = view.value_or(matrices(after_, elements, after_.type));
      sparse = at_place(prefix_, [&] { return Sparse::from_dense(host_, dense, conversion_); });
    }
    if (options_.drops_values()) {
      const Measure left = measure(sparse);
      outcome_.pruned = whole.non_zeros - left.non_zeros;
      if (outcome_.pruned > 0 && whole.magnitude > 0) outcome_.kept *= left.magnitude / whole.magnitude;
    }
    return sparse;
  }

  // What the codes miss of each weight counts as lost.
  Sparse quantize(Sparse plain) {
    lacuna_quantization quantization = lacuna_default_quantization(after_.codes);
    quantization.group_size = after_.group_size;
    quantization.zero_points = after_.zero_points;
    Sparse quantized = at_place(prefix_, [&] { return plain.quantized(host_, quantization); });
    const double magnitude = measure(plain).magnitude;
    const Memory exact = expand(std::exchange(plain, {}));
    const Memory rounded = expand(quantized);
    const double missed = distance(matrices(after_, exact, after_.type), matrices(after_, rounded, after_.type));
    outcome_.is_rounded = missed > 0;
    if (missed > 0) outcome_.kept *= 1 - missed / magnitude;
    return quantized;
  }

  // The pattern is found in f32, where no code rounds to zero.
  void write_imported(Import& import) {
    const lacuna_tensor_info form = after_;
    after_.type = LACUNA_F32;
    const Sparse kept = make_sparse();
    write(import.in_pattern_of(kept, form));
  }

  void write(const Memory& elements) {
    const int64_t count = before_.batch_count * before_.rows * before_.cols;
    outcome_.bytes = count * lacuna_type_size(after_.type);
    if (writer_ == nullptr) return;
    lacuna_tensor_info plain = before_;
    plain.axes = nullptr;
    plain.batch_rank = 0;
    const Layout own_order = Layout::stored(plain);
    const lacuna_dense dense = matrices(laid_out(plain, own_order), elements, after_.type);
    check_written(lacuna_writer_add_dense(host_.get(), writer_->get(), after_.name, &dense, after_.rank, after_.shape));
  }

  void write(const Sparse& sparse) {
    outcome_.bytes = stored_bytes(sparse);
    if (writer_ == nullptr) return;
    check_written(lacuna_writer_add_permuted(host_.get(), writer_->get(), after_.name, sparse.get(), after_.rank,
                                             after_.shape, after_.axes, after_.batch_rank));
  }

  const Handle& host_;
  const File& file_;
  Writer* writer_;
  Options options_;
  const lacuna_tensor_info& before_;
  lacuna_tensor_info after_;
  bool keeps_layout_;
  bool keeps_codes_;
  lacuna_conversion conversion_;
  std::string prefix_;
  std::optional<Import> import_;
  Outcome outcome_;
};

}  // namespace

Outcome take_step(const Handle& host, const Checkpoint& input, const Step& step, const Options& options,
                  Writer* writer) {
  const lacuna_tensor_info& tensor = *step.tensor;
  const bool changes = !stays_dense(tensor, options) || type_after(tensor, options) != tensor.type;
  try {
    if (step.is_expanded() || (step.converts() && changes)) return Job(host, input, step, options, writer).run();
  } catch (const Error& error) {
    if (error.status() != LACUNA_NOT_2_4 || step.quantized == nullptr) throw;
    refuse(
        fmt::format("{}. So it cannot be imported as 2:4: --to bitmap keeps any pattern, --exclude leaves it out, and "
                    "--prune strip prunes it",
                    error.what()));
  }
  if (writer != nullptr) check_written(lacuna_writer_copy_tensor(writer->get(), input.file.get(), tensor.name));
  return {.bytes = tensor.stored_bytes};
}

}  // namespace lacuna::convert
