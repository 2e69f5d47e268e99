// What a call writes may share no byte with its other arguments, but may interleave with them.
#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "unstructured/model.hpp"

namespace lacuna::clients {
namespace {

testing::AssertionResult overlaps(lacuna_status status, std::string_view written, std::string_view other) {
  return refused(status, LACUNA_INVALID_VALUE, {"overlap", written, other});
}

// A packed view of f32, so many elements into some memory.
lacuna_dense at(const void* memory, int64_t first, int64_t rows, int64_t cols) {
  return lacuna_row_major(static_cast<const float*>(memory) + first, LACUNA_F32, rows, cols, cols);
}

std::set<const std::byte*> bytes_of(const lacuna_dense& view) {
  std::set<const std::byte*> bytes;
  for (int64_t i = 0; i < view.batch_count * view.rows * view.cols; ++i) {
    const std::byte* first = address(view, i / view.cols / view.rows, i / view.cols % view.rows, i % view.cols);
    for (int64_t byte = 0; byte < element_bytes(view.type); ++byte) bytes.insert(first + byte);
  }
  return bytes;
}

class Overlap : public UnstructuredTest {
 protected:
  const Model identity{LACUNA_F32, 4, 4, 1, {{0, 0, 0, 1}, {0, 1, 1, 1}, {0, 2, 2, 1}, {0, 3, 3, 1}}};
  const Matrix a = dense_of(identity);
  const Matrix b = upload(LACUNA_F32, 4, 1, {1, 2, 3, 4});
  const Values counting{1, 2, 3, 4, 5, 6, 7, 8};
  const Matrix shared = upload(LACUNA_F32, 8, 1, counting);
  void* const memory = shared.view.data;
  lacuna_epilogue epilogue = lacuna_default_epilogue();
};

TEST_P(Overlap, DMayNotLieOnPartOfAFactor) {
  const lacuna_dense low = at(memory, 0, 4, 1);
  const lacuna_dense high = at(memory, 1, 4, 1);
  for (const Sparse& sparse : {compress(a.view), wrap(csr_of(identity)), wrap(blocked_ell_of(identity, 2))}) {
    EXPECT_TRUE(overlaps(lacuna_spmm(handle, sparse.get(), &low, &high, nullptr), "of D", "with B"));
    EXPECT_TRUE(overlaps(lacuna_spmm(handle, sparse.get(), &high, &low, nullptr), "of D", "with B"));
  }
  EXPECT_TRUE(overlaps(lacuna_gemm(handle, &a.view, &low, &high, nullptr), "of D", "with B"));
  const lacuna_dense end_of_a = at(a.view.data, 12, 4, 1);
  EXPECT_TRUE(overlaps(lacuna_gemm(handle, &a.view, &b.view, &end_of_a, nullptr), "of D", "with A"));
  EXPECT_EQ(download(shared.view), counting);
}

TEST_P(Overlap, DMayNotLieOnAnyArrayOfASparseMatrix) {
  const lacuna_csr csr = csr_of(identity);
  const lacuna_blocked_ell ell = blocked_ell_of(identity, 1);
  const WrappedMatrix structured(device, a.view, LACUNA_PACKING_TIGHT);
  const auto onto = [&](const Sparse& sparse, const void* array, int64_t first) {
    const lacuna_dense d = at(array, first, 4, 1);
    return lacuna_spmm(handle, sparse.get(), &b.view, &d, nullptr);
  };
  EXPECT_TRUE(overlaps(onto(wrap(csr), csr.values, 3), "of D", "values"));
  EXPECT_TRUE(overlaps(onto(wrap(csr), csr.indices, 3), "of D", "indices"));
  EXPECT_TRUE(overlaps(onto(wrap(csr), csr.offsets, 1), "of D", "offsets"));
  EXPECT_TRUE(overlaps(onto(wrap(ell), ell.values, 4), "of D", "values"));
  EXPECT_TRUE(overlaps(onto(wrap(ell), ell.indices, 4), "of D", "indices"));
  EXPECT_TRUE(overlaps(onto(structured.sparse, structured.arrays.values, 4), "of D", "values"));
  EXPECT_TRUE(overlaps(onto(structured.sparse, structured.arrays.positions, 0), "of D", "positions"));

  const Sparse optimised = wrap(csr);
  lacuna_optimization wishes = lacuna_default_optimization();
  wishes.route = LACUNA_ROUTE_DENSE;
  check(lacuna_sparse_optimize(handle, optimised.get(), &wishes));
  EXPECT_TRUE(overlaps(onto(optimised, csr.indices, 0), "of D", "indices"));
}

TEST_P(Overlap, OnlyCMayBeDAndOnlyExactly) {
  const lacuna_dense d = at(memory, 1, 4, 1);
  const lacuna_dense before = at(memory, 0, 4, 1);
  const lacuna_dense last_element = at(memory, 4, 1, 1);
  const auto multiply = [&] { return lacuna_gemm(handle, &a.view, &b.view, &d, &epilogue); };
  epilogue.c = &d;
  for (const auto& [name, field] : {std::pair{"device_alpha", &epilogue.device_alpha},
                                    {"device_beta", &epilogue.device_beta},
                                    {"row_scale", &epilogue.row_scale},
                                    {"col_scale", &epilogue.col_scale},
                                    {"bias", &epilogue.bias},
                                    {"scale_d", &epilogue.scale_d}}) {
    *field = &last_element;
    EXPECT_TRUE(overlaps(multiply(), "of D", name));
    *field = nullptr;
  }
  epilogue.beta = 1;
  epilogue.c = &before;
  EXPECT_TRUE(overlaps(multiply(), "of D", "with C"));
  EXPECT_EQ(download(shared.view), counting);
  epilogue.c = &d;
  EXPECT_TRUE(succeeds(multiply()));
  EXPECT_EQ(download(shared.view), (Values{1, 3, 5, 7, 9, 6, 7, 8}));
}

TEST_P(Overlap, ALentWorkspaceMayHoldNoOperand) {
  const Output d(device, packed(LACUNA_F32, 4, 1));
  const lacuna_dense in_workspace = at(memory, 0, 4, 1);
  check(lacuna_set_workspace(handle, static_cast<std::byte*>(memory) + 15, 4));
  EXPECT_TRUE(overlaps(lacuna_gemm(handle, &a.view, &b.view, &in_workspace, nullptr), "workspace", "with D"));
  EXPECT_TRUE(overlaps(lacuna_gemm(handle, &a.view, &in_workspace, &d.view(), nullptr), "workspace", "with B"));
  epilogue.bias = &in_workspace;
  EXPECT_TRUE(overlaps(lacuna_gemm(handle, &a.view, &b.view, &d.view(), &epilogue), "workspace", "with bias"));
  lacuna_sparse created = nullptr;
  EXPECT_TRUE(overlaps(lacuna_sparse_from_dense(handle, &in_workspace, LACUNA_FORMAT_CSR, LACUNA_PRUNE_NONE, &created),
                       "workspace", "dense"));
  EXPECT_TRUE(d.untouched());
  check(lacuna_reset_workspace(handle));
  EXPECT_TRUE(succeeds(lacuna_gemm(handle, &a.view, &b.view, &in_workspace, nullptr)));
}

TEST_P(Overlap, ViewsMayInterleave) {
  const lacuna_dense even = lacuna_row_major(memory, LACUNA_F32, 4, 1, 2);
  const lacuna_dense odd = lacuna_row_major(static_cast<float*>(memory) + 1, LACUNA_F32, 4, 1, 2);
  ASSERT_TRUE(succeeds(lacuna_spmm(handle, wrap(csr_of(identity)).get(), &even, &odd, nullptr)));
  EXPECT_EQ(download(shared.view), (Values{1, 1, 3, 3, 5, 5, 7, 7}));
}

TEST_P(Overlap, IsFoundExactlyWhereAByteIsShared) {
  if (!device.is_host()) GTEST_SKIP() << "every device has the same check";
  constexpr std::array types{LACUNA_I8, LACUNA_F16, LACUNA_F32, LACUNA_F64};
  std::mt19937 engine(GetParam());
  const auto below = [&](int64_t end) { return static_cast<int64_t>(engine() % end); };
  std::vector<double> buffer(1024);
  std::array<int, 3> seen{};  // spans that are apart, interleaved, and sharing
  for (int trial = 0; trial < unless_small(40'000, 4000); ++trial) {
    const int64_t rows = 1 + below(4);
    const int64_t cols = 1 + below(4);
    const int64_t batch = 1 + below(3);
    const int64_t grain = 1 + below(3);
    const auto random_view = [&](lacuna_type type) {
      const std::byte* data = reinterpret_cast<std::byte*>(buffer.data()) + below(40) * element_bytes(type);
      const lacuna_dense item = lacuna_strided(data, type, rows, cols, grain * below(14), grain * below(14));
      return lacuna_batched(item, batch, grain * below(60));
    };
    const lacuna_dense d = random_view(types[1 + below(3)]);
    const lacuna_dense bias = random_view(types[below(4)]);
    const lacuna_dense no_a = packed(d.type, rows, 0);
    const lacuna_dense no_b = packed(d.type, 0, cols);
    epilogue.bias = &bias;
    const lacuna_status status = lacuna_gemm(handle, &no_a, &no_b, &d, &epilogue);
    if (status == LACUNA_INVALID_SIZE) continue;  // a view overlaps itself
    const auto written = bytes_of(d);
    const auto read = bytes_of(bias);
    const bool shares = std::ranges::any_of(read, [&](const std::byte* byte) { return written.contains(byte); });
    ASSERT_TRUE(shares ? overlaps(status, "of D", "bias") : succeeds(status)) << "in trial " << trial;
    const bool spans_meet = *written.begin() <= *read.rbegin() && *read.begin() <= *written.rbegin();
    ++seen[(spans_meet ? 1 : 0) + (shares ? 1 : 0)];
  }
  EXPECT_GT(std::ranges::min(seen), 100);
}

TEST_P(Overlap, ConversionsOf2_4) {
  const lacuna_dense dense = at(memory, 0, 1, 4);
  const lacuna_dense shifted = at(memory, 3, 1, 4);
  EXPECT_TRUE(overlaps(lacuna_2_4_prune(handle, &dense, LACUNA_PRUNE_STRIP, &shifted), "pruned", "dense"));
  EXPECT_TRUE(overlaps(lacuna_2_4_check(handle, &dense, static_cast<int64_t*>(memory) + 1), "first_bad", "dense"));

  auto* const bytes = static_cast<uint8_t*>(memory);
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F32, 1, 4);
  const auto compressing = [&](int values, int positions, int64_t* first_bad = nullptr) {
    arrays.values = bytes + values;
    arrays.positions = bytes + positions;
    return lacuna_2_4_compress(handle, &dense, LACUNA_PRUNE_STRIP, &arrays, first_bad);
  };
  EXPECT_TRUE(overlaps(compressing(16, 23), "values", "positions"));
  EXPECT_TRUE(overlaps(compressing(16, 31, static_cast<int64_t*>(memory) + 3), "first_bad", "positions"));
  EXPECT_TRUE(overlaps(compressing(12, 31), "values", "dense"));
  EXPECT_TRUE(overlaps(lacuna_2_4_expand(handle, &arrays, &dense), "dense", "values"));
  EXPECT_TRUE(overlaps(compressing(16, 15), "positions", "dense"));
  EXPECT_TRUE(overlaps(lacuna_2_4_expand(handle, &arrays, &dense), "dense", "positions"));
  EXPECT_EQ(download(shared.view), counting);
}

TEST_P(Overlap, ExpandingTransposingAndUpdating) {
  lacuna_csr csr = csr_of({LACUNA_F32, 2, 2, 1, {{0, 0, 0, 1}, {0, 0, 1, 2}, {0, 1, 0, 3}, {0, 1, 1, 4}}});
  csr.values = memory;
  const Sparse sparse = wrap(csr);
  const lacuna_dense on_values = at(memory, 3, 2, 2);
  const lacuna_dense on_indices = at(csr.indices, 0, 2, 2);
  EXPECT_TRUE(overlaps(lacuna_sparse_to_dense(handle, sparse.get(), &on_values), "dense", "values"));
  EXPECT_TRUE(overlaps(lacuna_sparse_to_dense(handle, sparse.get(), &on_indices), "dense", "indices"));
  EXPECT_TRUE(overlaps(lacuna_sparse_update(handle, sparse.get(), on_values.data), "sparse matrix", "with values"));

  auto* const on_memory = static_cast<int64_t*>(memory);
  const auto* reversal = static_cast<int64_t*>(array_of(LACUNA_INDEX_I64, {3, 2, 1, 0}));
  EXPECT_TRUE(overlaps(lacuna_sparse_update_permuted(handle, sparse.get(), on_values.data, reversal, 0),
                       "sparse matrix", "with values"));
  EXPECT_TRUE(overlaps(lacuna_sparse_update_permuted(handle, sparse.get(), b.view.data, on_memory, 0), "sparse matrix",
                       "permutation"));
  lacuna_sparse created = nullptr;
  EXPECT_TRUE(overlaps(lacuna_sparse_transpose(handle, sparse.get(), 0, on_memory, &created), "permutation", "values"));
  EXPECT_EQ(download(shared.view), counting);

  // A range of rows needs room for its own entries alone.
  csr.rows = 1;
  csr.values = on_memory + 2;
  ASSERT_TRUE(succeeds(lacuna_sparse_transpose(handle, wrap(csr).get(), 0, on_memory, &created)));
  EXPECT_TRUE(holds(Sparse(created), {LACUNA_F32, 2, 1, 1, {{0, 0, 0, 5}, {0, 1, 0, 6}}}));
}

LACUNA_TEST_ON_EACH_DEVICE(Overlap);

}  // namespace
}  // namespace lacuna::clients
