// CSR and blocked-ELL products against the dense reference.
#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "common/random.hpp"
#include "model.hpp"

namespace lacuna::clients {
namespace {

class UnstructuredProduct : public UnstructuredTest {
 protected:
  // CSR for a block size of 0, and else blocked-ELL.
  Sparse stored(const Model& model, int64_t block_size, const IndexForm& form = {}) {
    return block_size == 0 ? wrap(csr_of(model, form)) : wrap(blocked_ell_of(model, block_size, form));
  }

  // Of f32 matrices, where b has n columns.
  Values product(const Sparse& a, const Values& b, int64_t n, const lacuna_epilogue* epilogue = nullptr) {
    const lacuna_sparse_info info = a.info();
    const Matrix right = upload(LACUNA_F32, info.cols, n, b);
    const Output d(device, packed(LACUNA_F32, info.rows, n));
    check(lacuna_spmm(handle, a.get(), &right.view, &d.view(), epilogue));
    return download(d);
  }

  void force_splits(const Sparse& a, const Model& model, int64_t splits) {
    check(lacuna_force_kernel(handle, nullptr));
    EXPECT_TRUE(multiplies(a, model, 1));
    lacuna_kernel kernel = device.last_kernel();
    kernel.splits = splits;
    check(lacuna_force_kernel(handle, &kernel));
  }
};

// Rows 1 and 6 hold nearly all entries, and most hold none.
Model skewed_model(int64_t cols, int64_t long_row) {
  Model model{LACUNA_F32, 9, cols};
  for (int64_t i = 0; i < long_row; ++i) {
    const uint64_t bits = random_bits(5, i);
    model.entries.push_back({0, i % 3 == 0 ? 1 : 6, static_cast<int64_t>(bits % cols), bits >> 63 != 0 ? 1 : -1});
  }
  for (const int64_t row : {0, 2, 8}) model.entries.push_back({0, row, row, 2});
  return model;
}

TEST_P(UnstructuredProduct, EveryTypeInEveryOrder) {
  for (const lacuna_type type : sparse_types) {
    const Model model = random_model({type, 37, 45}, 0.3);
    for (const int64_t block_size : {0, 8}) {
      const Sparse a = stored(model, block_size);
      for (const lacuna_type d_type : output_types(type, Format::dense)) {
        for (const int layout : {0, 1, 2, 3}) {
          const Order order = layout < 2 ? Order::row_major : Order::col_major;
          EXPECT_TRUE(multiplies(a, model, {.n = 19, .trans_b = layout % 2 == 1, .order = order, .d_type = d_type}));
        }
      }
    }
  }
}

TEST_P(UnstructuredProduct, EveryIndexForm) {
  const Model model = random_model({LACUNA_F32, 23, 31}, 0.2);
  for (const IndexForm& form : every_index_form()) {
    for (const int64_t n : {1, 20}) {
      EXPECT_TRUE(multiplies(stored(model, 0, form), model, n));
      EXPECT_TRUE(multiplies(stored(model, 4, form), model, n));
    }
  }
}

TEST_P(UnstructuredProduct, EveryKernelAtEveryKindOfWidth) {
  for (const lacuna_type type : {LACUNA_F32, LACUNA_F64}) {
    const Model model = random_model({type, 11, 90}, 0.4);
    for (const int64_t block_size : {0, 16}) {
      const Sparse a = stored(model, block_size);
      ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, nullptr)));
      ASSERT_TRUE(multiplies(a, model));
      for (const lacuna_kernel& kernel : device.last_candidates()) {
        ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, &kernel)));
        for (const int64_t n : {1, 2, 3, 4, 7, 8, 15, 16, 17, 33, 64, 112, 143, 257, 530}) {
          EXPECT_TRUE(multiplies(a, model, {.n = n, .ldb = n + 1, .ldd = n + 3, .d_type = type, .misalignment = 1}));
        }
      }
    }
  }
}

TEST_P(UnstructuredProduct, EveryBlockSizeWithRaggedEdgesAndEmptySlots) {
  for (const int64_t size : {1, 2, 3, 5, 16, 32, 64, 128, 260}) {
    const Model model = random_model({LACUNA_F16, size + 3, 2 * size + 1}, 0.7, size);
    EXPECT_TRUE(multiplies(stored(model, size), model, 9)) << "blocks of " << size;
  }
}

// With a K and an N of whole pieces, AMD's tiles walk the slots in a loop of their own.
TEST_P(UnstructuredProduct, EveryTileWalksManySlots) {
  if (device.is_host()) GTEST_SKIP() << "only a GPU's kernels have tiles";
  struct Blocks {
    lacuna_type type;
    int64_t size;
    int64_t cols;
    IndexForm form;
  };
  const IndexForm wide{.index_type = LACUNA_INDEX_I64, .base = 1};
  for (const auto& [type, size, cols, form] :
       {Blocks{LACUNA_F16, 48, 304, wide}, Blocks{LACUNA_F16, 64, 320, {}}, Blocks{LACUNA_I8, 64, 576, wide}}) {
    const Model model = random_model({type, size + 5, cols}, 0.8, size);
    const Sparse a = stored(model, size, form);
    for (const bool trans_b : {false, true}) {
      const Case product{.n = 48, .trans_b = trans_b, .d_type = LACUNA_F32};
      ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, nullptr)));
      ASSERT_TRUE(multiplies(a, model, product));
      for (const lacuna_kernel& kernel : device.last_candidates()) {
        if (!std::string_view(kernel.name).starts_with("ell_") || kernel.splits > 2) continue;
        ASSERT_TRUE(succeeds(lacuna_force_kernel(handle, &kernel)));
        EXPECT_TRUE(multiplies(a, model, product)) << kernel.name << " with " << kernel.splits << " splits";
      }
    }
  }
}

TEST_P(UnstructuredProduct, EveryWayOfReachingB) {
  // Rows of B that are used often are packed, those used seldom are fetched, and a tall B fits no panel.
  const Model often = random_model({LACUNA_F32, 300, 40}, 0.5);
  const Model seldom = random_model({LACUNA_F32, 20, 900}, 0.005);
  const Model tall = skewed_model(unless_small(110'000, 1000), 30'000);
  for (const bool trans_b : {false, true}) {
    for (const int64_t block_size : {0, 2}) {
      for (const Model* model : {&often, &seldom}) {
        EXPECT_TRUE(
            multiplies(stored(*model, block_size), *model, {.n = 150, .trans_b = trans_b, .d_type = LACUNA_F32}));
      }
    }
    EXPECT_TRUE(multiplies(stored(tall, 0), tall, {.n = 9, .trans_b = trans_b, .d_type = LACUNA_F32}));
  }
}

TEST_P(UnstructuredProduct, TheWholeEpilogue) {
  const Model model = random_model({LACUNA_F16, 300, 29}, 0.15);
  for (const int64_t block_size : {0, 4}) {
    const Sparse a = stored(model, block_size);
    for (int activation = LACUNA_ACTIVATION_NONE; activation <= LACUNA_ACTIVATION_TANH; ++activation) {
      EXPECT_TRUE(multiplies(a, model,
                             {.n = 21,
                              .order = activation % 3 == 0 ? Order::col_major : Order::row_major,
                              .d_type = LACUNA_F32,
                              .alpha = 0.5,
                              .beta = -2,
                              .c_type = LACUNA_BF16,
                              .bias = activation % 2 == 0 ? Bias::per_row : Bias::per_col,
                              .row_scale = true,
                              .col_scale = true,
                              .scale_d = true,
                              .activation = static_cast<lacuna_activation>(activation),
                              .p = 0.25,
                              .q = 6}));
    }
  }
}

TEST_P(UnstructuredProduct, EachPartOfTheEpilogueAlone) {
  const Model model = random_model({LACUNA_F32, 9, 12}, 0.4);
  const Sparse a = stored(model, 0);
  for (Case product : std::vector<Case>{{.alpha = 2},
                                        {.alpha = 0},
                                        {.beta = 1},
                                        {.bias = Bias::per_row},
                                        {.row_scale = true},
                                        {.col_scale = true},
                                        {.scale_d = true},
                                        {.activation = LACUNA_ACTIVATION_RELU}}) {
    product.n = 6;
    product.d_type = LACUNA_F32;
    EXPECT_TRUE(multiplies(a, model, product));
  }
}

TEST_P(UnstructuredProduct, ConjugatesB) {
  const Sparse a = stored({LACUNA_COMPLEX_F32, 1, 1, 1, {{0, 0, 0, {1, 2}}}}, 0);
  lacuna_dense b = lacuna_row_major(array_of(LACUNA_COMPLEX_F32, {{3, 4}}), LACUNA_COMPLEX_F32, 1, 1, 1);
  b.conjugate = 1;
  const Output d(device, packed(LACUNA_COMPLEX_F32, 1, 1));
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b, &d.view(), nullptr)));
  EXPECT_EQ(download(d), (Values{11, 2}));
}

TEST_P(UnstructuredProduct, Batches) {
  const Model items = random_model({LACUNA_F32, 13, 18, 3}, 0.3);
  const Model shared = random_model({LACUNA_F32, 13, 18}, 0.3);
  for (const int64_t block_size : {0, 4}) {
    for (const int64_t n : {1, 7}) {
      const Case product{.n = n, .d_type = LACUNA_F32, .batch = 3};
      Case one_b = product;
      one_b.stride_b = 0;
      EXPECT_TRUE(multiplies(stored(items, block_size), items, product));
      EXPECT_TRUE(multiplies(stored(items, block_size), items, one_b));
      EXPECT_TRUE(multiplies(stored(shared, block_size), shared, product));
    }
  }
}

TEST_P(UnstructuredProduct, BatchItemsShareAPatternOrHaveTheirOwnArrays) {
  lacuna_csr arrays = csr_of({LACUNA_F32, 2, 2, 1, {{0, 0, 0, 1}, {0, 1, 1, 2}}});
  arrays.batch_count = 2;
  arrays.offsets_batch_stride = 0;
  arrays.values = array_of(LACUNA_F32, {1, 2, nan, 3, 4});
  arrays.values_batch_stride = 3;
  Model model{LACUNA_F32, 2, 2, 2, {{0, 0, 0, 1}, {0, 1, 1, 2}, {1, 0, 0, 3}, {1, 1, 1, 4}}};
  EXPECT_TRUE(multiplies(wrap(arrays), model, 1));

  arrays.offsets = array_of(LACUNA_INDEX_I32, {0, 1, 2, 0, 0, 2});
  arrays.offsets_batch_stride = 3;
  arrays.indices = array_of(LACUNA_INDEX_I32, {0, 1, 1, 0});
  arrays.indices_batch_stride = 2;
  model.entries[2] = {1, 1, 1, 3};
  model.entries[3] = {1, 1, 0, 4};
  EXPECT_TRUE(multiplies(wrap(arrays), model, 1));
  EXPECT_TRUE(holds(wrap(arrays), model));
}

TEST_P(UnstructuredProduct, MoreBatchItemsThanAGridHolds) {
  const int64_t batch = unless_small(65'537, 300);
  Values items(batch);
  std::iota(items.begin(), items.end(), 0);
  const Matrix b = upload(lacuna_batched(packed(LACUNA_F32, 1, 1), batch, 1), items);
  for (double& item : items) item *= 2;
  for (const int64_t block_size : {0, 1}) {
    const Output d(device, b.view);
    const Sparse a = stored({LACUNA_F32, 1, 1, 1, {{0, 0, 0, 2}}}, block_size);
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
    EXPECT_TRUE(same_values(download(d), items));
  }
}

TEST_P(UnstructuredProduct, OffsetsPass2To31) {
  if (!is_hosts_memory(device)) GTEST_SKIP() << "only the host has unbacked addresses";
  constexpr int64_t far = (int64_t{1} << 31) + 8;
  const Buffer owner = far_memory(device, (far + 64) * sizeof(float));
  if (!owner) GTEST_SKIP() << "this system does not grant 8 GiB of unbacked addresses";
  void* memory = owner.get();

  // Each of two far lines holds a line of B and a line of D. A's arrays are as long, and only their ends are used.
  auto* numbers = static_cast<float*>(memory);
  numbers[0] = 1;
  numbers[1] = numbers[far] = 10;
  numbers[far + 1] = 100;
  // A GPU's grid grows with the entries of the arrays, and a simulator cannot afford so many blocks.
  const int64_t first = device.is_host() ? far : 0;
  const Buffer entries = far_memory(device, (first + 4) * sizeof(float));
  if (!entries) GTEST_SKIP() << "this system does not grant 16 GiB of unbacked addresses";
  std::ranges::copy(std::array{1, 0}, reinterpret_cast<int32_t*>(entries.get()) + first);
  std::ranges::copy(std::array{2.0F, 3.0F}, reinterpret_cast<float*>(entries.get()) + first + 2);
  lacuna_csr arrays = lacuna_csr_shape(LACUNA_F32, 2, 2, first + 2);
  arrays.offset_type = LACUNA_INDEX_I64;
  arrays.offsets = array_of(LACUNA_INDEX_I64, {first, first + 1, first + 2});
  arrays.indices = entries.get();
  arrays.values = entries.get() + 2 * sizeof(float);
  const Sparse csr = wrap(arrays);
  const Sparse ell = convert(csr, lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL));
  for (lacuna_sparse a : {csr.get(), ell.get()}) {
    for (const auto order : {lacuna_row_major, lacuna_col_major}) {
      const lacuna_dense b = order(numbers, LACUNA_F32, 2, 2, far);
      const lacuna_dense d = order(numbers + 8, LACUNA_F32, 2, 2, far);
      ASSERT_TRUE(succeeds(lacuna_spmm(handle, a, &b, &d, nullptr)));
      EXPECT_EQ(values_of(d), (Values{20, 200, 3, 30}));
    }
  }
}

TEST_P(UnstructuredProduct, AVectorWithAStride) {
  const Model model = random_model({LACUNA_F32, 300, 20}, 0.3);
  for (const int64_t ldb : {1, 3}) {
    EXPECT_TRUE(multiplies(stored(model, 0), model, {.n = 1, .ldb = ldb, .ldd = 2, .d_type = LACUNA_F32}));
  }
}

TEST_P(UnstructuredProduct, ARangeOfRowsIsAView) {
  Model model = random_model({LACUNA_F32, 20, 9}, 0.5);
  lacuna_csr arrays = csr_of(model);
  arrays.offsets = static_cast<const int32_t*>(arrays.offsets) + 5;
  model.rows = arrays.rows = 10;
  std::erase_if(model.entries, [](const ModelEntry& entry) { return entry.row < 5 || entry.row >= 15; });
  for (ModelEntry& entry : model.entries) entry.row -= 5;
  EXPECT_TRUE(multiplies(wrap(arrays), model));
  EXPECT_TRUE(holds(wrap(arrays), model));
}

TEST_P(UnstructuredProduct, RepeatsAddUpWithoutRounding) {
  const Model model{LACUNA_I8, 1, 2, 1, {{0, 0, 1, 127}, {0, 0, 0, 1}, {0, 0, 1, 127}}};
  EXPECT_TRUE(multiplies(stored(model, 0), model));

  lacuna_blocked_ell twice = lacuna_blocked_ell_shape(LACUNA_F32, 1, 2, 2, 2);
  twice.indices = array_of(LACUNA_INDEX_I32, {0, 0});
  twice.values = array_of(LACUNA_F32, {1, 2, 10, 20});
  EXPECT_EQ(product(wrap(twice), {1, 100}, 1), Values{2211});
}

TEST_P(UnstructuredProduct, AbsentValuesAreOnes) {
  for (const lacuna_type type : {LACUNA_F32, LACUNA_I8, LACUNA_COMPLEX_F64}) {
    Model model = random_model({type, 14, 22}, 0.5, 4);
    for (ModelEntry& entry : model.entries) entry.value = 1;
    lacuna_csr csr = csr_of(model);
    lacuna_blocked_ell ell = blocked_ell_of(model, 4);
    csr.values = ell.values = nullptr;
    for (const Sparse& a : {wrap(csr), wrap(ell)}) {
      EXPECT_TRUE(multiplies(a, model, 1));
      EXPECT_TRUE(multiplies(a, model));
      EXPECT_TRUE(holds(a, model));
    }
  }
}

TEST_P(UnstructuredProduct, NothingStoredGivesTheEpilogueOfZero) {
  for (const int64_t k : {0, 3}) {
    const Matrix c = upload(LACUNA_F32, 2, 1, {7, 9});
    lacuna_epilogue epilogue = lacuna_default_epilogue();
    epilogue.beta = 2;
    epilogue.c = &c.view;
    for (const Sparse& a :
         {wrap(lacuna_csr_shape(LACUNA_F32, 2, k, 0)), wrap(lacuna_blocked_ell_shape(LACUNA_F32, 2, k, 16, 0))}) {
      EXPECT_EQ(product(a, Values(k, nan), 1), (Values{0, 0}));
      EXPECT_EQ(product(a, Values(k, nan), 1, &epilogue), (Values{14, 18}));
    }
  }
}

TEST_P(UnstructuredProduct, CMayBeD) {
  const Model model = skewed_model(50, 60'000);
  Values expected(9, 20);
  for (const ModelEntry& entry : model.entries) expected[entry.row] += entry.value.real();
  const Matrix b = upload(LACUNA_F32, 50, 1, Values(50, 1));
  const Matrix d = upload(LACUNA_F32, 9, 1, Values(9, 10));
  lacuna_epilogue epilogue = lacuna_default_epilogue();
  epilogue.beta = 2;
  epilogue.c = &d.view;
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, stored(model, 0).get(), &b.view, &d.view, &epilogue)));
  EXPECT_EQ(download(d.view), expected);
}

TEST_P(UnstructuredProduct, NeverMultipliesAnEntryThatIsNotStored) {
  const Model model{LACUNA_F32, 2, 3, 1, {{0, 0, 1, 2}, {0, 1, 2, 0}}};
  EXPECT_TRUE(same_values(product(stored(model, 0), {nan, 5, infinity}, 1), {10, nan}));
}

TEST_P(UnstructuredProduct, ReadsWrappedValuesLive) {
  const lacuna_csr arrays = csr_of({LACUNA_F32, 1, 1, 1, {{0, 0, 0, 2}}});
  const Sparse a = wrap(arrays);
  EXPECT_EQ(product(a, {10}, 1), Values{20});
  device.copy(arrays.values, array_of(LACUNA_F32, {3}), sizeof(float));
  EXPECT_EQ(product(a, {10}, 1), Values{30});
  EXPECT_EQ(a.info().owned_bytes, 0);
}

TEST_P(UnstructuredProduct, LongRowsAmongEmptyOnes) {
  const Model model = skewed_model(500, unless_small(1'000'000, 60'000));
  const Sparse a = stored(model, 0);
  for (const int64_t n : {1, 18}) EXPECT_TRUE(multiplies(a, model, n));
  const Model shorter = skewed_model(40, 60'000);
  EXPECT_TRUE(multiplies(stored(shorter, 0), shorter,
                         {.n = 260, .order = Order::col_major, .d_type = LACUNA_F32, .batch = 2, .beta = 1}));
}

// Rows of very different lengths take several passes, and runs of long rows make bands heavy, at both ends too.
TEST_P(UnstructuredProduct, HeavyBandsAmongLightOnesWithAnyNumberOfSplits) {
  if (device.is_host()) GTEST_SKIP() << "only a GPU's kernel has bands";
  for (const lacuna_type type : {LACUNA_F32, LACUNA_F16, LACUNA_COMPLEX_F32}) {
    Model model{type, 301, 50};
    for (int64_t row = 0; row < model.rows; ++row) {
      const bool is_long = row == 0 || (row > 120 && row < 135) || row == 300;
      const int64_t length = is_long ? 400 + (row % 5 * 300) : (row % 32 < 5 ? 1 << (2 * (row % 32)) : row % 3);
      for (int64_t i = 0; i < length; ++i) {
        const uint64_t bits = random_bits(row, i);
        model.entries.push_back({0, row, static_cast<int64_t>(bits % model.cols), bits >> 63 != 0 ? 1 : -1});
      }
    }
    const std::vector<IndexForm> forms = every_index_form();
    size_t turn = 0;
    for (const int64_t splits : {1, 2, 13, 40}) {
      const Sparse a = wrap(csr_of(model, forms[turn++ * 3 % forms.size()]));
      force_splits(a, model, splits);
      for (const int64_t n : {3, 72}) EXPECT_TRUE(multiplies(a, model, n)) << splits << " splits";
    }
  }
}

// Such rows are read in aligned runs, which begin in the row before.
TEST_P(UnstructuredProduct, VeryLongRowsTimesAThinB) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_BF16}) {
    const Model model = random_model({type, 5, 14'001}, 0.7);
    for (const int32_t base : {0, 1}) EXPECT_TRUE(multiplies(wrap(csr_of(model, {.base = base})), model, 8));
  }
}

TEST_P(UnstructuredProduct, ASplitRowGivesTheSameBitsOnEveryRun) {
  Model model = skewed_model(40, 30'000);
  if (!device.is_host()) force_splits(stored(model, 0), model, 24);  // while its sums are exact
  for (size_t i = 0; i < model.entries.size(); ++i) model.entries[i].value /= static_cast<double>(3 + i % 11);
  const Sparse a = stored(model, 0);
  const Matrix b = upload_random(packed(LACUNA_F32, model.cols, 9), Data::random, 1);
  Values first;
  for (int run = 0; run < 4; ++run) {
    const Output d(device, packed(LACUNA_F32, model.rows, 9));
    ASSERT_TRUE(succeeds(lacuna_spmm(handle, a.get(), &b.view, &d.view(), nullptr)));
    if (first.empty()) first = download(d);
    EXPECT_TRUE(same_values(download(d), first));
  }
  EXPECT_TRUE(device.is_host() || device.last_kernel().splits > 1);
}

TEST_P(UnstructuredProduct, TheNumberOfThreadsChangesNoBit) {
  if (!device.is_host()) GTEST_SKIP() << "only the host has a number of threads";
  const int64_t usual = device.info().compute_units;
  const int64_t most = usual + 3;
  Model skewed = skewed_model(700, 80'000);
  Model even = random_model({LACUNA_F32, 500, 700}, 0.1);
  for (Model* model : {&skewed, &even}) {
    for (size_t i = 0; i < model->entries.size(); ++i) model->entries[i].value /= static_cast<double>(3 + i % 11);
  }
  for (const Sparse& a : {stored(skewed, 0), stored(even, 0), stored(even, 6)}) {
    for (const int64_t n : {1, 37, 140}) {
      const Matrix b = upload_random(packed(LACUNA_F32, 700, n), Data::random, 1);
      Values first;
      for (const int64_t threads : Integers{1, usual, most}) {
        lacuna_options options = lacuna_default_options();
        options.host_threads = threads;
        const Device team(GetParam(), Memory::exact, options);
        const Output d(device, packed(LACUNA_F32, a.info().rows, n));
        ASSERT_TRUE(succeeds(lacuna_spmm(team.handle(), a.get(), &b.view, &d.view(), nullptr)));
        if (first.empty()) first = download(d);
        EXPECT_TRUE(same_values(download(d), first)) << threads << " threads, N = " << n;
      }
    }
  }
}

LACUNA_TEST_ON_EACH_DEVICE(UnstructuredProduct);

}  // namespace
}  // namespace lacuna::clients
