#include "io/staging.hpp"

#include <cstring>

#include "formats/formats.hpp"
#include "io/cast.hpp"
#include "io/compact.hpp"
#include "io/failure.hpp"
#include "io/positions.hpp"
#include "io/repeats.hpp"

namespace lacuna::io {
namespace {

class Stager {
 public:
  Stager(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const Dtype& dtype)
      : handle_(handle),
        tensor_(tensor),
        shard_(shard),
        items_(shard.items),
        rows_(shard.window.rows),
        cols_(shard.window.cols),
        stored_(*tensor.values().dtype),
        dtype_(dtype) {}

  Staged stage() && {
    if (tensor_.is_compact()) {
      wrap(lacuna_sparse_wrap_compact, read_compact());
    } else if (tensor_.format == LACUNA_FORMAT_2_4) {
      wrap(lacuna_sparse_wrap_2_4, read_2_4());
    } else if (tensor_.format == LACUNA_FORMAT_CSR) {
      wrap(lacuna_sparse_wrap_csr, read_csr());
    } else {
      wrap(lacuna_sparse_wrap_blocked_ell, read_blocked_ell());
    }
    return std::move(staged_);
  }

  void copy_to(const lacuna_2_4& arrays) const {
    const Bytes positions = read_positions(tensor_, shard_);
    const Bytes values = read_values(value_range(), dtype_);
    copy_items(positions, arrays.positions, arrays.positions_row_stride, arrays.positions_batch_stride, 1);
    copy_items(values, arrays.values, arrays.values_row_stride, arrays.values_batch_stride, dtype_.bytes());
  }

 private:
  void copy_items(std::span<const std::byte> packed, void* to, int64_t row_stride, int64_t batch_stride,
                  int64_t element_bytes) const {
    if (packed.empty()) return;
    const int64_t item_bytes = std::ssize(packed) / items_.count;
    const int64_t pitch = rows_.count > 1 ? row_stride * element_bytes : 0;
    for (int64_t item = 0; item < items_.count; ++item) {
      const Lines lines{static_cast<std::byte*>(to) + item * batch_stride * element_bytes, rows_.count,
                        item_bytes / rows_.count, pitch};
      copy_to_lines(handle_, packed.subspan(item * item_bytes, item_bytes), lines);
    }
  }

  void* keep(Bytes bytes) { return staged_.arrays.emplace_back(move_to_device(handle_, std::move(bytes))).get(); }

  template <class Wrap, class Arrays>
  void wrap(Wrap call, const Arrays& arrays) {
    lacuna_sparse wrapped = nullptr;
    succeed(call(handle_, &arrays, &wrapped));
    staged_.wrapped.reset(wrapped);
  }

  [[nodiscard]] Bytes read_values(const Range& cols, const Dtype& dtype) const {
    return read_rows(tensor_, shard_, tensor_.values(), cols, dtype);
  }

  [[nodiscard]] Range value_range() const { return {values_per_row(cols_.first), values_per_row(cols_.count)}; }

  lacuna_2_4 read_2_4() {
    const Range values = value_range();
    lacuna_2_4 arrays = lacuna_2_4_shape(dtype_.type, rows_.count, cols_.count);
    arrays.batch_count = items_.count;
    arrays.positions = static_cast<uint8_t*>(keep(read_positions(tensor_, shard_)));
    arrays.positions_row_stride = position_bytes_per_row(cols_.count);
    arrays.positions_batch_stride = rows_.count * arrays.positions_row_stride;
    arrays.values = keep(read_values(values, dtype_));
    arrays.values_row_stride = values.count;
    arrays.values_batch_stride = rows_.count * values.count;
    return arrays;
  }

  lacuna_compact read_compact() {
    CompactShard compact(tensor_, shard_);
    lacuna_compact arrays = compact.describe(dtype_);
    CompactBytes bytes = std::move(compact).read(arrays);
    arrays.values = keep(std::move(bytes.values));
    arrays.pattern = static_cast<uint8_t*>(keep(std::move(bytes.pattern)));
    if (!bytes.offsets.empty()) arrays.offsets = keep(std::move(bytes.offsets));
    if (!bytes.scales.empty()) arrays.scales = keep(std::move(bytes.scales));
    if (!bytes.zero_points.empty()) arrays.zero_points = static_cast<int8_t*>(keep(std::move(bytes.zero_points)));
    return arrays;
  }

  // Appends the entries of one item that lie in the shard, in the stored type.
  void read_entries(int64_t item, CsrArrays& csr) const {
    const int64_t all_entries = tensor_.values().shape[0];
    const int64_t last_row = tensor_.batch_count() * tensor_.rows();
    const int64_t first_row = item * tensor_.rows() + rows_.first;
    Integers offsets(tensor_.offsets());
    offsets.read({first_row, rows_.count + 1});
    for (int64_t i = 0; i <= rows_.count; ++i) {
      const int64_t row = first_row + i;
      const int64_t before = i == 0 ? 0 : offsets[i - 1];
      check_element(tensor_.offsets().name, row, offsets[i], row == last_row ? all_entries : before,
                    row == 0 ? 0 : all_entries);
    }
    const Range entries{offsets[0], offsets[rows_.count] - offsets[0]};
    const int64_t size = stored_.bytes();
    const int64_t last_col = tensor_.cols() - 1;
    const int64_t start = csr.indices.count();
    csr.indices.read(entries);
    csr.values.resize((start + entries.count) * size);
    tensor_.values().source.read(entries.first * size, entries.count * size, csr.values.data() + start * size);
    int64_t kept = start;
    for (int64_t row = 1, entry = 0; row <= rows_.count; ++row) {
      for (; entries.first + entry < offsets[row]; ++entry) {
        const int64_t col = csr.indices[start + entry];
        check_element(tensor_.indices().name, entries.first + entry, col, 0, last_col);
        if (col < cols_.first || col >= cols_.end()) continue;
        csr.indices.set(kept, col - cols_.first);
        std::memmove(&csr.values[kept++ * size], &csr.values[(start + entry) * size], size);
      }
      csr.offsets.set((item - items_.first) * rows_.count + row, kept);
    }
    csr.indices.resize(kept);
    csr.values.resize(kept * size);
  }

  lacuna_csr read_csr() {
    CsrArrays csr{Integers(tensor_.offsets()), Integers(tensor_.indices()), {}};
    csr.offsets.resize(items_.count * rows_.count + 1);
    for (int64_t item = items_.first; item < items_.end(); ++item) read_entries(item, csr);
    const Dtype& summed = add_repeats(csr, stored_);
    lacuna_csr arrays = lacuna_csr_shape(dtype_.type, rows_.count, cols_.count, csr.indices.count());
    arrays.batch_count = items_.count;
    arrays.offsets_batch_stride = rows_.count;
    arrays.indices_batch_stride = arrays.values_batch_stride = 0;
    arrays.offset_type = csr.offsets.type();
    arrays.index_type = csr.indices.type();
    arrays.offsets = keep(csr.offsets.release());
    arrays.indices = keep(csr.indices.release());
    arrays.values = keep(cast(summed, std::move(csr.values), dtype_));
    return arrays;
  }

  // Appends those of one item. A slot whose block lies outside the shard becomes empty.
  void read_slots(int64_t item, Integers& indices) const {
    const int64_t size = tensor_.block_size;
    const int64_t width = tensor_.indices().shape.back();
    const Range slots{(item * ceil_div(tensor_.rows(), size) + ceil_div(rows_.first, size)) * width,
                      ceil_div(rows_.count, size) * width};
    const Range blocks{ceil_div(cols_.first, size), ceil_div(cols_.count, size)};
    const int64_t last_block = ceil_div(tensor_.cols(), size) - 1;
    const int64_t start = indices.count();
    indices.read(slots);
    for (int64_t slot = 0; slot < slots.count; ++slot) {
      const int64_t block = indices[start + slot];
      check_element(tensor_.indices().name, slots.first + slot, block, -1, last_block);
      indices.set(start + slot, block >= blocks.first && block < blocks.end() ? block - blocks.first : -1);
    }
  }

  lacuna_blocked_ell read_blocked_ell() {
    const int64_t size = tensor_.block_size;
    const int64_t width = tensor_.indices().shape.back();
    lacuna_blocked_ell arrays = lacuna_blocked_ell_shape(dtype_.type, rows_.count, cols_.count, size, width);
    arrays.batch_count = items_.count;
    arrays.indices_batch_stride = ceil_div(rows_.count, size) * width;
    arrays.values_batch_stride = rows_.count * width * size;
    Integers indices(tensor_.indices());
    for (int64_t item = items_.first; item < items_.end(); ++item) read_slots(item, indices);
    Bytes values = read_values({0, width * size}, stored_);
    const Dtype& summed = add_repeats(arrays, indices, values, stored_);
    arrays.index_type = indices.type();
    arrays.indices = keep(indices.release());
    arrays.values = keep(cast(summed, std::move(values), dtype_));
    return arrays;
  }

  lacuna_handle handle_;
  const Tensor& tensor_;
  const Shard& shard_;
  Range items_;
  Range rows_;
  Range cols_;
  const Dtype& stored_;
  const Dtype& dtype_;
  Staged staged_;
};

}  // namespace

const Dtype& staging_dtype(const Tensor& tensor) {
  return tensor.is_compact() && !has_compact_form(tensor.dtype().type) ? dtype_named("F32") : tensor.dtype();
}

Staged stage(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const Dtype& dtype) {
  return Stager(handle, tensor, shard, dtype).stage();
}

void copy_2_4(lacuna_handle handle, const Tensor& tensor, const Shard& shard, const lacuna_2_4& arrays) {
  Stager(handle, tensor, shard, dtype_of(arrays.type, "arrays.type")).copy_to(arrays);
}

}  // namespace lacuna::io
