#include "common/random.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "common/matrix.hpp"
#include "common/output.hpp"
#include "common/parallel.hpp"

namespace lacuna::clients {
namespace {

// Narrow values are drawn from a table that fits the first cache. Its step of 2^-13 also leaves out f16's subnormals,
// which gfx90a flushes.
constexpr int table_bits = 14;
constexpr uint64_t table_size = uint64_t{1} << table_bits;
constexpr int64_t elements_per_task = 1 << 14;

// Decided by the high bits.
double draw(lacuna_type type, Data data, uint64_t bits) {
  const double unit = unit_of(bits);
  const int small_integer = static_cast<int>(unit * 7) - 3;
  if (data == Data::small_integers) return small_integer;
  if (data != Data::random) return std::ldexp(small_integer, data == Data::subnormal ? -24 : 12);
  if (is_integer_type(type)) return static_cast<int>(unit * 256) - 128;
  const double value = round_to(type, (2 * unit) - 1);
  return value == 1 ? -1 : value;
}

template <class Code>
const std::vector<Code>& code_table(lacuna_type type, Data data) {
  static std::mutex mutex;
  static std::map<std::pair<lacuna_type, Data>, std::vector<Code>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<Code>& table = tables[{type, data}];
  for (uint64_t i = table.size(); i < table_size; ++i) {
    store(type, &table.emplace_back(), draw(type, data, i << (64 - table_bits)));
  }
  return table;
}

template <class Fill>
void fill_in_parallel(int64_t count, const Fill& fill) {
  parallel_for(pieces(count, elements_per_task), count,
               [&](int64_t task) { fill(task * elements_per_task, std::min(count, (task + 1) * elements_per_task)); });
}

template <class Code>
void fill_narrow(const lacuna_dense& view, Data data, uint64_t seed) {
  const Code* table = code_table<Code>(view.type, data).data();
  auto* codes = static_cast<Code*>(view.data);
  fill_in_parallel(span_bytes(view) / element_bytes(view.type), [=](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; i += 4) {
      const uint64_t bits = random_bits(seed, static_cast<uint64_t>(i));
      for (int j = 0; j < 4 && i + j < end; ++j) codes[i + j] = table[(bits >> (16 * j)) % table_size];
    }
  });
}

template <class Number>
void fill_wide(const lacuna_dense& view, Data data, uint64_t seed) {
  const lacuna_type type = real_type(view.type);
  auto* numbers = static_cast<Number*>(view.data);
  fill_in_parallel(span_bytes(view) / element_bytes(type), [=](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i) {
      numbers[i] = static_cast<Number>(draw(type, data, random_bits(seed, static_cast<uint64_t>(i))));
    }
  });
}

}  // namespace

void fill_random(const lacuna_dense& view, Data data, uint64_t seed) {
  const uint64_t stream = random_bits(seed, 0);  // so that neighbouring seeds are unrelated
  const lacuna_type type = real_type(view.type);
  if (type == LACUNA_F64) {
    fill_wide<double>(view, data, stream);
  } else if (type == LACUNA_F32) {
    fill_wide<float>(view, data, stream);
  } else if (type == LACUNA_I32) {
    fill_wide<int32_t>(view, data, stream);
  } else if (element_bytes(type) == 2) {
    fill_narrow<uint16_t>(view, data, stream);
  } else {
    fill_narrow<uint8_t>(view, data, stream);
  }
  for_each_gap(view, [&](std::byte* first, int64_t bytes) { std::fill_n(first, bytes, poison_byte(type)); });
}

Matrix random_matrix(Device& device, const Case& product, const lacuna_dense& layout, Data data, Stream stream) {
  Matrix matrix = host_matrix(device, layout, product.misalignment);
  fill_random(matrix.view, data, seed_of(product, stream));
  return matrix;
}

Matrix poisoned_matrix(Device& device, const Case& product, const lacuna_dense& layout) {
  Matrix matrix = host_matrix(device, layout, product.misalignment);
  std::fill_n(static_cast<std::byte*>(matrix.view.data), span_bytes(layout), poison_byte(layout.type));
  return matrix;
}

}  // namespace lacuna::clients
