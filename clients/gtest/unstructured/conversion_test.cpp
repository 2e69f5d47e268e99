// Conversions, imports, transposes and pruning.
#include <algorithm>
#include <array>
#include <new>

#include "common/strip_prune.hpp"
#include "model.hpp"

namespace lacuna::clients {
namespace {

constexpr std::array formats{LACUNA_FORMAT_2_4, LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL};

class Conversion : public UnstructuredTest {
 protected:
  Sparse from_dense(const Matrix& dense, const lacuna_conversion& conversion) {
    return created_by(
        [&](lacuna_sparse* to) { return lacuna_sparse_convert_dense(handle, &dense.view, &conversion, to); });
  }

  Sparse transpose(const Sparse& sparse, int32_t conjugate = 0, int64_t* permutation = nullptr) {
    return created_by(
        [&](lacuna_sparse* to) { return lacuna_sparse_transpose(handle, sparse.get(), conjugate, permutation, to); });
  }

  Values expanded(const Sparse& sparse) {
    const lacuna_sparse_info info = sparse.info();
    const Output dense(
        device, lacuna_batched(packed(info.type, info.rows, info.cols), info.batch_count, info.rows * info.cols));
    check(lacuna_sparse_to_dense(handle, sparse.get(), &dense.view()));
    return download(dense);
  }

  Values pruned(const Matrix& dense, double sparsity, int64_t block_size = 0, int32_t by_row = 0) {
    lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
    conversion.sparsity = sparsity;
    conversion.block_size = block_size;
    conversion.sparsity_by_row = by_row;
    return expanded(from_dense(dense, conversion));
  }

  void expect_csr(const Sparse& sparse, const Integers& offsets, const Integers& indices, const Numbers& values) {
    const lacuna_csr arrays = sparse.arrays_csr();
    EXPECT_EQ(integers_at(arrays.offsets, arrays.offset_type, arrays.batch_count * arrays.rows + 1), offsets);
    EXPECT_EQ(integers_at(arrays.indices, arrays.index_type, arrays.entries), indices);
    EXPECT_EQ(numbers_at(arrays.values, arrays.type, arrays.entries), values);
  }

  int64_t* room_for(int64_t count) { return static_cast<int64_t*>(array_of(LACUNA_INDEX_I64, Integers(count, -7))); }
};

TEST_P(Conversion, AmongAllFormatsInEveryType) {
  for (const lacuna_type type : sparse_types) {
    const Model model = model_2_4({type, 19, 27, 2});
    for (const lacuna_format first : formats) {
      const Order order = first == LACUNA_FORMAT_CSR ? Order::col_major : Order::row_major;
      const Sparse sparse = from_dense(dense_of(model, order), lacuna_default_conversion(first));
      for (const lacuna_format second : formats) {
        SCOPED_TRACE(testing::Message() << lacuna_type_name(type) << " from format " << first << " to " << second);
        const Sparse converted = convert(sparse, lacuna_default_conversion(second));
        EXPECT_EQ(converted.info().format, second);
        EXPECT_TRUE(holds(converted, model));
        EXPECT_TRUE(multiplies(converted, model));
      }
    }
  }
}

TEST_P(Conversion, ALargeMatrixOnManyThreads) {
  const Model model = random_model({LACUNA_F32, 1100, 30, 2}, 0.1);
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL);
  conversion.block_size = 3;
  const Sparse blocks = convert(wrap(csr_of(model)), conversion);
  EXPECT_TRUE(holds(blocks, model));
  EXPECT_EQ(convert(blocks, lacuna_default_conversion(LACUNA_FORMAT_CSR)).arrays_csr().entries,
            std::ssize(model.entries));
}

TEST_P(Conversion, EmptyMatrices) {
  for (const Model& model : {Model{LACUNA_F32, 0, 5}, {LACUNA_F32, 5, 0}, {LACUNA_F32, 5, 6}, {LACUNA_F32, 5, 6, 0}}) {
    for (const lacuna_format format : formats) {
      lacuna_conversion conversion = lacuna_default_conversion(format);
      conversion.sparsity = 0.5;
      const Sparse sparse = from_dense(dense_of(model), conversion);
      EXPECT_TRUE(holds(convert(sparse, lacuna_default_conversion(LACUNA_FORMAT_CSR)), model));
      EXPECT_TRUE(holds(transpose(sparse), model.transposed()));
      EXPECT_TRUE(succeeds(lacuna_sparse_optimize(handle, sparse.get(), nullptr)));
    }
  }
}

TEST_P(Conversion, SortsAddsRepeatsAndDropsZeros) {
  const Sparse messy = wrap(csr_of(
      {LACUNA_F32, 2, 5, 1, {{0, 0, 4, 1}, {0, 0, 1, 2}, {0, 0, 4, 3}, {0, 1, 2, -0.0}, {0, 1, 0, 5}, {0, 1, 0, -5}}}));
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  expect_csr(convert(messy, conversion), {0, 2, 2}, {1, 4}, {2, 4});
  conversion.keep_zeros = 1;
  expect_csr(convert(messy, conversion), {0, 2, 4}, {1, 4, 0, 2}, {2, 4, 0, 0});
}

TEST_P(Conversion, RefusesRepeatsWhoseSumTheTypeCannotHold) {
  for (const auto& [type, value] : {std::pair{LACUNA_I8, 100.0},
                                    {LACUNA_I8, -65},
                                    {LACUNA_F8_E4M3, 256},
                                    {LACUNA_F8_E5M2_FNUZ, -32768},
                                    {LACUNA_F16, 32768},
                                    {LACUNA_BF16, 0x1p127},
                                    {LACUNA_F32, 0x1p127},
                                    {LACUNA_F64, 0x1p1023},
                                    {LACUNA_COMPLEX_F32, 0x1p127}}) {
    SCOPED_TRACE(lacuna_type_name(type));
    const Sparse sparse = wrap(csr_of({type, 40, 5, 2, {{0, 0, 0, 1}, {1, 33, 4, value}, {1, 33, 4, value}}}));
    for (const lacuna_format format : {LACUNA_FORMAT_2_4, LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL}) {
      const lacuna_conversion conversion = lacuna_default_conversion(format);
      lacuna_sparse converted = nullptr;
      EXPECT_TRUE(refused(lacuna_sparse_convert(handle, sparse.get(), &conversion, &converted), LACUNA_INVALID_VALUE,
                          {"batch item 1, row 33, column 4", lacuna_type_name(type)}));
    }
    const Output dense(device, lacuna_batched(packed(type, 40, 5), 2, 200));
    EXPECT_TRUE(refused(lacuna_sparse_to_dense(handle, sparse.get(), &dense.view()), LACUNA_INVALID_VALUE, {"row 33"}));
    EXPECT_TRUE(dense.untouched());
  }
}

TEST_P(Conversion, RefusesRepeatedBlocksWhoseSumTheTypeCannotHold) {
  lacuna_bsr arrays = lacuna_bsr_shape(LACUNA_I8, 1, 1, 1, 2);
  arrays.offsets = array_of(LACUNA_INDEX_I32, {0, 2});
  arrays.indices = array_of(LACUNA_INDEX_I32, {0, 0});
  arrays.values = array_of(LACUNA_I8, {100, 100});
  for (const lacuna_format format : {LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL}) {
    lacuna_sparse imported = nullptr;
    EXPECT_TRUE(refused(lacuna_sparse_from_bsr(handle, &arrays, format, &imported), LACUNA_INVALID_VALUE,
                        {"row 0, column 0", "i8"}));
  }
}

TEST_P(Conversion, KeepsSumsOfRepeatsThatReachTheEndOfTheRange) {
  const auto expect_sum = [&](lacuna_type type, const Values& repeats, double sum) {
    Model model{type, 1, 1};
    for (const double value : repeats) model.entries.push_back({0, 0, 0, value});
    expect_csr(convert(wrap(csr_of(model)), lacuna_default_conversion(LACUNA_FORMAT_CSR)), {0, 1}, {0}, {sum});
  };
  expect_sum(LACUNA_I8, {100, 100, -73}, 127);
  expect_sum(LACUNA_I8, {-64, -64}, -128);
  expect_sum(LACUNA_F8_E4M3, {448, 8}, 448);
  expect_sum(LACUNA_F16, {65504, 8}, 65504);
  expect_sum(LACUNA_F16, {infinity, 1}, infinity);
}

TEST_P(Conversion, GivesTheIndexFormThatIsAskedFor) {
  const Matrix dense = upload(LACUNA_F16, 2, 3, {0, 1, 2, 3, 0, 0});
  for (const auto& [offset_type, index_type, base] : every_index_form()) {
    lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
    conversion.offset_type = offset_type;
    conversion.index_type = index_type;
    conversion.base = base;
    const Sparse csr = from_dense(dense, conversion);
    EXPECT_EQ(csr.arrays_csr().offset_type, offset_type);
    EXPECT_EQ(csr.arrays_csr().index_type, index_type);
    expect_csr(csr, {base, 2 + base, 3 + base}, {1 + base, 2 + base, base}, {1, 2, 3});

    conversion.format = LACUNA_FORMAT_BLOCKED_ELL;
    conversion.block_size = 1;
    const Sparse ell = from_dense(dense, conversion);
    EXPECT_EQ(integers_at(ell.arrays_blocked_ell().indices, index_type, 4), (Integers{1 + base, 2 + base, base, -1}));
  }
}

TEST_P(Conversion, BlockedEllHasTheDocumentedLayout) {
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL);
  conversion.block_size = 2;
  const Sparse ell = from_dense(upload(LACUNA_F32, 3, 5, {1, 2, 0, 0, 5, 3, 4, 0, 0, 6, 0, 0, 7, 8, 0}), conversion);
  const lacuna_blocked_ell arrays = ell.arrays_blocked_ell();
  ASSERT_EQ(arrays.width, 2);
  EXPECT_EQ(integers_at(arrays.indices, arrays.index_type, 4), (Integers{0, 2, 1, -1}));
  EXPECT_EQ(numbers_at(arrays.values, LACUNA_F32, 12), (Numbers{1, 2, 5, 0, 3, 4, 6, 0, 7, 8, 0, 0}));
}

TEST_P(Conversion, To2_4GivesTheBytesThatCompressingDoes) {
  Model model = model_2_4({LACUNA_F16, 8, 22});
  model.entries.resize(model.entries.size() / 2);
  std::array<std::vector<uint8_t>, 2> bytes;
  const std::array made{compress(dense_of(model).view),
                        convert(wrap(csr_of(model)), lacuna_default_conversion(LACUNA_FORMAT_2_4))};
  for (int64_t row = 0; row < model.rows; ++row) {
    for (const int i : {0, 1}) {
      lacuna_2_4 arrays = lacuna_empty_2_4();
      check(lacuna_sparse_get_2_4(made[i].get(), &arrays));
      bytes[i] = download_bytes(arrays.positions + row * arrays.positions_row_stride, 3);
    }
    EXPECT_EQ(bytes[1], bytes[0]) << "row " << row;
  }
}

TEST_P(Conversion, PrunesTo2_4AsADenseMatrixIs) {
  const Model model = random_model({LACUNA_BF16, 21, 30}, 0.7);
  const Matrix dense = dense_of(model);
  const Matrix by_strips = copy_to_host(device, dense.view);
  strip_prune(by_strips.view);
  for (const lacuna_format format : formats) {
    lacuna_conversion conversion = lacuna_default_conversion(format);
    conversion.prune = LACUNA_PRUNE_STRIP;
    EXPECT_TRUE(same_values(expanded(convert(wrap(csr_of(model)), conversion)), values_of(by_strips.view)));
    conversion.prune = LACUNA_PRUNE_TILE;
    EXPECT_TRUE(same_values(expanded(convert(wrap(csr_of(model)), conversion)),
                            expanded(compress(dense.view, LACUNA_PRUNE_TILE))));
  }
}

TEST_P(Conversion, PrunesElementsByMagnitude) {
  const Matrix dense = upload(LACUNA_F32, 2, 5, {1, -9, 8, -7, 6, 2, 0, -2, nan, 2});
  EXPECT_TRUE(same_values(pruned(dense, 0.1), download(dense.view)));
  EXPECT_TRUE(same_values(pruned(dense, 0.4), {0, -9, 8, -7, 6, 2, 0, 0, nan, 0}));
  EXPECT_TRUE(same_values(pruned(dense, 0.7), {0, -9, 8, 0, 0, 0, 0, 0, nan, 0}));
  EXPECT_TRUE(same_values(pruned(dense, 0.71), {0, -9, 0, 0, 0, 0, 0, 0, nan, 0}));
  EXPECT_TRUE(same_values(pruned(dense, 1), Values(10, 0)));
  EXPECT_TRUE(same_values(pruned(dense, 0.6, 0, 1), {0, -9, 8, 0, 0, 2, 0, 0, nan, 0}));
}

TEST_P(Conversion, PrunesBlocksAndEachItemOnItsOwn) {
  const Matrix dense = upload(LACUNA_F32, 3, 4, {2, -2, 7, 0, 2, 2, 0, 0, 1, 1, 0, 3});
  EXPECT_EQ(pruned(dense, 0.75, 2), (Values{2, -2, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(pruned(dense, 0.5, 2, 1), (Values{2, -2, 0, 0, 2, 2, 0, 0, 0, 0, 0, 3}));
  const Matrix items = upload(lacuna_batched(packed(LACUNA_I8, 1, 2), 2, 2), {127, -128, 2, 1});
  EXPECT_EQ(pruned(items, 0.5), (Values{0, -128, 2, 0}));
}

TEST_P(Conversion, ImportsCooWithItsPermutation) {
  lacuna_coo arrays = lacuna_coo_shape(LACUNA_F64, 3, 4, 4);
  arrays.index_type = LACUNA_INDEX_I64;
  arrays.base = 1;
  arrays.batch_count = 2;
  arrays.row_indices = array_of(LACUNA_INDEX_I64, {3, 1, 3, 3});
  arrays.col_indices = array_of(LACUNA_INDEX_I64, {4, 2, 1, 4});
  arrays.values = array_of(LACUNA_F64, {1, 2, 0, 4, 5, 6, 7, 8});
  arrays.values_batch_stride = 4;
  int64_t* permutation = room_for(8);
  const Sparse csr =
      created_by([&](lacuna_sparse* to) { return lacuna_sparse_from_coo(handle, &arrays, permutation, to); });
  expect_csr(csr, {0, 1, 1, 4, 5, 5, 8}, {1, 3, 0, 3, 1, 3, 0, 3}, {2, 1, 0, 4, 6, 5, 7, 8});
  EXPECT_EQ(integers_at(permutation, LACUNA_INDEX_I64, 8), (Integers{1, 0, 2, 3, 5, 4, 6, 7}));
}

TEST_P(Conversion, ImportsCsc) {
  const Model model = random_model({LACUNA_F16, 12, 17, 2}, 0.3);
  for (const IndexForm& form : every_index_form()) {
    const lacuna_csr columns = csr_of(model.transposed(), form);
    lacuna_csc arrays = lacuna_csc_shape(model.type, model.rows, model.cols, columns.entries);
    arrays.offset_type = form.offset_type;
    arrays.index_type = form.index_type;
    arrays.base = form.base;
    arrays.batch_count = model.batch;
    arrays.offsets = columns.offsets;
    arrays.offsets_batch_stride = model.cols;
    arrays.indices = columns.indices;
    arrays.values = columns.values;
    EXPECT_TRUE(holds(
        created_by([&](lacuna_sparse* to) { return lacuna_sparse_from_csc(handle, &arrays, nullptr, to); }), model));
  }
}

TEST_P(Conversion, ImportsBsr) {
  lacuna_bsr arrays = lacuna_bsr_shape(LACUNA_F32, 3, 3, 2, 2);
  arrays.base = 1;
  arrays.offsets = array_of(LACUNA_INDEX_I32, {1, 2, 3});
  arrays.indices = array_of(LACUNA_INDEX_I32, {2, 1});
  arrays.values = array_of(LACUNA_F32, {1, 2, 3, 4, 5, 6, 7, 8});
  const auto imported = [&](lacuna_format format) {
    return expanded(created_by([&](lacuna_sparse* to) { return lacuna_sparse_from_bsr(handle, &arrays, format, to); }));
  };
  for (const lacuna_format format : {LACUNA_FORMAT_CSR, LACUNA_FORMAT_BLOCKED_ELL}) {
    arrays.block_order = LACUNA_BLOCK_ROW_MAJOR;
    EXPECT_EQ(imported(format), (Values{0, 0, 1, 0, 0, 3, 5, 6, 0}));
    arrays.block_order = LACUNA_BLOCK_COL_MAJOR;
    EXPECT_EQ(imported(format), (Values{0, 0, 1, 0, 0, 2, 5, 7, 0}));
  }
  arrays.block_width = 1;
  EXPECT_EQ(imported(LACUNA_FORMAT_CSR), (Values{0, 1, 0, 0, 2, 0, 3, 0, 0}));
}

TEST_P(Conversion, ImportsSlotMajorBlockedEll) {
  lacuna_blocked_ell arrays = lacuna_blocked_ell_shape(LACUNA_F32, 4, 4, 2, 2);
  arrays.indices = array_of(LACUNA_INDEX_I32, {1, 1, 0, -1});
  arrays.values = array_of(LACUNA_F32, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, nan, nan, nan, nan});
  const auto imported = [&](lacuna_block_order order) {
    return expanded(
        created_by([&](lacuna_sparse* to) { return lacuna_sparse_from_slot_major_ell(handle, &arrays, order, to); }));
  };
  EXPECT_EQ(imported(LACUNA_BLOCK_ROW_MAJOR), (Values{9, 10, 1, 2, 11, 12, 3, 4, 0, 0, 5, 6, 0, 0, 7, 8}));
  EXPECT_EQ(imported(LACUNA_BLOCK_COL_MAJOR), (Values{9, 11, 1, 3, 10, 12, 2, 4, 0, 0, 5, 7, 0, 0, 6, 8}));
}

TEST_P(Conversion, TransposesEveryFormat) {
  for (const lacuna_type type : {LACUNA_F16, LACUNA_COMPLEX_F32, LACUNA_COMPLEX_F64}) {
    const Model model = model_2_4({type, 18, 35, 2});
    Model adjoint = model.transposed();
    for (ModelEntry& entry : adjoint.entries) entry.value = std::conj(entry.value);
    for (const Sparse& sparse : {wrap(csr_of(model)), wrap(blocked_ell_of(model, 5)), compress(dense_of(model).view)}) {
      EXPECT_EQ(transpose(sparse).info().format, sparse.info().format);
      EXPECT_TRUE(holds(transpose(sparse), model.transposed()));
      EXPECT_TRUE(holds(transpose(sparse, 1), adjoint));
    }
  }
}

TEST_P(Conversion, ThePermutationCarriesNewValuesToTheTranspose) {
  Model model = random_model({LACUNA_COMPLEX_F32, 15, 11, 2}, 0.4);
  model.entries.push_back(model.entries[0]);
  int64_t* permutation = room_for(std::ssize(model.entries));
  const Sparse transposed = transpose(wrap(csr_of(model, {.base = 1})), 1, permutation);
  lacuna_optimization dense_route = lacuna_default_optimization();
  dense_route.route = LACUNA_ROUTE_DENSE;
  ASSERT_TRUE(succeeds(lacuna_sparse_optimize(handle, transposed.get(), &dense_route)));

  for (size_t i = 0; i < model.entries.size(); ++i) model.entries[i].value = {static_cast<double>(i), 1};
  ASSERT_TRUE(succeeds(lacuna_sparse_update_permuted(handle, transposed.get(), csr_of(model).values, permutation, 1)));
  for (ModelEntry& entry : model.entries) entry.value = std::conj(entry.value);
  EXPECT_TRUE(holds(transposed, model.transposed()));
  EXPECT_TRUE(multiplies(transposed, model.transposed()));
}

TEST_P(Conversion, MemoryFollowsWhatIsStored) {
  constexpr int64_t far = int64_t{1} << 40;  // a dense row would not fit any memory
  const Sparse wide = wrap(csr_of({LACUNA_F32, 3, far, 1, {{0, 0, far - 1, 1}, {0, 0, 5, -4}, {0, 2, far / 2, 3}}},
                                  {.index_type = LACUNA_INDEX_I64}));
  lacuna_conversion conversion = lacuna_default_conversion(LACUNA_FORMAT_BLOCKED_ELL);
  conversion.prune = LACUNA_PRUNE_TILE;
  conversion.sparsity = 0.5;
  const Sparse blocks = convert(wide, conversion);
  EXPECT_TRUE(succeeds(lacuna_sparse_optimize(handle, blocks.get(), nullptr)));
  EXPECT_LT(blocks.info().owned_bytes, 4096);
  conversion = lacuna_default_conversion(LACUNA_FORMAT_CSR);
  expect_csr(convert(blocks, conversion), {0, 2, 2, 3}, {5, far - 1, far / 2}, {-4, 1, 3});

  lacuna_sparse narrow = nullptr;
  conversion.index_type = LACUNA_INDEX_I32;
  EXPECT_TRUE(refused(lacuna_sparse_convert(handle, wide.get(), &conversion, &narrow), LACUNA_INVALID_SIZE,
                      {"index_type", "1099511627775"}));
}

TEST_P(Conversion, EachAllocationMayFail) {
  static int64_t allowed = 0;
  static int64_t live = 0;
  lacuna_options options = lacuna_default_options();
  options.allocator_context = handle;
  options.allocate = [](void* source, size_t bytes) -> void* {
    void* memory = nullptr;
    if (allowed-- > 0 && lacuna_allocate(static_cast<lacuna_handle>(source), bytes, &memory) == LACUNA_SUCCESS) ++live;
    return memory;
  };
  options.release = [](void* source, void* memory) {
    --live;
    EXPECT_EQ(lacuna_free(static_cast<lacuna_handle>(source), memory), LACUNA_SUCCESS);
  };
  allowed = 100;
  const Device scarce(GetParam(), Memory::exact, options);
  const int64_t of_the_handle = live;
  const Model model = random_model({LACUNA_F32, 9, 10}, 0.5);
  const Sparse input = wrap(blocked_ell_of(model, 3));
  lacuna_sparse made = nullptr;
  for (int64_t limit = 0; made == nullptr && limit < 100; ++limit) {
    EXPECT_EQ(live, of_the_handle);
    allowed = limit;
    const lacuna_status status = lacuna_sparse_transpose(scarce.handle(), input.get(), 0, nullptr, &made);
    EXPECT_EQ(status, made == nullptr ? LACUNA_OUT_OF_MEMORY : LACUNA_SUCCESS);
  }
  EXPECT_TRUE(holds(Sparse(made), model.transposed()));
  EXPECT_EQ(live, of_the_handle);
}

LACUNA_TEST_ON_EACH_DEVICE(Conversion);

}  // namespace
}  // namespace lacuna::clients
