#include "runtime/compact.hpp"

#include <utility>

#include "formats/allocation.hpp"
#include "formats/compact_job.hpp"

namespace lacuna {
namespace {

View rows_at(const void* data, lacuna_type type, const Dimensions& extents, int64_t length) {
  return {.data = static_cast<std::byte*>(const_cast<void*>(data)),
          .type = type,
          .row_stride = length,
          .col_stride = 1,
          .batch_stride = extents.batch > 1 ? extents.rows * length : 0};
}

// The new arrays hold garbage, but for the first offset.
void allocate(Device& device, lacuna_sparse_s& sparse, Compact a, bool has_zero_points, lacuna_index_type offset_type) {
  const Dimensions& extents = sparse.matrix.extents;
  Storage& storage = sparse.storage;
  const int64_t lines = extents.batch * extents.rows;
  const bool has_codes = a.codes != LACUNA_CODES_NONE;
  const int64_t groups = has_codes ? lines * a.groups(extents.cols) : 0;
  const Dimensions values = extents_of_values(a, extents);
  place(a, extents, a.type,
        {.values = storage.allocate(values.batch * values.rows * values.cols, has_codes ? 1 : size_of(a.type)),
         .pattern = storage.allocate(lines, position_bytes_per_row(extents.cols)),
         .scales = storage.allocate(groups, size_of(a.type)),
         .zero_points = storage.allocate(has_zero_points ? groups : 0, 1)});
  if (a.is_bitmap) {
    a.offsets = allocate_indices(storage, lines * a.segments + 1, a.entries, offset_type, 0, "offset_type");
    a.offsets.batch_stride = extents.batch > 1 ? extents.rows * a.segments : 0;
    const int64_t zero = 0;
    device.copy(a.offsets.data, &zero, a.offsets.bytes());
  }
  sparse.matrix.arrays = a;
}

void find_scales(Device& device, CompactJob job) {
  job.task = CompactTask::find_scales;
  job.first_bad = device.verdict();
  device.clear_verdict(job.first_bad);
  device.run(job);
  int64_t bad = -1;
  device.copy(&bad, job.first_bad, sizeof bad);
  if (bad < 0) return;
  const int64_t line = bad / job.steps_in_row();
  fail(LACUNA_INVALID_VALUE, "sparse has an infinity or a NaN in ",
       row_name(job.extents, line / job.extents.rows, line % job.extents.rows), ", which no code stands for");
}

}  // namespace

void place(Compact& a, const Dimensions& extents, lacuna_type scale_type, const CompactPointers& pointers) {
  const lacuna_type stored = a.codes == LACUNA_CODES_NONE ? a.type : LACUNA_I8;
  a.segments = ceil_div<int64_t>(extents.cols, segment_cols);
  a.values = rows_at(pointers.values, stored, extents, a.is_bitmap ? 0 : extents_of_values(a, extents).cols);
  a.pattern = rows_at(pointers.pattern, LACUNA_I8, extents, position_bytes_per_row(extents.cols));
  a.scales = rows_at(pointers.scales, scale_type, extents, a.groups(extents.cols));
  a.zero_points = rows_at(pointers.zero_points, LACUNA_I8, extents, a.groups(extents.cols));
}

Owned to_bitmap(Device& device, const Matrix& from, const Selection& selection, lacuna_index_type offset_type) {
  if (!has_compact_form(from.type)) {
    fail(LACUNA_NOT_SUPPORTED, "the matrix has the type ", lacuna_type_name(from.type),
         ", but a bitmap's is f16, bf16 or f32: lacuna_sparse_quantize then gives it 8 bits");
  }
  const Owned rows = convert(device, from, LACUNA_FORMAT_CSR, selection);
  const Csr& csr = std::get<Csr>(rows->matrix.arrays);
  auto bitmap = std::make_unique<lacuna_sparse_s>(device, from);
  allocate(device, *bitmap, {.type = from.type, .is_bitmap = true, .entries = csr.entries}, false, offset_type);
  const auto& a = std::get<Compact>(bitmap->matrix.arrays);
  device.run(CompactJob{.task = CompactTask::mark, .extents = from.extents, .a = a, .csr = csr});
  if (csr.entries > 0) device.copy(a.values.data, csr.values.data, csr.entries * size_of(from.type));
  device.synchronize();
  return bitmap;
}

Owned quantize(Device& device, const Matrix& from, lacuna_codes codes, int group_bits, bool has_zero_points) {
  const Compact plain = compact_of(from);
  auto quantized = std::make_unique<lacuna_sparse_s>(device, from);
  allocate(device, *quantized,
           {.type = from.type,
            .codes = codes,
            .is_bitmap = plain.is_bitmap,
            .group_bits = group_bits,
            .entries = plain.entries},
           has_zero_points, plain.offsets.wide ? LACUNA_INDEX_I64 : lacuna_index_type{});
  const CompactJob job{.task = CompactTask::encode,
                       .extents = from.extents,
                       .a = std::get<Compact>(quantized->matrix.arrays),
                       .plain = plain};
  find_scales(device, job);
  device.run(job);
  device.synchronize();
  return quantized;
}

Owned clone(Device& device, const Matrix& from) {
  auto copy = std::make_unique<lacuna_sparse_s>(device, from);
  Compact& a = copy->matrix.arrays.emplace<Compact>(std::get<Compact>(from.arrays));
  const auto own = [&](std::byte*& data, int64_t count, int64_t size) {
    if (data == nullptr) return;
    const std::byte* borrowed = std::exchange(data, copy->storage.allocate(count, size));
    if (count > 0) device.copy(data, borrowed, count * size);
  };
  const int64_t lines = from.extents.batch * from.extents.rows;
  const Dimensions values = extents_of_values(a, from.extents);
  own(a.values.data, values.batch * values.rows * values.cols, size_of(a.values.type));
  for (View* rows : {&a.pattern, &a.scales, &a.zero_points})
    own(rows->data, lines * rows->row_stride, size_of(rows->type));
  own(a.offsets.data, lines * a.segments + 1, a.offsets.bytes());
  return copy;
}

Owned unpack(Device& device, const Matrix& from) {
  const auto& a = std::get<Compact>(from.arrays);
  auto unpacked = std::make_unique<lacuna_sparse_s>(device, from);
  CompactJob job{.task = a.is_bitmap ? CompactTask::list : CompactTask::decode, .extents = from.extents, .a = a};
  if (from.extents.empty()) {
    unpacked->matrix.arrays = Csr{.offsets = {}, .indices = {}, .values = {.type = from.type}};
  } else if (a.is_bitmap) {
    job.csr = allocate_csr(from, a.entries, {}, true, unpacked->storage);
    job.view = job.csr.values;
    unpacked->matrix.arrays = job.csr;
  } else {
    const int64_t length = values_per_row(from.extents.cols);
    std::byte* values = unpacked->storage.allocate(from.extents.batch * from.extents.rows * length, size_of(from.type));
    job.view = rows_at(values, from.type, from.extents, length);
    unpacked->matrix.arrays = with_values(a, job.view);
  }
  device.run(job);
  device.synchronize();
  return unpacked;
}

}  // namespace lacuna
