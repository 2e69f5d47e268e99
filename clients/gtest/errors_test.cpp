// A refused call has the right status, names its cause, and has written nothing.
#include <limits>
#include <thread>

#include "harness.hpp"

namespace lacuna::clients {
namespace {

// A valid product of 6 x 12 by 12 x 16, for each test to spoil in one way.
class Errors : public DeviceTest {
 protected:
  // Runs the call as it stands, and makes it valid again.
  testing::AssertionResult product_is_refused(lacuna_status expected, std::initializer_list<std::string_view> causes) {
    const testing::AssertionResult result =
        refused(lacuna_spmm(handle, operands.a.get(), &b, &d, &epilogue), expected, causes);
    b = operands.b.view;
    d = operands.d.view();
    epilogue = lacuna_default_epilogue();
    return result;
  }

  lacuna_status from_dense(const lacuna_dense& dense, lacuna_format format = LACUNA_FORMAT_2_4,
                           lacuna_prune prune = LACUNA_PRUNE_STRIP) {
    return lacuna_sparse_from_dense(handle, &dense, format, prune, &created);
  }

  void TearDown() override {
    EXPECT_EQ(created, nullptr);
    EXPECT_TRUE(operands.d.untouched());
    ASSERT_TRUE(succeeds(operands.multiply()));
    EXPECT_TRUE(passes(expected_result(device, host).check(operands.d)));
  }

  const HostOperands host{device, {.m = 6, .n = 16, .k = 12}};
  const DeviceOperands operands{device, host};
  lacuna_dense b = operands.b.view;
  lacuna_dense d = operands.d.view();
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  lacuna_sparse created = nullptr;
};

TEST_P(Errors, NullArguments) {
  lacuna_sparse a = operands.a.get();
  const auto is_null = [](lacuna_status status, std::string_view name) {
    return refused(status, LACUNA_INVALID_POINTER, {std::string(name) + " is NULL"});
  };
  EXPECT_TRUE(is_null(lacuna_spmm(nullptr, a, &b, &d, nullptr), "handle"));
  EXPECT_TRUE(is_null(lacuna_spmm(handle, nullptr, &b, &d, nullptr), "A"));
  EXPECT_TRUE(is_null(lacuna_spmm(handle, a, nullptr, &d, nullptr), "B"));
  EXPECT_TRUE(is_null(lacuna_spmm(handle, a, &b, nullptr, nullptr), "D"));
  EXPECT_TRUE(is_null(lacuna_gemm(handle, nullptr, &b, &d, nullptr), "A"));
  EXPECT_TRUE(is_null(lacuna_create(nullptr, GetParam()), "handle"));
  EXPECT_TRUE(is_null(lacuna_gpu_count(nullptr), "count"));
  EXPECT_TRUE(is_null(lacuna_get_device_info(handle, nullptr), "info"));
  EXPECT_TRUE(is_null(lacuna_get_stream(handle, nullptr), "stream"));
  EXPECT_TRUE(is_null(lacuna_synchronize(nullptr), "handle"));
  EXPECT_TRUE(is_null(lacuna_set_workspace(handle, nullptr, 64), "memory"));
  EXPECT_TRUE(is_null(lacuna_allocate(handle, 64, nullptr), "memory"));
  EXPECT_TRUE(is_null(lacuna_copy(handle, d.data, nullptr, 2), "from"));
  EXPECT_TRUE(
      is_null(lacuna_sparse_from_dense(handle, nullptr, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, &created), "dense"));
  EXPECT_TRUE(is_null(lacuna_sparse_from_dense(handle, &b, LACUNA_FORMAT_2_4, LACUNA_PRUNE_STRIP, nullptr), "sparse"));
  EXPECT_TRUE(is_null(lacuna_sparse_to_dense(handle, a, nullptr), "dense"));
  EXPECT_TRUE(is_null(lacuna_sparse_get_info(a, nullptr), "info"));
  EXPECT_TRUE(is_null(lacuna_sparse_get_2_4(a, nullptr), "arrays"));
  EXPECT_TRUE(is_null(lacuna_sparse_wrap_2_4(handle, nullptr, &created), "arrays"));
  EXPECT_TRUE(is_null(lacuna_2_4_prune(handle, &b, LACUNA_PRUNE_STRIP, nullptr), "pruned"));
  EXPECT_TRUE(is_null(lacuna_2_4_check(handle, nullptr, nullptr), "dense"));
  EXPECT_TRUE(is_null(lacuna_2_4_compress(handle, &b, LACUNA_PRUNE_STRIP, nullptr, nullptr), "arrays"));
  EXPECT_TRUE(is_null(lacuna_2_4_expand(handle, nullptr, &d), "arrays"));
  EXPECT_TRUE(is_null(lacuna_last_kernel(handle, nullptr), "kernel"));
  EXPECT_TRUE(is_null(lacuna_list_kernels(handle, nullptr, 0, nullptr), "count"));
  EXPECT_TRUE(is_null(lacuna_save_tuning(handle, nullptr), "path"));
  EXPECT_TRUE(succeeds(lacuna_destroy(nullptr)));
  EXPECT_TRUE(succeeds(lacuna_sparse_destroy(nullptr)));
}

TEST_P(Errors, BadData) {
  b.data = nullptr;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_POINTER, {"of B", "NULL"}));
  d.data = nullptr;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_POINTER, {"of D", "NULL"}));
  d.data = static_cast<std::byte*>(d.data) + 1;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_POINTER, {"of D", "aligned"}));
  b.data = d.data;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_VALUE, {"in place"}));
  EXPECT_TRUE(refused(from_dense(packed(LACUNA_F16, 4, 4)), LACUNA_INVALID_POINTER, {"dense", "NULL"}));
}

TEST_P(Errors, BadSizes) {
  b.rows = 11;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"B has 11 rows", "12"}));
  d.rows = 5;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"D has 5 rows", "6"}));
  d.cols = 15;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"D has 15 columns", "16"}));
  b.cols = d.cols = -1;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"cols is -1"}));
  b.batch_count = 2;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"B.batch_count is 2"}));
  b.row_stride = std::numeric_limits<int64_t>::max() / 4;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"B", "too large"}));
}

TEST_P(Errors, ABadSizeCountsEvenInAnEmptyProduct) {
  b.cols = d.cols = 0;
  b.rows = 11;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"B has 11 rows"}));
  d.batch_count = 0;
  b.row_stride = 8;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"ldb is 8"}));
  b.batch_count = d.batch_count = 0;
  b.row_stride = 8;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"ldb is 8"}));
  d.batch_count = 0;
  d.row_stride = 8;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"ldd is 8"}));
}

TEST_P(Errors, BadStrides) {
  b.row_stride = 8;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"ldb is 8, but B has 16 columns"}));
  d = lacuna_col_major(d.data, d.type, 6, 16, 5);
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"ldd is 5, but D has 6 rows"}));
  b.col_stride = -1;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"B.col_stride is -1"}));
  d.row_stride = 0;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"D.row_stride is 0", "overlap"}));
  d.row_stride = 4;
  d.col_stride = 2;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"D.row_stride is 4", "overlap"}));
  d = lacuna_batched(d, 2, 95);
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"D.batch_stride is 95", "overlap"}));
}

TEST_P(Errors, BadTypesAndEnums) {
  b.type = static_cast<lacuna_type>(99);
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_VALUE, {"B.type is 99"}));
  b.type = LACUNA_BF16;
  EXPECT_TRUE(product_is_refused(LACUNA_NOT_SUPPORTED, {"B.type is bf16", "f16"}));
  d.type = LACUNA_I8;
  EXPECT_TRUE(product_is_refused(LACUNA_NOT_SUPPORTED, {"D.type is i8"}));
  d.type = LACUNA_COMPLEX_F32;
  d.conjugate = 1;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_VALUE, {"D.conjugate"}));
  EXPECT_TRUE(refused(from_dense(b, static_cast<lacuna_format>(9)), LACUNA_INVALID_VALUE, {"format is 9"}));
  EXPECT_TRUE(refused(from_dense(b, LACUNA_FORMAT_DENSE), LACUNA_INVALID_VALUE, {"must be sparse"}));
  EXPECT_TRUE(
      refused(from_dense(b, LACUNA_FORMAT_2_4, static_cast<lacuna_prune>(-1)), LACUNA_INVALID_VALUE, {"prune is -1"}));
  EXPECT_TRUE(refused(from_dense(lacuna_scalar(b.data, LACUNA_I32)), LACUNA_NOT_SUPPORTED, {"i32"}));
}

TEST_P(Errors, BadEpilogues) {
  const lacuna_dense five_rows = lacuna_per_row(b.data, LACUNA_F16, 5);
  const lacuna_dense no_data = lacuna_per_row(nullptr, LACUNA_F16, 6);
  epilogue.beta = 1;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_POINTER, {"epilogue.c is NULL", "beta"}));
  epilogue.bias = &five_rows;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"bias has 5 rows", "6"}));
  epilogue.bias = &no_data;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_POINTER, {"bias", "NULL"}));
  epilogue.col_scale = &five_rows;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"col_scale", "5", "16"}));
  epilogue.scale_d = &five_rows;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"scale_d", "5 rows"}));
  epilogue.activation = static_cast<lacuna_activation>(10);
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_VALUE, {"activation is 10"}));
  epilogue.reserved = 1;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_VALUE, {"reserved"}));
  const lacuna_dense d_by_columns = lacuna_col_major(d.data, d.type, 6, 16, 6);
  epilogue.beta = 1;
  epilogue.c = &d_by_columns;
  EXPECT_TRUE(product_is_refused(LACUNA_INVALID_VALUE, {"C has the data of D", "strides"}));
}

TEST_P(Errors, BadArrays) {
  lacuna_2_4 valid = lacuna_2_4_shape(LACUNA_F16, 4, 32);
  check(lacuna_2_4_place(&valid, LACUNA_PACKING_TIGHT, d.data));
  const auto wrap = [&](const lacuna_2_4& arrays) { return lacuna_sparse_wrap_2_4(handle, &arrays, &created); };
  lacuna_2_4 arrays = valid;
  arrays.values_row_stride = 15;
  EXPECT_TRUE(refused(wrap(arrays), LACUNA_INVALID_SIZE, {"values_row_stride is 15", "16"}));
  arrays = valid;
  arrays.positions_row_stride = 3;
  EXPECT_TRUE(refused(wrap(arrays), LACUNA_INVALID_SIZE, {"positions_row_stride is 3", "4"}));
  arrays = valid;
  arrays.positions = nullptr;
  EXPECT_TRUE(refused(wrap(arrays), LACUNA_INVALID_POINTER, {"positions", "NULL"}));

  arrays = valid;
  EXPECT_TRUE(refused(lacuna_2_4_slice(&arrays, 0, 4, 4, 8), LACUNA_INVALID_SIZE, {"first_col is 4", "multiple of 8"}));
  EXPECT_TRUE(refused(lacuna_2_4_slice(&arrays, 1, 2, 8, 12), LACUNA_INVALID_SIZE, {"cols is 12"}));
  EXPECT_TRUE(refused(lacuna_2_4_slice(&arrays, 3, 2, 0, 8), LACUNA_INVALID_SIZE, {"first_row is 3"}));
  EXPECT_EQ(arrays.values, valid.values);
  EXPECT_EQ(arrays.rows, valid.rows);

  EXPECT_TRUE(refused(lacuna_2_4_compress(handle, &b, LACUNA_PRUNE_STRIP, &valid, nullptr), LACUNA_INVALID_SIZE,
                      {"12 rows", "4"}));
  EXPECT_TRUE(refused(lacuna_sparse_to_dense(handle, operands.a.get(), &d), LACUNA_INVALID_SIZE, {"16 columns", "12"}));
  size_t bytes = 0;
  arrays = lacuna_2_4_shape(LACUNA_F64, int64_t{1} << 40, int64_t{1} << 40);
  EXPECT_TRUE(refused(lacuna_2_4_bytes(&arrays, LACUNA_PACKING_TIGHT, &bytes), LACUNA_INVALID_SIZE, {"too large"}));
}

TEST_P(Errors, AMatrixOfAnotherDevice) {
  const std::vector<int> gpus = served_gpus();
  if (gpus.empty()) GTEST_SKIP() << "the host is the only device";
  const Device other(device.is_host() ? gpus.front() : LACUNA_DEVICE_HOST);
  EXPECT_TRUE(
      refused(lacuna_spmm(other.handle(), operands.a.get(), &b, &d, nullptr), LACUNA_INVALID_VALUE, {"host", "GPU"}));
}

TEST_P(Errors, TheMessageBelongsToItsThreadAndOutlastsSuccesses) {
  b.rows = 11;
  ASSERT_TRUE(product_is_refused(LACUNA_INVALID_SIZE, {"11"}));
  const std::string message = lacuna_last_error();
  std::thread([] { EXPECT_TRUE(refused(lacuna_gpu_count(nullptr), LACUNA_INVALID_POINTER, {"count"})); }).join();
  ASSERT_TRUE(succeeds(lacuna_synchronize(handle)));
  EXPECT_EQ(lacuna_last_error(), message);
}

LACUNA_TEST_ON_EACH_DEVICE(Errors);

}  // namespace
}  // namespace lacuna::clients
