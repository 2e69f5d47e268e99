// Reading checkpoints: plain, sharded, in the stored format, and in compressed-tensors' form.
#include "files.hpp"

namespace lacuna::clients {
namespace {

using Safetensors = Files;
using testing::Pair;

const RawArray one{"a", "F32", "[1]", bytes_of<float>({1})};
const RawArray two{"b", "I64", "[1, 2]", bytes_of<int64_t>({2, 3})};

std::string described(const std::string& description, const std::vector<RawArray>& arrays) {
  return safetensors(arrays, R"("lacuna.version": "1", "lacuna.tensor.w": ")" + description + "\"");
}

std::string csr(const std::vector<int32_t>& offsets, const std::vector<int64_t>& indices) {
  return described(R"({\"format\": \"csr\", \"shape\": [2, 3], \"later\": true})",
                   {{"w.offsets", "I32", "[3]", bytes_of(offsets)},
                    {"w.indices", "I64", "[2]", bytes_of(indices)},
                    {"w.values", "F32", "[2]", bytes_of<float>({5, 6})}});
}

std::vector<RawArray> bitmask(const std::string& mask) {
  return {{"fc.shape", "I64", "[2, 1]", bytes_of<int64_t>({1, 12})},
          {"fc.compressed", "I8", "[1, 6]", "\1\2\3\4\5\6"},
          {"fc.bitmask", "U8", "[1, 2]", mask}};
}

TEST_F(Safetensors, ListsTensorsAndMetadata) {
  const File file =
      File(write("a.safetensors", safetensors({two, one, {"x", "F4", "[2]", "!"}}, R"("k": "\u00e9\n")")));
  EXPECT_THAT(tensor_names(file), ElementsAre("b", "a", "x"));
  EXPECT_THAT(file.metadata(), ElementsAre(Pair("k", "\xc3\xa9\n")));
  const lacuna_tensor_info info = file.tensor("b");
  EXPECT_STREQ(info.dtype, "I64");
  EXPECT_EQ(info.type, 0);
  EXPECT_EQ(info.stored_bytes, 16);
  EXPECT_THAT(std::vector(info.shape, info.shape + info.rank), ElementsAre(1, 2));
  EXPECT_THAT(load(file, "b"), ElementsAre(2, 3));
  EXPECT_THAT([&] { load(file, "x"); }, fails_with("F4, which can only be copied"));
  EXPECT_THAT([&] { load_sparse(file, "b"); }, fails_with("I64, which is no lacuna_type"));
  EXPECT_THAT([&] { load(file, "gr\xc3\xbcn"); }, fails_with("has no tensor 'gr\xc3\xbcn'"));
  EXPECT_THAT([&] { load(file); }, fails_with("name is NULL"));
}

TEST_F(Safetensors, NamesTheCause) {
  const std::string good = safetensors({one});
  const std::string entry = R"({"dtype": "U8", "shape": [1], "data_offsets": [0, 1]})";
  const std::vector<std::pair<std::string, std::string>> faults{
      {good.substr(0, good.size() - 1), "tensor 'a': it ends at byte 4 of the data, but the file is cut short after 3"},
      {good + "x", "1 bytes after its last tensor"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "it is a Git LFS pointer"},
      {"<!DOCTYPE html><html>", "it is a web page"},
      {"PK\3\4archive/data.pkl", "it is a zip archive"},
      {"some other text", "it starts with 'some oth'"},
      {with_length("{\"a\": "), "the JSON is malformed"},
      {with_length("{\"a\": " + entry + ", \"b\": " + entry + "}") + "x", "'b' starts at byte 0"},
      {safetensors({one, one}), "'a' is given twice"},
      {safetensors({{"a", "F32", "[2]", "1234"}}), "takes 8 bytes, but the data has 4"},
      {safetensors({{"a", "F33", "[1]", "1234"}}), "the dtype 'F33' is not known"},
      {safetensors({one}, R"("k": 1)"), "the metadata: 'k' is not a string"},
      {safetensors({one}, R"("lacuna.version": "3")"), "version '3' of the stored format"},
      {safetensors({one}, R"("lacuna.tensor.a": "{}")"), "lacks 'lacuna.version'"},
      {described(R"({\"format\": \"coo\"})", {}), "tensor 'w': its format is 'coo'"},
      {described(R"({\"format\": \"2:4\", \"shape\": [1, 4]})", {}), "'w.values' is missing"}};
  for (const auto& [bytes, cause] : faults) EXPECT_THAT(outcome_of("a.safetensors", bytes), HasSubstr(cause));
  EXPECT_THAT(outcome_of_path(path("absent.safetensors")), HasSubstr("cannot open it: No such file"));
  EXPECT_THAT(outcome_of_path(folder), HasSubstr("it is a folder"));
  EXPECT_EQ(outcome_of("a.bin", good), "ok");
  EXPECT_THAT(outcome_of("a.bin", "12345"), HasSubstr("must end in"));
}

TEST_F(Safetensors, ChecksTheArraysThatAProductWouldFollow) {
  EXPECT_THAT(values_in("a.safetensors", csr({0, 2, 2}, {2, 0})), ElementsAre(6, 0, 5, 0, 0, 0));
  const auto structured = [](const std::string& shape, const std::string& positions) {
    return described(R"({\"format\": \"2:4\", \"shape\": )" + shape + "}",
                     {{"w.values", "I8", "[1, 2]", "\1\2"}, {"w.positions", "U8", "[1, 1]", positions}});
  };
  const std::vector<std::pair<std::string, std::string>> faults{
      {csr({0, 3, 2}, {0, 0}), "element 1 of 'w.offsets' is 3"},
      {csr({0, 1, 1}, {0, 0}), "element 2 of 'w.offsets' is 1"},
      {csr({0, 1, 2}, {0, 3}), "element 1 of 'w.indices' is 3, but must be from 0 to 2"},
      {structured("[1, 4]", "\xe5"), "the positions in row 0, byte 0, do not ascend"},
      {structured("[1, 5]", "\xe4"), "'w.values' has the shape [1,2], but must have [1,4]"},
      {described(R"({\"format\": \"blocked-ell\", \"shape\": [1, 1], \"block_size\": 1})",
                 {{"w.values", "I8", "[1, 1]", "\1"}, {"w.indices", "I32", "[1, 1]", bytes_of<int32_t>({1})}}),
       "element 0 of 'w.indices' is 1, but must be from -1 to 0"}};
  for (const auto& [bytes, cause] : faults) {
    EXPECT_THAT(outcome_of("a.safetensors", bytes), AllOf(HasSubstr("LACUNA_BAD_FILE"), HasSubstr(cause)));
  }
}

TEST_F(Safetensors, ImportsABitmask) {
  const File file(write("a.safetensors", safetensors(bitmask("\x69\x0a"))));
  EXPECT_THAT(tensor_names(file), ElementsAre("fc.weight"));
  EXPECT_EQ(file.tensor().format, LACUNA_FORMAT_2_4);
  EXPECT_THAT(load(file), ElementsAre(1, 0, 0, 2, 0, 3, 4, 0, 0, 5, 0, 6));
  const lacuna_shard last = lacuna_col_shard(8, 4);
  EXPECT_THAT(load(file, nullptr, &last), ElementsAre(0, 5, 0, 6));
  EXPECT_THAT(outcome_of("a.safetensors", safetensors(bitmask("\x79\x0a"))),
              HasSubstr("'fc.weight': its bitmask sets 3 bits in row 0, columns 4 to 7"));
}

TEST_F(Safetensors, JoinsShardsEvenThroughATensor) {
  const std::vector<RawArray> parts = bitmask("\x33\x03");
  write("1.safetensors", safetensors({one, parts[0], parts[1]}, R"("format": "pt", "part": "1")"));
  write("2.safetensors", safetensors({parts[2], two}, R"("format": "pt", "part": "2")"));
  const File file(write("index.json",
                        "\xef\xbb\xbf{\"metadata\": {\"total_size\": 4.4e1},\r\n"
                        R"("weight_map": {"b": "2.safetensors", "a": "1.safetensors"}})"));
  EXPECT_THAT(tensor_names(file), ElementsAre("a", "fc.weight", "b"));
  EXPECT_THAT(load(file, "fc.weight"), ElementsAre(1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0));
  EXPECT_THAT(file.metadata(), ElementsAre(Pair("2.safetensors:part", "2"), Pair("format", "pt"), Pair("part", "1")));
}

TEST_F(Safetensors, NamesTheFaultOfAnIndex) {
  write("1.safetensors", safetensors({one}));
  write("again.safetensors", safetensors({one, two}));
  write("pointer.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  const std::vector<std::pair<std::string, std::string>> faults{
      {R"("a": "pointer.safetensors")", "shard 'pointer.safetensors': it is a Git LFS pointer"},
      {R"("b": "1.safetensors")", "shard '1.safetensors': it lacks 'b'"},
      {R"("a": "2.safetensors")", "shard '2.safetensors': cannot open it"},
      {R"("a": "1.safetensors", "b": "again.safetensors")", "tensor 'a' is given twice"},
      {R"("a": "../1.safetensors")", "outside the folder"}};
  for (const auto& [map, cause] : faults) {
    EXPECT_THAT(outcome_of("index.json", R"({"weight_map": {)" + map + "}}"), HasSubstr(cause));
  }
  EXPECT_THAT(outcome_of("config.json", "{}"), HasSubstr("no 'weight_map'"));
}

TEST_F(Safetensors, RefusesAnIntegerThatWouldBeRounded) {
  constexpr int64_t last = int64_t{1} << 53;
  const auto holding = [](const char* dtype, int64_t value) {
    return safetensors({{"a", dtype, "[1]", bytes_of<int64_t>({value})}});
  };
  EXPECT_THAT(values_in("a.safetensors", holding("I64", -last - 2)), ElementsAre(-0x1p53 - 2));
  EXPECT_THAT(outcome_of("a.safetensors", holding("I64", last + 1)), HasSubstr("the integer 9007199254740993"));
  EXPECT_THAT(outcome_of("a.safetensors", holding("U64", -1)), HasSubstr("the integer 18446744073709551615"));
}

TEST_F(Safetensors, RefusesRepeatsWhoseSumTheTypeCannotHold) {
  const RawArray values{"w.values", "I8", "[2]", "dd"};
  const RawArray indices{"w.indices", "I32", "[2]", bytes_of<int32_t>({0, 0})};
  for (const std::string& bytes :
       {described(R"({\"format\": \"csr\", \"shape\": [1, 1]})",
                  {values, indices, {"w.offsets", "I32", "[2]", bytes_of<int32_t>({0, 2})}}),
        described(R"({\"format\": \"blocked-ell\", \"shape\": [1, 1], \"block_size\": 1})",
                  {{values.name, "I8", "[1, 2]", values.data}, {indices.name, "I32", "[1, 2]", indices.data}})}) {
    const File file(write("a.safetensors", bytes));
    EXPECT_THAT(load(file), ElementsAre(200));
    EXPECT_THAT([&] { load_sparse(file, "w"); }, fails_with("the value 200"));
  }
}

TEST_F(Safetensors, AFailedLoadWritesNothing) {
  constexpr int64_t rows = 300'000;  // of several chunks
  std::vector<float> values(2 * rows, 1);
  values.back() = 1e6;
  const std::string dense = safetensors({{"w", "F32", "[300000, 2]", bytes_of(values)}});
  const std::string structured = described(R"({\"format\": \"2:4\", \"shape\": [300000, 2]})",
                                           {{"w.values", "F32", "[300000, 2]", bytes_of(values)},
                                            {"w.positions", "U8", "[300000, 1]", std::string(rows, '\xe4')}});
  constexpr uint16_t seven = 0x4700;
  for (const std::string& bytes : {dense, structured}) {
    const File file(write("a.safetensors", bytes));
    std::vector<uint16_t> halves(values.size(), seven);
    const lacuna_dense view = lacuna_row_major(halves.data(), LACUNA_F16, rows, 2, 2);
    EXPECT_THAT(outcome(lacuna_load_dense(handle, file.get(), "w", nullptr, &view)), HasSubstr("the value 1000000"));
    EXPECT_TRUE(halves == std::vector(values.size(), seven));
  }
}

TEST_F(Safetensors, RefusesAFileThatHasShrunk) {
  const File file(write("a.safetensors", safetensors({one})));
  std::filesystem::resize_file(path("a.safetensors"), 10);
  EXPECT_THAT([&] { load(file); }, fails_with("it has become shorter"));
}

}  // namespace
}  // namespace lacuna::clients
