// Results too large for the reference, and for 32-bit offsets.
#include <algorithm>
#include <cstring>

#include "effort.hpp"
#include "harness.hpp"

namespace lacuna::clients {
namespace {

// A's rows and B's columns repeat, so D does too, with periods that share no factor with a power of two.
class HugeProduct {
 public:
  HugeProduct(Device& device, int64_t m, int64_t n)
      : device_(&device),
        a_(tiled(packed(LACUNA_F16, m, k), row_period, a_value)),
        b_(tiled(packed(LACUNA_F16, n, k), col_period, b_value)),
        d_(device.allocate(2 * m * n)) {}

  // Format 0 is the dense product.
  testing::AssertionResult is_right(lacuna_format format, bool by_rows) {
    const int64_t m = a_.view.rows;
    const int64_t n = b_.view.rows;
    const lacuna_dense b = lacuna_transposed(b_.view);
    const lacuna_dense d =
        by_rows ? lacuna_row_major(d_.get(), LACUNA_F16, m, n, n) : lacuna_col_major(d_.get(), LACUNA_F16, m, n, m);
    device_->fill(d_.get(), poison_byte(LACUNA_F16), 2 * m * n);
    const Sparse a = format == LACUNA_FORMAT_DENSE ? Sparse() : Sparse::from_dense(*device_, a_.view, format);
    a ? spmm(*device_, a, b, d) : gemm(*device_, a_.view, b, d);
    return (by_rows ? has_lines(m, n, row_period, d_value)
                    : has_lines(n, m, col_period, [](int64_t col, int64_t row) { return d_value(row, col); }))
           << " by " << device_->last_kernel().name;
  }

 private:
  using Formula = double (*)(int64_t line, int64_t place);
  static constexpr int64_t k = 32;
  static constexpr int64_t row_period = 7;
  static constexpr int64_t col_period = 5;

  static double a_value(int64_t row, int64_t at) { return at % 2 == 0 ? 1 + row % row_period + at % 3 : 0; }
  static double b_value(int64_t col, int64_t at) { return 1 + col % col_period + at % 3; }
  static double d_value(int64_t row, int64_t col) {
    double sum = 0;
    for (int64_t at = 0; at < k; ++at) sum += a_value(row, at) * b_value(col, at);
    return sum;
  }

  // Fills the memory with its own first bytes.
  static void repeat(std::byte* memory, int64_t first, int64_t all) {
    for (int64_t done = first; done < all; done *= 2) std::memcpy(memory + done, memory, std::min(done, all - done));
  }

  Matrix tiled(const lacuna_dense& layout, int64_t period, Formula value) {
    const Matrix host = host_matrix(*device_, layout);
    for (int64_t i = 0; i < period * k; ++i) set(host.view, 0, i / k, i % k, value(i / k, i % k));
    repeat(static_cast<std::byte*>(host.view.data), 2 * period * k, span_bytes(layout));
    return copy_to_device(*device_, host);
  }

  testing::AssertionResult has_lines(int64_t lines, int64_t length, int64_t period, Formula value) {
    const int64_t chunk_bytes = 2 * length * period * std::max<int64_t>(1, (16 << 20) / (length * period));
    std::vector<std::byte> expected(chunk_bytes);
    for (int64_t line = 0; line < period; ++line) {
      std::byte* const first = &expected[2 * line * length];
      for (int64_t i = 0; i < row_period * col_period; ++i) store(LACUNA_F16, first + 2 * i, value(line, i));
      repeat(first, 2 * row_period * col_period, 2 * length);
    }
    repeat(expected.data(), 2 * length * period, chunk_bytes);
    std::vector<std::byte> found(chunk_bytes);
    for (int64_t done = 0; done < 2 * lines * length; done += chunk_bytes) {
      const int64_t bytes = std::min(chunk_bytes, 2 * lines * length - done);
      device_->copy(found.data(), d_.get() + done, bytes);
      if (std::memcmp(found.data(), expected.data(), bytes) == 0) continue;
      const int64_t wrong = std::ranges::mismatch(found, expected).in1 - found.begin();
      return testing::AssertionFailure() << "element " << (done + wrong) / 2 << " of D's memory is wrong";
    }
    return testing::AssertionSuccess();
  }

  Device* device_;
  Matrix a_;
  Matrix b_;  // transposed
  Buffer d_;
};

using HugeResult = DeviceTest;

TEST_P(HugeResult, HasMoreThan2To31Elements) {
  if (settings().small || device.info().memory_bytes < int64_t{10} << 30) GTEST_SKIP() << "it takes a device of 10 GiB";
  if (device.is_host() && !effort().at_length) GTEST_SKIP() << "on the host it needs --long";
  constexpr int64_t long_side = (1 << 22) + 8;
  for (const auto& [m, n] : {std::pair<int64_t, int64_t>{46400, 46408}, {long_side, 520}, {520, long_side}}) {
    HugeProduct product(device, m, n);
    for (const lacuna_format format :
         {LACUNA_FORMAT_DENSE, LACUNA_FORMAT_2_4, LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL}) {
      for (const bool by_rows : {true, false}) {
        if (!effort().at_length && by_rows != (format == LACUNA_FORMAT_2_4 || format == LACUNA_FORMAT_BLOCKED_ELL))
          continue;
        EXPECT_TRUE(product.is_right(format, by_rows))
            << m << " x " << n << (by_rows ? " by rows" : " by columns") << ", format " << format;
      }
    }
    if (!effort().at_length) return;
  }
}

LACUNA_TEST_ON_EACH_DEVICE(HugeResult);

}  // namespace
}  // namespace lacuna::clients
