#include "convert/tensor.hpp"

#include <fmt/core.h>

#include <memory>
#include <string_view>

#include "convert/failure.hpp"
#include "convert/magnitude.hpp"
#include "io/device.hpp"

namespace lacuna::convert {
namespace {

using io::Memory;
using io::Sparse;

bool stays_dense(const lacuna_tensor_info& tensor, const Options& options) {
  return tensor.format == LACUNA_FORMAT_DENSE && options.format == LACUNA_FORMAT_DENSE && !options.drops_values();
}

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
  Job(const Files& files, const lacuna_tensor_info& tensor, const Options& options)
      : files_(files),
        tensor_(tensor),
        options_(options),
        type_(type_after(tensor, options)),
        conversion_(conversion_for(options)),
        prefix_(fmt::format("{}: tensor '{}': ", options.input, tensor.name)) {}

  [[nodiscard]] double run() const {
    if (options_.drops_values()) return prune_and_write();
    if (stays_dense(tensor_, options_) && type_ == tensor_.type) {
      require_written(lacuna_writer_copy_tensor(files_.output, files_.input, tensor_.name));
    } else if (options_.format == LACUNA_FORMAT_DENSE) {
      write(load_dense().view);
    } else {
      write(load_sparse(conversion_));
    }
    return 1;
  }

 private:
  struct Dense {
    Memory memory;
    lacuna_dense view;
  };

  struct Pruned {
    Sparse sparse;
    double magnitude_before;
  };

  [[nodiscard]] Dense allocate_dense() const {
    const double bytes = static_cast<double>(tensor_.rows) * tensor_.cols * lacuna_type_size(type_);
    void* memory = nullptr;
    if (bytes >= 0x1p53 || lacuna_allocate(files_.host, static_cast<size_t>(bytes), &memory) != LACUNA_SUCCESS) {
      throw Failure(could_not_finish, fmt::format("{}it needs {:.3g} bytes of memory when dense", prefix_, bytes));
    }
    return {Memory(memory, [host = files_.host](void* allocated) { lacuna_free(host, allocated); }),
            lacuna_row_major(memory, type_, tensor_.rows, tensor_.cols, tensor_.cols)};
  }

  [[nodiscard]] Dense load_dense() const {
    Dense dense = allocate_dense();
    require(lacuna_load_dense(files_.host, files_.input, tensor_.name, nullptr, &dense.view));
    return dense;
  }

  [[nodiscard]] Sparse load_sparse(const lacuna_conversion& conversion) const {
    lacuna_sparse sparse = nullptr;
    require(lacuna_load_sparse(files_.host, files_.input, tensor_.name, nullptr, type_, &conversion, &sparse));
    return Sparse(sparse);
  }

  [[nodiscard]] Pruned prune() const {
    lacuna_sparse pruned = nullptr;
    if (tensor_.format == LACUNA_FORMAT_DENSE || tensor_.format == LACUNA_FORMAT_2_4) {
      const Dense dense = load_dense();
      require(lacuna_sparse_convert_dense(files_.host, &dense.view, &conversion_, &pruned), prefix_);
      return {Sparse(pruned), magnitude(dense.view)};
    }
    const Sparse stored = load_sparse(lacuna_default_conversion(tensor_.format));
    require(lacuna_sparse_convert(files_.host, stored.get(), &conversion_, &pruned), prefix_);
    return {Sparse(pruned), magnitude(stored.get())};
  }

  [[nodiscard]] double prune_and_write() const {
    const Pruned pruned = prune();
    if (options_.format == LACUNA_FORMAT_DENSE) {
      const Dense dense = allocate_dense();
      require(lacuna_sparse_to_dense(files_.host, pruned.sparse.get(), &dense.view), prefix_);
      write(dense.view);
    } else {
      write(pruned.sparse);
    }
    return pruned.magnitude_before == 0 ? 1 : magnitude(pruned.sparse.get()) / pruned.magnitude_before;
  }

  void write(const lacuna_dense& dense) const {
    require_written(
        lacuna_writer_add_dense(files_.host, files_.output, tensor_.name, &dense, tensor_.rank, tensor_.shape));
  }

  void write(const Sparse& sparse) const {
    require_written(
        lacuna_writer_add_sparse(files_.host, files_.output, tensor_.name, sparse.get(), tensor_.rank, tensor_.shape));
  }

  const Files& files_;
  const lacuna_tensor_info& tensor_;
  const Options& options_;
  lacuna_type type_;
  lacuna_conversion conversion_;
  std::string prefix_;
};

}  // namespace

lacuna_type type_after(const lacuna_tensor_info& tensor, const Options& options) {
  if (options.type != stored_type) return options.type;
  if (stays_dense(tensor, options) || (tensor.type != stored_type && tensor.type != LACUNA_I32)) return tensor.type;
  // No sparse matrix has these integers, so they become floats that are wide enough.
  const std::string_view dtype = tensor.dtype;
  return dtype.ends_with("32") || dtype.ends_with("64") ? LACUNA_F64 : LACUNA_F32;
}

double convert_tensor(const Files& files, const lacuna_tensor_info& tensor, const Options& options) {
  return Job(files, tensor, options).run();
}

}  // namespace lacuna::convert
