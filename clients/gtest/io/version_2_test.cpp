// What version 2 of the stored format adds: an order of axes, batches, and an empty array under each sparse name.
#include <array>

#include "files.hpp"

namespace lacuna::clients {
namespace {

constexpr int64_t items = 3;
constexpr int64_t rows = 5;
constexpr int64_t cols = 12;

// It is 2:4, and no two of its non-zeros are equal.
Values batch() {
  Values values(items * rows * cols);
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = (i + i / cols) % 4 < 2 ? static_cast<double>(i + 1) : 0;
  return values;
}

constexpr std::array<std::pair<const char*, lacuna_format>, 3> formats{
    {{"structured", LACUNA_FORMAT_2_4}, {"csr", LACUNA_FORMAT_CSR}, {"blocks", LACUNA_FORMAT_BLOCKED_ELL}}};

class Version2 : public Files {
 protected:
  std::string add(const Writer& writer, const char* name, lacuna_format format, const std::vector<int64_t>& shape,
                  const std::vector<int32_t>& axes, size_t batch_rank) {
    const Values wide = batch();
    const std::vector<float> values(wide.begin(), wide.end());
    const lacuna_dense dense =
        lacuna_batched(lacuna_row_major(values.data(), LACUNA_F32, rows, cols, cols), items, rows * cols);
    lacuna_conversion conversion = lacuna_default_conversion(format);
    conversion.block_size = format == LACUNA_FORMAT_BLOCKED_ELL ? 2 : 0;
    lacuna_sparse sparse = nullptr;
    check(lacuna_sparse_convert_dense(handle, &dense, &conversion, &sparse));
    return outcome(lacuna_writer_add_permuted(handle, writer.get(), name, Sparse(sparse).get(), shape.size(),
                                              shape.data(), axes.data(), batch_rank));
  }
};

std::string described(const std::string& members, const RawArray& placeholder = {"w", "I8", "[0]", ""}) {
  return safetensors(
      {{"w.values", "I8", "[1, 2]", "\1\2"}, {"w.positions", "U8", "[1, 1]", "\xe4"}, placeholder},
      R"("lacuna.version": "2", "lacuna.tensor.w": "{\"format\": \"2:4\", \"shape\": [4, 1], )" + members + "}\"");
}

// The stored file is never to change.
TEST_F(Version2, IsPinned) {
  const Writer writer(path("a.safetensors"));
  for (const auto& [name, format] : formats)
    ASSERT_EQ(add(writer, name, format, {items, cols, rows}, {0, 2, 1}, 1), "ok");
  check(lacuna_writer_commit(writer.get()));
  const std::string bytes = read_file(path("a.safetensors"));
  EXPECT_TRUE(bytes == read_file(LACUNA_VERSION_2_FILE));
  EXPECT_THAT(bytes, HasSubstr(R"("csr":{"dtype":"F32","shape":[0],)"));
}

TEST_F(Version2, ABatchLoadsWholeAndInShards) {
  const File file(LACUNA_VERSION_2_FILE);
  EXPECT_EQ(tensor_names(file).size(), formats.size());
  const Values all = batch();
  const lacuna_shard shard{sizeof shard, 2, 3, 8, 4, 1, 2};
  Values part;
  for (int64_t i = rows * cols; i < std::ssize(all); ++i) {
    if (i / cols % rows >= shard.first_row && i % cols >= shard.first_col) part.push_back(all[i]);
  }
  for (const auto& [name, format] : formats) {
    const lacuna_tensor_info info = file.tensor(name);
    EXPECT_EQ(info.format, format);
    EXPECT_THAT(std::vector(info.shape, info.shape + info.rank), ElementsAre(items, cols, rows));
    EXPECT_THAT(std::vector(info.axes, info.axes + info.rank), ElementsAre(0, 2, 1));
    EXPECT_THAT((std::array{info.batch_count, info.rows, info.cols}), ElementsAre(items, rows, cols));
    EXPECT_EQ(load(file, name), all) << name;
    EXPECT_EQ(load(file, name, &shard), part) << name;

    Values expanded(part.size());
    const lacuna_dense view = lacuna_batched(lacuna_row_major(expanded.data(), LACUNA_F64, 3, 4, 4), 2, 12);
    check(lacuna_sparse_to_dense(handle, load_sparse(file, name, LACUNA_F64, &shard).get(), &view));
    EXPECT_EQ(expanded, part) << name;
  }
}

TEST_F(Version2, A24ShardLoadsIntoTheCallersArrays) {
  const File file(LACUNA_VERSION_2_FILE);
  const lacuna_shard shard{sizeof shard, 2, 3, 8, 4, 1, 2};
  lacuna_2_4 arrays = lacuna_2_4_shape(LACUNA_F64, 3, 4);
  arrays.batch_count = 2;
  size_t bytes = 0;
  check(lacuna_2_4_bytes(&arrays, LACUNA_PACKING_ALIGNED, &bytes));
  Values buffer(bytes / sizeof(double) + 1);
  check(lacuna_2_4_place(&arrays, LACUNA_PACKING_ALIGNED, buffer.data()));
  const auto load_into = [&](const char* name, const lacuna_shard* part) {
    return outcome(lacuna_load_2_4(handle, file.get(), name, part, &arrays));
  };
  ASSERT_EQ(load_into("structured", &shard), "ok");
  Values expanded(24);
  const lacuna_dense view = lacuna_batched(lacuna_row_major(expanded.data(), LACUNA_F64, 3, 4, 4), 2, 12);
  check(lacuna_2_4_expand(handle, &arrays, &view));
  EXPECT_EQ(expanded, load(file, "csr", &shard));

  EXPECT_THAT(load_into("csr", &shard), HasSubstr("not stored as 2:4"));
  EXPECT_THAT(load_into("structured", nullptr), HasSubstr("arrays is 3 x 4, but must be 5 x 12"));
  arrays.positions_batch_stride = 0;
  EXPECT_THAT(load_into("structured", &shard), HasSubstr("overlap"));
  arrays.positions = nullptr;
  EXPECT_THAT(load_into("structured", &shard), HasSubstr("NULL"));
}

TEST_F(Version2, TheStructsOfRelease01StillServe) {
  const File file(LACUNA_VERSION_1_FILE);
  lacuna_tensor_info info = lacuna_empty_tensor_info();
  info.size = offsetof(lacuna_tensor_info, axes);
  check(lacuna_file_find_tensor(file.get(), "csr", &info));
  EXPECT_EQ(info.cols, 18);
  EXPECT_EQ(info.path, nullptr);
  const lacuna_shard shard{offsetof(lacuna_shard, first_item), 0, 7, 0, 18, 99, 99};
  EXPECT_TRUE(load_sparse(file, "csr", {}, &shard));
}

TEST_F(Version2, RefusesWhatItCannotKnowTheMeaningOf) {
  EXPECT_THAT(values_in("a.safetensors", described(R"(\"axes\": [1, 0])")), ElementsAre(1, 2, 0, 0));
  const std::vector<std::pair<std::string, std::string>> faults{
      {described(R"(\"axes\": [1, 0], \"quantization\": {\"bits\": 4})"), "it is described with 'quantization'"},
      {described(R"(\"axes\": [1, 1])"), "must name each axis"},
      {described(R"(\"axes\": [1, 0], \"batch_rank\": 2)"), "the limit is 1"},
      {described(R"(\"axes\": [1, 0])", {"w", "I8", "[1]", "x"}), "'w' is stored in two formats"}};
  for (const auto& [bytes, cause] : faults) EXPECT_THAT(outcome_of("a.safetensors", bytes), HasSubstr(cause));
}

TEST_F(Version2, RefusesAShapeThatIsNotTheMatrix) {
  const Writer writer(path("a.safetensors"));
  EXPECT_THAT(add(writer, "w", LACUNA_FORMAT_2_4, {items, cols, rows}, {0, 1, 2}, 1), HasSubstr("must flatten to"));
  EXPECT_THAT(add(writer, "w", LACUNA_FORMAT_2_4, {items, cols, rows}, {0, 3, 1}, 1), HasSubstr("name each axis"));
  EXPECT_THAT(add(writer, "w", LACUNA_FORMAT_2_4, {rows, cols}, {0, 1}, 0), HasSubstr("must be 1 for a batch of 3"));
}

}  // namespace
}  // namespace lacuna::clients
