#include "model.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "common/random.hpp"

namespace lacuna::clients {
namespace {

int64_t blocks_along(int64_t extent, int64_t block_size) { return (extent + block_size - 1) / block_size; }
int64_t index_bytes(lacuna_index_type type) { return type == LACUNA_INDEX_I64 ? 8 : 4; }

Complex small_number(lacuna_type type, uint64_t bits) {
  constexpr double choices[] = {-3, -2, -1, 1, 2, 3};
  return {choices[bits % 6], is_complex_type(type) ? choices[bits / 6 % 6] : 0};
}

lacuna_dense layout_of(const Model& model, lacuna_type type, Order order) {
  const lacuna_dense item = order == Order::row_major
                                ? lacuna_row_major(nullptr, type, model.rows, model.cols, model.cols + 1)
                                : lacuna_col_major(nullptr, type, model.rows, model.cols, model.rows + 1);
  return lacuna_batched(item, model.batch, (model.rows + 1) * (model.cols + 1));
}

Matrix on_host(Device& device, const Model& model, lacuna_type type, Order order) {
  Matrix matrix = host_matrix(device, layout_of(model, type, order));
  std::fill_n(matrix.buffer.get(), span_bytes(matrix.view), std::byte{0});
  for (const auto& [item, row, col, value] : model.entries) {
    set(matrix.view, item, row, col, get(matrix.view, item, row, col) + value);
  }
  return matrix;
}

}  // namespace

Numbers Model::dense() const {
  Numbers numbers(batch * rows * cols);
  for (const auto& [item, row, col, value] : entries) numbers[(item * rows + row) * cols + col] += value;
  return numbers;
}

Model Model::transposed() const {
  Model result{type, cols, rows, batch, entries};
  for (ModelEntry& entry : result.entries) std::swap(entry.row, entry.col);
  return result;
}

Model random_model(Model shape, double density, int64_t block_size, uint64_t seed) {
  for (int64_t line = 0; line < shape.batch * shape.rows; ++line) {
    const int64_t item = line / shape.rows;
    const int64_t row = line % shape.rows;
    for (int64_t col = 0; col < shape.cols; ++col) {
      const uint64_t block = (item * shape.rows + row / block_size) * shape.cols + col / block_size;
      if (static_cast<double>(random_bits(seed, block) % 1000) >= 1000 * density) continue;
      shape.entries.push_back({item, row, col, small_number(shape.type, random_bits(~seed, shape.entries.size()))});
    }
  }
  for (size_t i = 1; i < shape.entries.size(); ++i) {
    std::swap(shape.entries[i], shape.entries[random_bits(seed + 1, i) % (i + 1)]);
  }
  return shape;
}

Model model_2_4(const Model& shape) {
  Model model = random_model(shape, 1);
  std::erase_if(model.entries,
                [](const ModelEntry& entry) { return (entry.item + entry.row + entry.col + entry.col / 4) % 4 >= 2; });
  return model;
}

std::vector<IndexForm> every_index_form() {
  std::vector<IndexForm> forms;
  for (const lacuna_index_type offsets : {LACUNA_INDEX_I32, LACUNA_INDEX_I64}) {
    for (const lacuna_index_type indices : {LACUNA_INDEX_I32, LACUNA_INDEX_I64}) {
      for (const int32_t base : {0, 1}) forms.push_back({offsets, indices, base});
    }
  }
  return forms;
}

void* UnstructuredTest::keep(const std::vector<std::byte>& bytes) {
  if (bytes.empty()) return nullptr;
  void* array = arrays_.emplace_back(device.allocate(std::ssize(bytes))).get();
  device.copy(array, bytes.data(), std::ssize(bytes));
  return array;
}

void* UnstructuredTest::array_of(lacuna_index_type type, const Integers& integers) {
  const int64_t size = index_bytes(type);
  std::vector<std::byte> bytes(integers.size() * size);
  for (size_t i = 0; i < integers.size(); ++i) std::memcpy(&bytes[i * size], &integers[i], size);  // little-endian
  return keep(bytes);
}

void* UnstructuredTest::array_of(lacuna_type type, const Numbers& numbers) {
  std::vector<std::byte> bytes(numbers.size() * element_bytes(type));
  for (size_t i = 0; i < numbers.size(); ++i) store(type, &bytes[i * element_bytes(type)], numbers[i]);
  return keep(bytes);
}

Integers UnstructuredTest::integers_at(const void* array, lacuna_index_type type, int64_t count) {
  Integers wide(count);
  std::vector<int32_t> narrow(count);
  device.copy(type == LACUNA_INDEX_I64 ? static_cast<void*>(wide.data()) : narrow.data(), array,
              count * index_bytes(type));
  return type == LACUNA_INDEX_I64 ? wide : Integers(narrow.begin(), narrow.end());
}

Numbers UnstructuredTest::numbers_at(const void* array, lacuna_type type, int64_t count) {
  const std::vector<uint8_t> bytes = download_bytes(array, count * element_bytes(type));
  Numbers numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = load(type, &bytes[i * element_bytes(type)]);
  return numbers;
}

lacuna_csr UnstructuredTest::csr_of(const Model& model, const IndexForm& form) {
  Integers offsets(model.batch * model.rows + 1);
  offsets[0] = form.base;
  for (const ModelEntry& entry : model.entries) ++offsets[entry.item * model.rows + entry.row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Integers next = offsets;
  Integers indices(model.entries.size());
  Numbers values(model.entries.size());
  for (const auto& [item, row, col, value] : model.entries) {
    const int64_t place = next[item * model.rows + row]++ - form.base;
    indices[place] = col + form.base;
    values[place] = value;
  }

  lacuna_csr arrays = lacuna_csr_shape(model.type, model.rows, model.cols, std::ssize(values));
  arrays.offset_type = form.offset_type;
  arrays.index_type = form.index_type;
  arrays.base = form.base;
  arrays.batch_count = model.batch;
  arrays.offsets = array_of(form.offset_type, offsets);
  arrays.offsets_batch_stride = model.rows;
  arrays.indices = array_of(form.index_type, indices);
  arrays.values = array_of(model.type, values);
  return arrays;
}

lacuna_blocked_ell UnstructuredTest::blocked_ell_of(const Model& model, int64_t block_size, const IndexForm& form) {
  const int64_t down = blocks_along(model.rows, block_size);
  std::vector<Integers> slots(model.batch * down, Integers{-1});
  int64_t width = 1;
  for (const ModelEntry& entry : model.entries) {
    Integers& own = slots[entry.item * down + entry.row / block_size];
    if (std::ranges::count(own, entry.col / block_size) == 0) own.push_back(entry.col / block_size);
    width = std::max<int64_t>(width, std::ssize(own));
  }

  const Numbers dense = model.dense();
  Integers indices;
  Numbers values;
  for (Integers& own : slots) {
    own.resize(width, -1);
    for (const int64_t index : own) indices.push_back(index < 0 ? -1 : index + form.base);
  }
  for (int64_t line = 0; line < model.batch * model.rows; ++line) {
    for (const int64_t index : slots[line / model.rows * down + line % model.rows / block_size]) {
      for (int64_t col = index * block_size; col < (index + 1) * block_size; ++col) {
        const double unused = is_integer_type(model.type) ? 99 : nan;
        values.push_back(index >= 0 && col < model.cols ? dense[line * model.cols + col] : unused);
      }
    }
  }

  lacuna_blocked_ell arrays = lacuna_blocked_ell_shape(model.type, model.rows, model.cols, block_size, width);
  arrays.index_type = form.index_type;
  arrays.base = form.base;
  arrays.batch_count = model.batch;
  arrays.indices = array_of(form.index_type, indices);
  arrays.indices_batch_stride = down * width;
  arrays.values = array_of(model.type, values);
  arrays.values_batch_stride = model.rows * width * block_size;
  return arrays;
}

Matrix UnstructuredTest::dense_of(const Model& model, Order order) {
  return copy_to_device(device, on_host(device, model, model.type, order));
}

Sparse UnstructuredTest::wrap(const lacuna_csr& arrays) { return Sparse::wrap(device, arrays); }

Sparse UnstructuredTest::wrap(const lacuna_blocked_ell& arrays) { return Sparse::wrap(device, arrays); }

Sparse UnstructuredTest::convert(const Sparse& sparse, const lacuna_conversion& conversion) {
  return sparse.converted(device, conversion);
}

testing::AssertionResult UnstructuredTest::holds(const Sparse& sparse, const Model& model) {
  if (auto valid = succeeds(lacuna_sparse_validate(handle, sparse.get(), nullptr)); !valid) return valid;
  const Values expected = values_of(on_host(device, model, model.type, Order::row_major).view);
  for (const Order order : {Order::row_major, Order::col_major}) {
    const Output output(device, layout_of(model, model.type, order));
    testing::AssertionResult result = succeeds(lacuna_sparse_to_dense(handle, sparse.get(), &output.view()));
    if (result) result = same_values(download(output), expected);
    if (!result) return result;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult UnstructuredTest::multiplies(const Sparse& sparse, const Model& model, Case product) {
  product.m = model.rows;
  product.k = model.cols;
  product.a_type = product.b_type = model.type;
  product.format = Format::dense;  // only its B, D and epilogue are used
  product.data = Data::small_integers;
  const HostOperands host(device, product);
  const DeviceOperands operands(device, host);
  const lacuna_epilogue epilogue = operands.extras.epilogue(product);
  const lacuna_status status = lacuna_spmm(handle, sparse.get(), &operands.b.view, &operands.d.view(), &epilogue);
  if (status != LACUNA_SUCCESS) return succeeds(status) << "\n  in " << describe(product);

  // A narrow type would round the sums of repeats.
  const Matrix a = on_host(device, model, element_bytes(model.type) < 4 ? LACUNA_F32 : model.type, Order::row_major);
  const Expected expected({a.view, host.b.view, product.batch, host.extras.epilogue(product), Accumulation::exact},
                          product.d_type, Method::full);
  return passes(expected.check(operands.d)) << "\n  in " << describe(product) << " by " << device.last_kernel().name;
}

testing::AssertionResult UnstructuredTest::multiplies(const Sparse& sparse, const Model& model, int64_t n) {
  return multiplies(sparse, model, {.n = n, .d_type = output_types(model.type)[0], .batch = model.batch});
}

}  // namespace lacuna::clients
