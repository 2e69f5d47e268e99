// LACUNA_LOG_FILE: a program's calls, logged, and replayed by lacuna-bench.
#include <gmock/gmock.h>

#include "bench_program.hpp"
#include "common/conversion.hpp"
#include "common/operands.hpp"

namespace lacuna::clients {
namespace {

using testing::HasSubstr;

class Logging : public BenchProgram {
 protected:
  // A handle reads the variable as it is created.
  static std::unique_ptr<Device> device_logging_to(const std::filesystem::path& path) {
    const std::unique_ptr<const char, int (*)(const char*)> variable("LACUNA_LOG_FILE", unsetenv);
    setenv(variable.get(), path.c_str(), 1);
    return std::make_unique<Device>(LACUNA_DEVICE_HOST);
  }

  void call(const Case& product) {
    const std::unique_ptr<Device> device = device_logging_to(folder / "calls.sh");
    if (!product.is_product()) return Conversion(*device, product).run();
    const HostOperands host(*device, product);
    check(DeviceOperands(*device, host).multiply());
  }
};

TEST_F(Logging, ACallIsOneCommand) {
  call({.m = 6, .n = 5, .k = 8, .trans_b = true, .ldd = 7, .alpha = 0.1});
  EXPECT_EQ(read("calls.sh"),
            "lacuna-bench -f compress -m 6 -k 8 --a_type f16 --order_a R --lda 8\n"
            "lacuna-bench -f spmm -m 6 -n 5 -k 8 --a_type f16 --b_type f16 --order_b C --ldb 8 "
            "--d_type f16 --order_d R --ldd 7 --outofplace --alpha 0.1 --beta 0\n");
}

TEST_F(Logging, ReplayingTheLogMakesTheSameCalls) {
  for (const Case& product : std::vector<Case>{
           {.m = 9, .n = 1, .k = 20, .trans_a = true, .ldb = 3, .prune = LACUNA_PRUNE_TILE, .misalignment = 1},
           {.m = 1, .n = 7, .k = 12, .order = Order::col_major, .a_type = LACUNA_F8_E4M3, .b_type = LACUNA_F8_E5M2},
           {.m = 8, .n = 6, .k = 16, .batch = 3, .stride_a = 0, .stride_d = 50, .beta = 0.5, .in_place = true},
           {.m = 8, .n = 6, .k = 16, .beta = 2, .c_type = LACUNA_F32, .c_placement = Placement{.transposed = true}},
           {.m = 8,
            .n = 6,
            .k = 16,
            .alpha_place = Scalar::on_device,
            .beta_place = Scalar::per_row,
            .bias = Bias::per_col,
            .row_scale = true,
            .col_scale = true,
            .scale_d = true,
            .activation = LACUNA_ACTIVATION_LEAKY_RELU,
            .p = 0.125},
           {.m = 4,
            .n = 5,
            .k = 6,
            .conjugate_a = true,
            .inc_a = 2,
            .inc_d = 3,
            .a_type = LACUNA_COMPLEX_F32,
            .b_type = LACUNA_COMPLEX_F32,
            .d_type = LACUNA_COMPLEX_F32,
            .format = Format::dense,
            .batch = 2,
            .stride_b = 0,
            .beta = 1,
            .alpha_imag = -2,
            .beta_place = Scalar::on_device},
           {.m = 16, .n = 4, .k = 32, .format = Format::blocked_ell, .sparsity = 0.75, .block = 4, .optimize = true},
           {.m = 16, .n = 4, .k = 32, .format = Format::csr, .sparsity = 1},
           {.m = 8, .n = 4, .k = 64, .quantization = {LACUNA_CODES_I4, 32, true, true}, .gate = Elementwise::separate},
           {.m = 8,
            .n = 9,
            .k = 64,
            .format = Format::bitmap,
            .sparsity = 1,
            .experts = {3},
            .residual = Elementwise::separate},
           {.task = Task::sddmm, .m = 8, .n = 5, .k = 12, .ldb = 7, .d_type = LACUNA_F32, .alpha = 2},
           {.m = 8,
            .n = 5,
            .k = 12,
            .a_type = LACUNA_F32,
            .format = Format::csr,
            .sparsity = 0,
            .has_values = false,
            .reduce = LACUNA_REDUCE_MAX,
            .winners = true},
           {.task = Task::prune, .m = 5, .k = 9, .lda = 12, .batch = 2},
           {.task = Task::check, .m = 5, .k = 9},
           {.task = Task::expand, .m = 7, .k = 9, .order = Order::col_major}}) {
    call(product);
  }
  ASSERT_EQ(bench("calls.sh --device host --verify", "LACUNA_LOG_FILE=replayed.sh"), 0) << out << err;
  EXPECT_THAT(err, testing::Not(HasSubstr("calls.sh:")));

  const std::string replayed = '\n' + read("replayed.sh");
  std::istringstream calls(read("calls.sh"));
  int count = 0;
  for (std::string line; std::getline(calls, line); ++count)
    EXPECT_NE(replayed.find('\n' + line + '\n'), std::string::npos) << line;
  EXPECT_EQ(count, 24);  // with the compressions and the pruning that set the cases up
}

TEST_F(Logging, AConversionTo24IsLoggedAsItsShortFormIs) {
  const auto device = device_logging_to(folder / "calls.sh");
  std::array<float, 8> values{};
  const lacuna_dense dense = lacuna_row_major(values.data(), LACUNA_F32, 2, 4, 4);
  const lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_2_4);
  const Sparse sparse = Sparse::from_dense(*device, dense, conversion);
  EXPECT_THAT(read("calls.sh"), HasSubstr("lacuna-bench -f compress -m 2 -k 4 "));
}

TEST_F(Logging, AFileThatCannotBeWrittenIsNamed) {
  EXPECT_THAT([&] { device_logging_to(folder / "nowhere/calls.sh"); },
              testing::ThrowsMessage<Error>(HasSubstr("LACUNA_LOG_FILE: cannot write")));
}

}  // namespace
}  // namespace lacuna::clients
