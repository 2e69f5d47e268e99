// Small inputs of the kinds that have broken other libraries, in every format. Where those were f32, a GPU gets f16.
#include <cmath>
#include <optional>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

struct Form {
  const char* name;
  std::optional<lacuna_format> format{};  // none for the dense product
  int64_t block_size = 0;
};

constexpr Form as_2_4{"2:4", LACUNA_FORMAT_2_4};
constexpr Form as_dense{"dense"};

std::vector<Form> forms() {
  std::vector<Form> all{as_2_4, as_dense, {"CSR", LACUNA_FORMAT_CSR}, {"blocks of 16", LACUNA_FORMAT_BLOCKED_ELL, 16}};
  if (!settings().small) all.push_back({"blocks of 2", LACUNA_FORMAT_BLOCKED_ELL, 2});
  return all;
}

class EdgeCase : public DeviceTest {
 protected:
  void multiply(const Form& form, const lacuna_dense& a, const lacuna_dense& b, const lacuna_dense& d,
                const lacuna_epilogue* epilogue = nullptr) {
    if (!form.format) return check(lacuna_gemm(handle, &a, &b, &d, epilogue));
    lacuna_conversion conversion = lacuna_default_conversion(*form.format);
    conversion.block_size = form.block_size;
    const Sparse sparse = Sparse::from_dense(device, a, conversion);
    check(lacuna_spmm(handle, sparse.get(), &b, &d, epilogue));
    check(lacuna_synchronize(handle));
  }

  Values product(const Form& form, const lacuna_dense& a, const lacuna_dense& b, const lacuna_dense& d_layout,
                 const lacuna_epilogue* epilogue = nullptr) {
    const Output d(device, d_layout);
    multiply(form, a, b, d.view(), epilogue);
    return download(d);
  }

  // The test fails unless every form of A gives the same.
  Values product(const lacuna_dense& a, const lacuna_dense& b, const lacuna_dense& d_layout,
                 const lacuna_epilogue* epilogue = nullptr) {
    Values first = product(as_2_4, a, b, d_layout, epilogue);
    for (const Form& form : forms()) {
      if (form.format == as_2_4.format) continue;
      EXPECT_EQ(product(form, a, b, d_layout, epilogue), first) << form.name << " differs from 2:4";
    }
    return first;
  }

  Matrix repeated_rows(lacuna_type element, int64_t rows, int64_t cols, const Values& pattern) {
    Values values(rows * cols);
    for (size_t i = 0; i < values.size(); ++i) values[i] = pattern[i % pattern.size()];
    return upload(element, rows, cols, values);
  }

  const lacuna_type type = device.is_host() ? LACUNA_F32 : LACUNA_F16;
};

TEST_P(EdgeCase, BiasFollowsItsAxisInEitherOrder) {
  const Matrix a = upload(type, 2, 4, {1, 0, 0, 0, 0, 1, 0, 0});
  const Matrix b = repeated_rows(type, 4, 3, {1});
  const Matrix bias = upload(lacuna_per_row(nullptr, LACUNA_F32, 2), {10, 20});
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.bias = &bias.view;
  for (const lacuna_dense& d : {packed(type, 2, 3), lacuna_col_major(nullptr, type, 2, 3, 2)}) {
    EXPECT_EQ(product(a.view, b.view, d, &epilogue), (Values{11, 11, 11, 21, 21, 21}));
  }
}

TEST_P(EdgeCase, BatchOffsetsPass2To32) {
  constexpr int64_t stride = (int64_t{1} << 32) + 256;
  const Buffer memory = far_memory(device, 2 * (stride + 256));
  if (!memory) GTEST_SKIP() << "it takes 8 GiB of addresses";

  // Each item holds A, B and D, 64 elements apart. An offset cut to 32 bits lands on other values.
  const auto operand = [&](int64_t place) {
    return lacuna_batched(lacuna_row_major(memory.get() + 2 * 64 * place, LACUNA_F16, 4, 4, 4), 2, stride);
  };
  const auto item_of = [&](int64_t place, int64_t item) {
    return lacuna_row_major(memory.get() + 2 * (64 * place + item * stride), LACUNA_F16, 4, 4, 4);
  };
  device.fill(memory.get(), poison_byte(LACUNA_F16), 1024);
  for (const int64_t item : {0, 1}) {
    const double value = 2 + item;
    const Values diagonal{value, 0, 0, 0, 0, value, 0, 0, 0, 0, value, 0, 0, 0, 0, value};
    device.copy(item_of(0, item).data, upload(LACUNA_F16, 4, 4, diagonal).view.data, 32);
    device.copy(item_of(1, item).data, upload(LACUNA_F16, 4, 4, Values(16, 5 + item)).view.data, 32);
  }
  for (const Form& form : forms()) {
    multiply(form, operand(0), operand(1), operand(2));
    for (const int64_t item : {0, 1}) {
      EXPECT_EQ(download(item_of(2, item)), Values(16, item == 0 ? 10 : 18)) << form.name;
      device.fill(static_cast<std::byte*>(item_of(2, item).data), poison_byte(LACUNA_F16), 32);
    }
  }
}

TEST_P(EdgeCase, OffsetsPass2To31) {
  // A GPU must back every address, so it gets the least that passes 2^31 elements and 2^32 bytes.
  const int64_t ld = is_hosts_memory(device) ? int64_t{1} << 31 : int64_t{5} << 26;
  const Buffer memory = far_memory(device, 2 * (7 * ld + 24));
  if (!memory) GTEST_SKIP() << "it takes 28 GiB of addresses on the host, or 4.4 GiB on a GPU";

  // Each of eight far lines holds a column of A, a line of B and a line of D.
  const Values a_row{1, 2, 0, 0, 3, 0, 0, 4};
  for (int64_t line = 0; line < 8; ++line) {
    Values values(24, 1);
    std::fill_n(values.begin(), 8, a_row[line]);
    device.copy(memory.get() + 2 * line * ld, upload(LACUNA_F16, 1, 24, values).view.data, 48);
  }
  const lacuna_dense a = lacuna_col_major(memory.get(), LACUNA_F16, 8, 8, ld);
  for (const Form& form : forms()) {
    for (const auto order : {lacuna_row_major, lacuna_col_major}) {
      multiply(form, a, order(memory.get() + 16, LACUNA_F16, 8, 8, ld), order(memory.get() + 32, LACUNA_F16, 8, 8, ld));
      for (int64_t line = 0; line < 8; ++line) {
        std::byte* first = memory.get() + 32 + 2 * line * ld;
        EXPECT_EQ(download(lacuna_per_col(first, LACUNA_F16, 8)), Values(8, 10)) << form.name << ", in line " << line;
        device.fill(first, poison_byte(LACUNA_F16), 16);
      }
    }
  }
}

TEST_P(EdgeCase, CompressingBeforeNIsKnown) {
  const Matrix dense = upload(LACUNA_F16, 1, 4, {1, -4, 3, 2});
  const Sparse a = compress(dense.view, LACUNA_PRUNE_STRIP);
  ASSERT_TRUE(succeeds(lacuna_sparse_to_dense(handle, a.get(), &dense.view)));
  EXPECT_EQ(download(dense.view), (Values{0, -4, 3, 0}));
  const Matrix b = upload(LACUNA_F16, 4, 1, {1, 10, 100, 1000});
  const Output d(device, packed(LACUNA_F16, 1, 1));
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
  EXPECT_EQ(download(d), Values{260});
}

TEST_P(EdgeCase, PairsOfNeighboursAre2To4InF32) {
  const Matrix a = repeated_rows(LACUNA_F32, 8, 8, {1, 1, 0, 0});
  EXPECT_EQ(product(a.view, repeated_rows(LACUNA_F32, 8, 8, {1}).view, packed(LACUNA_F32, 8, 8)), Values(64, 4));
}

TEST_P(EdgeCase, ThinNInFp8) {
  for (const lacuna_type fp8 : fp8_types) {
    const Matrix a = repeated_rows(fp8, 32, 64, {1, 0, 1, 0});
    for (const int64_t n : {1, 2, 15, 17}) {
      const Matrix b = repeated_rows(fp8, n, 64, {1});
      const bool tries_all = !settings().small || fp8 == device.info().native_e4m3;
      for (const Form& form : tries_all ? forms() : std::vector{as_2_4}) {
        EXPECT_EQ(product(form, a.view, lacuna_transposed(b.view), packed(LACUNA_F32, 32, n)), Values(32 * n, 32))
            << form.name;
      }
    }
  }
}

TEST_P(EdgeCase, BInColumnMajorOrder) {
  const Matrix b = upload(lacuna_col_major(nullptr, type, 4, 2, 4), {1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(product(upload(type, 1, 4, {1, 0, 2, 0}).view, b.view, packed(type, 1, 2)), (Values{11, 14}));
}

TEST_P(EdgeCase, RealTypesIgnoreConjugation) {
  Matrix a = upload(type, 1, 2, {1, 2});
  a.view.conjugate = 1;
  lacuna_dense d = packed(type, 1, 1);
  d.conjugate = 1;
  EXPECT_EQ(product(a.view, lacuna_transposed(a.view), d), Values{5});
}

TEST_P(EdgeCase, Int8Results) {
  const Matrix a = upload(LACUNA_I8, 1, 4, {127, 127, 0, 0});
  const Matrix b = repeated_rows(LACUNA_I8, 4, 1, {127});
  EXPECT_EQ(product(a.view, b.view, packed(LACUNA_I32, 1, 1)), Values{32258});
  EXPECT_EQ(product(a.view, b.view, packed(LACUNA_I8, 1, 1)), Values{127});
}

// f32 is not TF32, and f16 is not accumulated in f16.
TEST_P(EdgeCase, NoPrecisionIsLostUnseen) {
  const auto sum = [&](lacuna_type input, const Values& row) {
    return product(upload(input, 1, 4, row).view, repeated_rows(input, 4, 1, {1}).view, packed(LACUNA_F32, 1, 1));
  };
  EXPECT_EQ(sum(LACUNA_F16, {1, 0x1p-12, 0, 0}), Values{1.000244140625});
  EXPECT_EQ(sum(LACUNA_F32, {1 + 0x1p-12, 0, 0, 0}), Values{1.000244140625});
}

TEST_P(EdgeCase, F16SubnormalsAreNotFlushed) {
  if (std::string_view(device.info().architecture).starts_with("gfx90a")) GTEST_SKIP() << "gfx90a flushes them";
  const Matrix a = upload(LACUNA_F16, 1, 4, {0x1p-24, 0, 0, 2});
  const Matrix b = upload(LACUNA_F16, 4, 1, {1, 0, 0, 0x1p-24});
  EXPECT_EQ(product(a.view, b.view, packed(LACUNA_F16, 1, 1)), Values{3 * 0x1p-24});
}

TEST_P(EdgeCase, ABatchWithOneColumn) {
  const Matrix a = upload(lacuna_batched(packed(type, 2, 2), 2, 4), {1, 0, 0, 2, 3, 0, 0, 4});
  const lacuna_dense columns = lacuna_batched(packed(type, 2, 1), 2, 2);
  const Matrix b = upload(columns, {1, 1, 10, 100});
  EXPECT_EQ(product(a.view, b.view, columns), (Values{1, 2, 30, 400}));
  EXPECT_EQ(product(lacuna_batched(a.view, 2, 0), b.view, columns), (Values{1, 2, 10, 200}));
}

TEST_P(EdgeCase, PaddingOfATransposedB) {
  const lacuna_type wide = LACUNA_F64;
  const Matrix memory = upload(wide, 1, 3, {3, 1e100, 4});
  const lacuna_dense b = lacuna_transposed(lacuna_col_major(memory.view.data, wide, 1, 2, 2));
  EXPECT_EQ(product(repeated_rows(wide, 2, 2, {1}).view, b, packed(wide, 2, 1)), (Values{7, 7}));
}

TEST_P(EdgeCase, MixedOrders) {
  const Matrix b = upload(type, 2, 3, {1, 2, 3, 4, 5, 6});
  for (const Form& form : forms()) {
    const Output d(device, lacuna_col_major(nullptr, type, 2, 3, 2));
    multiply(form, upload(type, 2, 2, {1, 0, 0, 2}).view, b.view, d.view());
    EXPECT_EQ(download(lacuna_per_col(d.view().data, type, 6)), (Values{1, 8, 2, 10, 3, 12})) << form.name;
  }
}

TEST_P(EdgeCase, KOfZeroGivesTheEpilogueOfZero) {
  const lacuna_2_4 nothing = lacuna_2_4_shape(type, 2, 0);
  lacuna_sparse wrapped = nullptr;
  ASSERT_TRUE(succeeds(lacuna_sparse_wrap_2_4(handle, &nothing, &wrapped)));
  const Sparse owner(wrapped);
  const lacuna_dense b = packed(type, 0, 1);
  for (const double beta : {0.0, 2.0}) {
    const auto result = [&](const auto& run) {
      const Matrix d = upload(type, 2, 1, {7, 9});
      lacuna_epilogue epilogue = lacuna_default_epilogue();
      epilogue.beta = beta;
      epilogue.c = &d.view;
      run(d.view, &epilogue);
      return download(d.view);
    };
    const Values expected{7 * beta, 9 * beta};
    EXPECT_EQ(result([&](auto& d, auto* epilogue) { check(lacuna_spmm(handle, wrapped, &b, &d, epilogue)); }),
              expected);
    for (const Form& form : forms()) {
      EXPECT_EQ(result([&](auto& d, auto* epilogue) { multiply(form, packed(type, 2, 0), b, d, epilogue); }), expected)
          << form.name;
    }
  }
}

TEST_P(EdgeCase, AnEmptyResultDoesNothing) {
  for (const Case& empty :
       {Case{.m = 0, .n = 4, .k = 8}, Case{.m = 4, .n = 0, .k = 8}, Case{.m = 4, .n = 4, .k = 8, .batch = 0}}) {
    const DeviceOperands operands(device, HostOperands(device, empty));
    EXPECT_TRUE(succeeds(operands.multiply())) << describe(empty);
    EXPECT_TRUE(operands.d.untouched());
    EXPECT_STREQ(device.last_kernel().name, "none");
  }
}

TEST_P(EdgeCase, MoreBatchItemsThanAGridHasLayers) {
  const int64_t limit = unless_small(65536, 64);
  const Matrix a = upload(type, 1, 1, {2});
  for (const int64_t batch : {limit - 1, limit, limit + 1}) {
    Values items(batch);
    Values doubled(batch);
    for (int64_t i = 0; i < batch; ++i) {
      items[i] = static_cast<double>(i % 2039);  // f16 holds these, and no power of two is their period
      doubled[i] = 2 * items[i];
    }
    const lacuna_dense layout = lacuna_batched(packed(type, 1, 1), batch, 1);
    const Matrix b = upload(layout, items);
    for (const Form& form : unless_small(forms(), {as_2_4})) {
      EXPECT_TRUE(same_values(product(form, a.view, b.view, layout), doubled)) << form.name;
      EXPECT_TRUE(same_values(product(form, b.view, a.view, layout), doubled)) << form.name;
    }
  }
}

TEST_P(EdgeCase, NThatIsNoPowerOfTwo) {
  for (const int64_t n : {3, 33, 143}) {
    Values counting;
    Values tripled;
    for (int64_t i = 0; i < 2 * n; ++i) {
      counting.push_back(static_cast<double>(i % n + 1));
      tripled.push_back(3 * counting.back());
    }
    EXPECT_EQ(product(upload(type, 2, 2, {1, 2, 0, 3}).view, upload(type, 2, n, counting).view, packed(type, 2, n)),
              tripled);
  }
}

LACUNA_TEST_ON_EACH_DEVICE(EdgeCase);

}  // namespace
}  // namespace lacuna::clients
