// The calls that make a compact matrix, or hand out its arrays.
#include "runtime/compact.hpp"

#include <bit>

#include "api/checks.hpp"
#include "api/handle.hpp"
#include "common/enums.hpp"

namespace lacuna {
namespace {

void check_codes(lacuna_codes codes, bool has_zero_points, lacuna_format format, const char* name) {
  if (name_in(codes_names, codes) == nullptr) refuse_enum(std::string(name) + ".codes", codes, "lacuna_codes");
  if (codes == LACUNA_CODES_I4 && format != LACUNA_FORMAT_2_4) {
    fail(LACUNA_NOT_SUPPORTED, name, ".codes is i4, but a bitmap's codes have 8 bits");
  }
  if (has_zero_points && codes != LACUNA_CODES_I4 && codes != LACUNA_CODES_I8) {
    fail(LACUNA_INVALID_VALUE, name, ".zero_points is set, but only integer codes have any");
  }
}

int group_bits_of(int64_t size, const char* name) {
  check_count(size, name, "group_size");
  if (size == 0) return whole_row_bits;
  if (size < smallest_group || !std::has_single_bit(static_cast<uint64_t>(size))) {
    fail(LACUNA_INVALID_SIZE, name, ".group_size is ", size, ", but must be a power of two from ", smallest_group,
         " on, or 0 for a whole row");
  }
  return std::countr_zero(static_cast<uint64_t>(size));
}

void check_compact_type(lacuna_type type, const char* name) {
  check_input_type(type, name);
  if (has_compact_form(type)) return;
  fail(LACUNA_NOT_SUPPORTED, name, " has the type ", lacuna_type_name(type),
       ", but the weights of a compact matrix are f16, bf16 or f32");
}

void check_fields(const lacuna_compact& arrays) {
  if (arrays.format != LACUNA_FORMAT_2_4 && arrays.format != LACUNA_FORMAT_BITMAP) {
    fail(LACUNA_INVALID_VALUE, "arrays.format is ", +arrays.format,
         ", but must be LACUNA_FORMAT_2_4 or LACUNA_FORMAT_BITMAP");
  }
  check_compact_type(arrays.type, "arrays");
  check_extents({arrays.rows, arrays.cols, arrays.batch_count}, "arrays");
  check_extents({arrays.rows, std::max<int64_t>(arrays.cols, 1), arrays.batch_count}, "arrays");  // for the scales
  check_reserved(arrays.reserved, "arrays.reserved");
  check_codes(arrays.codes, arrays.zero_points != nullptr, arrays.format, "arrays");
  if (arrays.codes != LACUNA_CODES_NONE) {
    if (arrays.scale_type == arrays.type || arrays.scale_type == LACUNA_F32) return;
    fail(LACUNA_NOT_SUPPORTED, "arrays.scale_type is ", lacuna_type_name(arrays.scale_type),
         ", but must be f32 or arrays.type");
  }
  if (arrays.format == LACUNA_FORMAT_2_4) {
    fail(LACUNA_INVALID_VALUE, "arrays.codes is not set: lacuna_sparse_wrap_2_4 takes 2:4 that is not quantised");
  }
  if (arrays.scales != nullptr) fail(LACUNA_INVALID_VALUE, "arrays.scales is set, but arrays.codes is not");
}

void check_array(const char* name, const void* data, lacuna_type type, const Dimensions& extents) {
  const lacuna_dense rows = lacuna_row_major(data, type, extents.batch * extents.rows, extents.cols, extents.cols);
  check_pointer(check_view(rows, name, Access::read));
}

Matrix check_matrix(const lacuna_compact& arrays) {
  check_fields(arrays);
  const Dimensions extents{arrays.rows, arrays.cols, arrays.batch_count};
  const bool has_codes = arrays.codes != LACUNA_CODES_NONE;
  Compact a{.type = arrays.type, .codes = arrays.codes, .is_bitmap = arrays.format == LACUNA_FORMAT_BITMAP};
  if (has_codes) a.group_bits = group_bits_of(arrays.group_size, "arrays");
  if (a.is_bitmap) check_count(a.entries = arrays.entries, "arrays", "entries");
  place(a, extents, has_codes ? arrays.scale_type : arrays.type,
        {arrays.values, arrays.pattern, arrays.scales, arrays.zero_points});
  check_array("arrays.values", arrays.values, a.values.type, extents_of_values(a, extents));
  check_array("arrays.pattern", arrays.pattern, LACUNA_I8, {extents.rows, a.pattern.row_stride, extents.batch});
  if (has_codes && !extents.empty()) {
    check_array("arrays.scales", arrays.scales, a.scales.type, {extents.rows, a.scales.row_stride, extents.batch});
  }
  if (a.is_bitmap) {
    check_index_type(arrays.offset_type, "arrays.offset_type");
    a.offsets = {.data = static_cast<std::byte*>(const_cast<void*>(arrays.offsets)),
                 .wide = arrays.offset_type == LACUNA_INDEX_I64,
                 .batch_stride = extents.batch > 1 ? extents.rows * a.segments : 0};
    check_array("arrays.offsets", arrays.offsets, a.offsets.wide ? LACUNA_F64 : LACUNA_I32,
                {extents.rows, a.segments, extents.batch});
  }
  return {extents, arrays.type, a};
}

lacuna_compact describe(const Compact& a, const Dimensions& extents) {
  lacuna_compact arrays = lacuna_compact_shape(format_of(route_of(a)).id, a.type, extents.rows, extents.cols);
  arrays.codes = a.codes;
  arrays.scale_type = a.scales.type;
  arrays.offset_type = a.offsets.wide ? LACUNA_INDEX_I64 : LACUNA_INDEX_I32;
  arrays.batch_count = extents.batch;
  arrays.group_size = a.group_bits == whole_row_bits ? 0 : int64_t{1} << a.group_bits;
  arrays.entries = a.entries;
  arrays.values = a.values.data;
  arrays.pattern = reinterpret_cast<const uint8_t*>(a.pattern.data);
  arrays.offsets = a.offsets.data;
  arrays.scales = a.scales.data;
  arrays.zero_points = reinterpret_cast<const int8_t*>(a.zero_points.data);
  return arrays;
}

}  // namespace

void require_2_4_or_bitmap(const lacuna_sparse_s& sparse, const char* name) {
  const Format& format = sparse.format();
  if (format.id != LACUNA_FORMAT_2_4 && format.id != LACUNA_FORMAT_BITMAP) {
    fail(LACUNA_NOT_SUPPORTED, name, " is ", format.name,
         ", but must be 2:4 or a bitmap: lacuna_sparse_convert makes one");
  }
  check_compact_type(sparse.matrix.type, name);
}

}  // namespace lacuna

using namespace lacuna;

lacuna_status lacuna_sparse_quantize(lacuna_handle handle, lacuna_sparse sparse,
                                     const lacuna_quantization* quantization, lacuna_sparse* quantized) {
  return in_turn(handle, [&] {
    Device& device = *handle->device;
    const lacuna_sparse_s& input = sparse_on(device, sparse, "sparse");
    const lacuna_quantization wishes = read_struct(quantization, "quantization");
    require_2_4_or_bitmap(input, "sparse");
    check_unscaled(input.arrays_2_4);
    check_codes(wishes.codes, wishes.zero_points != 0, input.format().id, "quantization");
    if (wishes.codes == LACUNA_CODES_NONE) fail(LACUNA_INVALID_VALUE, "quantization.codes is not set");
    const int group_bits = group_bits_of(wishes.group_size, "quantization");
    lacuna_sparse& created = required(quantized, "quantized");
    require_valid(device, input.matrix);
    created = quantize(device, input.matrix, wishes.codes, group_bits, wishes.zero_points != 0).release();
  });
}

lacuna_status lacuna_sparse_wrap_compact(lacuna_handle handle, const lacuna_compact* arrays, lacuna_sparse* sparse) {
  return in_turn(handle, [&] {
    auto wrapper = std::make_unique<lacuna_sparse_s>(*handle->device, check_matrix(read_struct(arrays, "arrays")));
    wrapper->is_exposed = true;
    lacuna_sparse& created = required(sparse, "sparse");
    created = wrapper.release();
  });
}

lacuna_status lacuna_sparse_get_compact(lacuna_sparse sparse, lacuna_compact* arrays) {
  return guarded([&] {
    const Matrix& matrix = required(sparse, "sparse").matrix;
    if (!sparse->is_compact()) {
      fail(LACUNA_INVALID_VALUE, "sparse is ", sparse->format().name,
           " without codes, but must be quantised or a bitmap");
    }
    write_struct(arrays, describe(std::get<Compact>(matrix.arrays), matrix.extents), "arrays");
    sparse->is_exposed = true;
  });
}
