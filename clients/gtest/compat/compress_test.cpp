// What the drop-in's Compress writes, and what it refuses.
#include <array>
#include <thread>
#include <tuple>

#include "own_stream.hpp"
#include "workflow.hpp"

namespace lacuna::clients::workflow {
namespace {

constexpr auto invalid = HIPSPARSE_STATUS_INVALID_VALUE;

class HipSparseLtCompress : public HipSparseLt {
 protected:
  // The structured operand's element, where a line is a row of op(A) or a column of op(B).
  double& weight(int64_t item, int64_t line, int64_t along_k) {
    return setting.sparse_a ? a.values[(item * m + line) * k + along_k] : b.values[(item * k + along_k) * n + line];
  }

  void upload_weights() {
    const Matrix changed = upload(sparse().matrix.view, sparse().values);
    const lacuna_dense& view = sparse().matrix.view;
    const int64_t last = (view.batch_count - 1) * view.batch_stride + (view.rows - 1) * view.row_stride +
                         (view.cols - 1) * view.col_stride;
    device.copy(view.data, changed.view.data, (last + 1) * element_bytes(view.type));
  }

  [[nodiscard]] bool k_runs_along_stored_rows() const { return setting.sparse_a == (setting.op_a == plain); }

  // hipSPARSELt's layout: the values of all items in the dense matrix's order, then the positions, always along K.
  std::vector<uint8_t> vendors_bytes() {
    const int64_t lines = setting.sparse_a ? m : n;
    const int64_t items = sparse().values.size() / (lines * k);
    const bool k_is_contiguous = k_runs_along_stored_rows() == (setting.order == HIPSPARSE_ORDER_ROW);
    Values values(items * lines * k / 2);
    std::vector<uint8_t> positions(items * lines * k / 8);
    for (int64_t group = 0; group < items * lines * k / 4; ++group) {
      const int64_t item = group / (lines * k / 4);
      const int64_t line = group / (k / 4) % lines;
      const int64_t first = group % (k / 4) * 4;
      std::array<bool, 4> kept{};
      int count = 0;
      for (int i = 0; i < 4; ++i) count += (kept[i] = weight(item, line, first + i) != 0) ? 1 : 0;
      for (int i = 3; count < 2; --i) count += std::exchange(kept[i], true) ? 0 : 1;
      for (int i = 0, slot = 0; i < 4; ++i) {
        if (!kept[i]) continue;
        const int64_t half_k = first / 2 + slot;
        const int64_t place = k_is_contiguous ? line * k / 2 + half_k : half_k * lines + line;
        values[item * lines * k / 2 + place] = weight(item, line, first + i);
        positions[group / 2] |= i << (group % 2 * 4 + slot++ * 2);
      }
    }
    const Matrix encoded = upload(setting.type, 1, std::ssize(values), values);
    std::vector<uint8_t> bytes = download_bytes(encoded.view.data, std::ssize(values) * element_bytes(setting.type));
    bytes.insert(bytes.end(), positions.begin(), positions.end());
    return bytes;
  }

  hipsparseStatus_t compress_without_plan() {
    return hipsparseLtSpMMACompress2(&context, &sparse().descriptor, setting.sparse_a ? 1 : 0, setting.op_a,
                                     sparse().matrix.view.data, compressed.get(), nullptr, nullptr);
  }

  std::vector<uint8_t> buffer() { return download_bytes(compressed.get(), compressed_bytes); }
};

TEST_P(HipSparseLtCompress, WritesAndMultipliesTheVendorsBytes) {
  k = 16;
  const std::vector<Setting> kinds{{.type = LACUNA_F16},
                                   {.batch = 2, .type = LACUNA_I8},
                                   {.batch = 3, .shared_weights = true, .type = LACUNA_BF16},
                                   {.batch = 2, .type = LACUNA_F8_E4M3}};
  for (const Setting& kind : unless_small(kinds, {kinds[0], kinds[1]})) {
    for (Setting layout : every_layout()) {
      SCOPED_TRACE(testing::Message() << lacuna_type_name(kind.type) << ", sparse " << (layout.sparse_a ? 'A' : 'B')
                                      << ", op " << layout.op_a << ", order " << layout.order);
      std::tie(layout.batch, layout.shared_weights, layout.type) = std::tie(kind.batch, kind.shared_weights, kind.type);
      describe(layout);
      const std::vector<uint8_t> expected = vendors_bytes();
      plan_and_compress();
      EXPECT_EQ(buffer(), expected);
      compressed = garbage(compressed_bytes);
      ASSERT_OK(compress_without_plan());
      EXPECT_EQ(buffer(), expected);
      compressed = uploaded(device, expected);
      ASSERT_OK(run(hipsparseLtMatmul, &two, &three, d));
      expect_result(d, scaled);
    }
  }
}

TEST_P(HipSparseLtCompress, TheWorkspaceHoldsReorderedValues) {
  describe({.batch = 2});
  plan_and_compress();
  size_t bytes = 0;
  ASSERT_OK(hipsparseLtMatmulGetWorkspace(&context, &plan, &bytes));
  EXPECT_EQ(bytes, (device.is_host() ? 0 : 32 << 20) + 2 * m * 14 * 2);
  workspace = garbage(bytes);
  ASSERT_OK(run(hipsparseLtMatmul, &two, &three, d));
  expect_result(d, scaled);
}

TEST_P(HipSparseLtCompress, ReorderingKeepsAnInfiniteFp8Weight) {
  m = 2;
  n = 1;
  k = 4;
  describe({.type = LACUNA_F8_E5M2});
  a.values = {1, 0, 1, 0, 0, 2, 0, 3};
  upload_weights();
  const uint8_t infinite_code = 0x7C;  // which an upload would saturate
  device.copy(a.matrix.view.data, &infinite_code, 1);
  plan_and_compress();
  EXPECT_EQ(buffer(), (std::vector<uint8_t>{0x7C, 0x40, 0x3C, 0x42, 0xE8, 0xED}));
}

TEST_P(HipSparseLtCompress, RefusesToPrune) {
  m = n = 1;
  k = 4;
  describe({.type = LACUNA_I8});
  a.values = {1, 2, 3, 4};
  upload_weights();
  make_plan();
  expect_refusal(compress_on(nullptr), invalid, "dense is not 2:4: row 0, group 0 (columns 0 to 3) has more than two");
}

TEST_P(HipSparseLtCompress, NamesTheBadGroupAndWritesNothing) {
  for (Setting layout : every_layout()) {
    layout.batch = 2;
    describe(layout);
    for (const int64_t along_k : {20, 21, 23}) weight(1, 6, along_k) = 1;
    upload_weights();
    make_plan();
    const char* const place = k_runs_along_stored_rows() ? "batch item 1, row 6, group 5 (columns 20 to 23)"
                                                         : "batch item 1, column 6, group 5 (rows 20 to 23)";
    expect_refusal(compress_on(nullptr), invalid, place);
    expect_refusal(compress_without_plan(), invalid, place);
    EXPECT_EQ(buffer(), std::vector<uint8_t>(compressed_bytes, 0xA5));
  }
}

TEST_P(HipSparseLtCompress, RefusesToWorkInPlace) {
  describe();
  make_plan();
  void* const data = a.matrix.view.data;
  expect_refusal(hipsparseLtSpMMACompress(&context, &plan, data, data, nullptr, nullptr), invalid, "in place");
}

// Each call here is several of the core's: a check, a compression, copies and a product.
TEST_P(HipSparseLtCompress, ThreadsShareAHandle) {
  describe();
  make_plan();
  struct Worker {
    Buffer compressed;
    Operand result;
    int failures = 0;
    std::thread thread;
  };
  std::array<Worker, 4> workers;
  for (Worker& worker : workers) {
    worker.compressed = garbage(compressed_bytes);
    worker.result.matrix = upload(d.matrix.view, d.values);
  }
  for (Worker& worker : workers) {
    worker.thread = std::thread([this, &worker] {
      make_current(device.info().device);
      for (int repeat = 0; repeat < unless_small(50, 2); ++repeat) {
        void* const own = worker.compressed.get();
        worker.failures += hipsparseLtSpMMACompress(&context, &plan, a.matrix.view.data, own, nullptr, nullptr);
        worker.failures += hipsparseLtMatmul(&context, &plan, &two, own, b.matrix.view.data, &three, c.matrix.view.data,
                                             worker.result.matrix.view.data, nullptr, nullptr, 0);
      }
    });
  }
  for (Worker& worker : workers) worker.thread.join();
  for (const Worker& worker : workers) {
    EXPECT_EQ(worker.failures, 0);
    expect_result(worker.result, scaled);
  }
}

#ifdef LACUNA_HAS_GRAPHS

TEST_P(HipSparseLtCompress, InAGraphTheNextCallThatWaitsReportsABadGroup) {
  if (device.is_host()) GTEST_SKIP() << "the host has no graphs";
  const OwnStream stream(device);
  for (const hipsparseOrder_t order : {HIPSPARSE_ORDER_ROW, HIPSPARSE_ORDER_COL}) {
    describe({.order = order, .type = LACUNA_I8});
    make_plan();
    const Values good = a.values;
    for (const int64_t along_k : {4, 5, 6}) weight(0, 2, along_k) = 1;
    upload_weights();
    const Graph graph(stream.get(), [&] { ASSERT_OK(compress_on(stream.get())); });
    graph.launch();
    EXPECT_EQ(buffer(), std::vector<uint8_t>(compressed_bytes, 0xA5));

    // A launch with a good matrix compresses it, and does not erase the earlier refusal.
    a.values = good;
    upload_weights();
    graph.launch();
    const std::vector<uint8_t> from_graph = buffer();
    expect_refusal(compress_on(stream.get()), invalid, "since its matrix is not 2:4: row 2, group 1");
    ASSERT_OK(compress_on(stream.get()));
    EXPECT_EQ(buffer(), from_graph);
  }
}

#else

TEST_P(HipSparseLtCompress, InAGraphTheNextCallThatWaitsReportsABadGroup) {
  GTEST_SKIP() << "this build has no real GPU runtime";
}

#endif

LACUNA_TEST_ON_EACH_DEVICE(HipSparseLtCompress);

}  // namespace
}  // namespace lacuna::clients::workflow
