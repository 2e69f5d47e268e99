#include "harness.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <stdexcept>

#include "common/random.hpp"

namespace lacuna::clients {
namespace {

template <class Visit>
void for_each_element(const lacuna_dense& view, const Visit& visit) {
  for (int64_t item = 0; item < view.batch_count; ++item) {
    for (int64_t row = 0; row < view.rows; ++row) {
      for (int64_t col = 0; col < view.cols; ++col) visit(item, row, col);
    }
  }
}

bool mentions(std::string_view message, std::string_view cause) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(message, cause, {}, lower, lower).empty();
}

}  // namespace

Settings& settings() {
  static Settings instance;
  return instance;
}

std::vector<TypePair> input_pairs() {
  std::vector<TypePair> pairs{{LACUNA_F16, LACUNA_F16}, {LACUNA_BF16, LACUNA_BF16}, {LACUNA_I8, LACUNA_I8}};
  for (const lacuna_type a : fp8_types) {
    for (const lacuna_type b : fp8_types) pairs.push_back({a, b});
  }
  for (const lacuna_type type : {LACUNA_F32, LACUNA_F64, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    pairs.push_back({type, type});
  }
  return pairs;
}

WrappedMatrix::WrappedMatrix(Device& device, const lacuna_dense& pruned, lacuna_packing packing, int64_t misalignment)
    : arrays(lacuna_2_4_shape(pruned.type, pruned.rows, pruned.cols)) {
  arrays.batch_count = pruned.batch_count;
  size_t bytes = 0;
  check(lacuna_2_4_bytes(&arrays, packing, &bytes));
  const int64_t lead_bytes = misalignment * element_bytes(pruned.type);
  buffer = device.allocate(lead_bytes + bytes);
  device.fill(buffer.get(), poison_byte(pruned.type), lead_bytes + bytes);
  check(lacuna_2_4_place(&arrays, packing, buffer.get() + lead_bytes));
  check(lacuna_2_4_compress(device.handle(), &pruned, LACUNA_PRUNE_NONE, &arrays, nullptr));
  sparse = Sparse::wrap(device, arrays);
}

testing::AssertionResult succeeds(lacuna_status status) {
  if (status == LACUNA_SUCCESS) return testing::AssertionSuccess();
  return testing::AssertionFailure() << lacuna_status_name(status) << ": " << lacuna_last_error();
}

testing::AssertionResult refused(lacuna_status status, lacuna_status expected,
                                 std::initializer_list<std::string_view> causes) {
  if (status == LACUNA_SUCCESS) return testing::AssertionFailure() << "the call succeeded";
  if (status != expected) return succeeds(status) << ", where " << lacuna_status_name(expected) << " was expected";
  for (const std::string_view cause : causes) {
    if (!mentions(lacuna_last_error(), cause)) {
      return testing::AssertionFailure() << '"' << lacuna_last_error() << "\" does not mention \"" << cause << '"';
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult passes(const Verdict& verdict) {
  return verdict.ok() ? testing::AssertionSuccess() : testing::AssertionFailure() << verdict.fault;
}

// Only a simulator sees a read past a GPU allocation's end; on a real GPU, allocating is most of a small case's time.
DeviceTest::DeviceTest()
    : device(GetParam(), settings().small || GetParam() == LACUNA_DEVICE_HOST ? Memory::exact : Memory::reused),
      handle(device.handle()) {}

testing::AssertionResult DeviceTest::computes(const Case& product) {
  const HostOperands host(device, product);
  const DeviceOperands operands(device, host);
  if (testing::AssertionResult result = succeeds(operands.multiply()); !result) {
    return result << "\n  in " << describe(product);
  }
  return passes(operands.judged_by(expected_result(device, host)))
         << "\n  in " << describe(product) << " by " << device.last_kernel().name;
}

Matrix DeviceTest::upload(const lacuna_dense& layout, const Values& values) {
  if (std::ssize(values) != layout.batch_count * layout.rows * layout.cols) {
    throw std::invalid_argument("the values do not fill the matrix");
  }
  const Matrix host = host_matrix(device, layout);
  std::fill_n(host.buffer.get(), span_bytes(layout), poison_byte(layout.type));
  auto next = values.begin();
  for_each_element(layout, [&](int64_t item, int64_t row, int64_t col) { set(host.view, item, row, col, *next++); });
  return copy_to_device(device, host);
}

Matrix DeviceTest::upload(lacuna_type type, int64_t rows, int64_t cols, const Values& values) {
  return upload(packed(type, rows, cols), values);
}

Matrix DeviceTest::upload_random(const lacuna_dense& layout, Data data, uint64_t seed, int64_t misalignment) {
  const Matrix host = host_matrix(device, layout, misalignment);
  fill_random(host.view, data, seed);
  return copy_to_device(device, host);
}

Sparse DeviceTest::compress(const lacuna_dense& dense, lacuna_prune prune) {
  return Sparse::from_dense(device, dense, LACUNA_FORMAT_2_4, prune);
}

Values DeviceTest::download(const lacuna_dense& view) { return values_of(copy_to_host(device, view).view); }

Values DeviceTest::download(const Output& output) {
  const Matrix host = output.download();
  EXPECT_TRUE(passes(output.check_guards(host)));
  return values_of(host.view);
}

std::vector<uint8_t> DeviceTest::download_bytes(const void* memory, int64_t bytes) {
  std::vector<uint8_t> host(bytes);
  device.copy(host.data(), memory, bytes);
  return host;
}

lacuna_dense packed(lacuna_type type, int64_t rows, int64_t cols) {
  return lacuna_row_major(nullptr, type, rows, cols, cols);
}

Values values_of(const lacuna_dense& view) {
  Values values;
  for_each_element(view, [&](int64_t item, int64_t row, int64_t col) {
    const Complex value = get(view, item, row, col);
    values.push_back(value.real());
    if (is_complex_type(view.type)) values.push_back(value.imag());
  });
  return values;
}

testing::AssertionResult same_values(const Values& found, const Values& expected) {
  if (found.size() != expected.size()) {
    return testing::AssertionFailure() << found.size() << " values, where " << expected.size() << " were expected";
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] != expected[i] && !(std::isnan(found[i]) && std::isnan(expected[i]))) {
      return testing::AssertionFailure() << "value " << i << " is " << found[i] << ", but should be " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

bool is_hosts_memory([[maybe_unused]] const Device& device) {
#ifdef LACUNA_WAVESIM
  return true;
#else
  return device.is_host();
#endif
}

Buffer far_memory(Device& device, int64_t bytes) {
  if (!is_hosts_memory(device)) {
    return settings().small || device.info().memory_bytes < 2 * bytes ? Buffer() : device.allocate(bytes);
  }
  void* addresses = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (addresses == MAP_FAILED) return {};
  return {static_cast<std::byte*>(addresses), [=](std::byte* first) { munmap(first, bytes); }};
}

std::string device_name(const testing::TestParamInfo<int>& info) {
  return info.param == LACUNA_DEVICE_HOST ? "host" : "gpu" + std::to_string(info.param);
}

}  // namespace lacuna::clients
